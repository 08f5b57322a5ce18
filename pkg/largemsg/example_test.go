package largemsg_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/memstore"
)

// must keeps the examples short.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func Example() {
	ctx := context.Background()
	codec := must(largemsg.New(largemsg.Config{Store: memstore.New(), BasePath: "mem://bucket/large/"}))

	for _, size := range []int{100, 5_000_000} {
		sent := must(codec.Encode(ctx, largemsg.Record{Topic: "books", Value: make([]byte, size)}))
		received := must(codec.Decode(ctx, sent))
		fmt.Printf("%d bytes in Kafka, %d decoded\n", len(sent.Value), len(received.Value))
	}
	// Output:
	// 101 bytes in Kafka, 100 decoded
	// 69 bytes in Kafka, 5000000 decoded
}

func Example_errors() {
	codec := must(largemsg.New(largemsg.Config{Store: memstore.New(), BasePath: "mem://bucket/large/"}))

	_, err := codec.DecodeValue(context.Background(), []byte("\x01mem://payroll/salaries.csv"))
	switch {
	case errors.Is(err, largemsg.ErrUnavailable):
		fmt.Println("retry later")
	case err != nil:
		fmt.Println("dead-letter:", err)
	}
	// Output:
	// dead-letter: location is not allowed: "mem://payroll/salaries.csv" is outside the base path; add it to the allowed paths if its producer is trusted
}

func ExampleWrap() {
	type Book struct{ Title, Text string }
	ctx := context.Background()
	codec := must(largemsg.New(largemsg.Config{Store: memstore.New(), BasePath: "mem://bucket/"}))
	books := largemsg.Wrap(codec,
		func(b Book) ([]byte, error) { return json.Marshal(b) },
		func(data []byte) (b Book, err error) {
			err = json.Unmarshal(data, &b)
			return b, err
		},
	)

	sent := must(books.Encode(ctx, largemsg.Record{Topic: "books"}, Book{"Whales", strings.Repeat("whale ", 500_000)}))
	_, book, err := books.Decode(ctx, sent)
	fmt.Println(book.Title, len(book.Text), err)

	tombstone, _, err := books.Decode(ctx, largemsg.Record{Topic: "books"})
	fmt.Println(tombstone.Value == nil, err)

	_, _, err = books.Decode(ctx, largemsg.Record{Topic: "books", Value: []byte("\x00not JSON")})
	fmt.Println(errors.Is(err, largemsg.ErrCorrupt))
	// Output:
	// Whales 3000000 <nil>
	// true <nil>
	// true
}

func ExampleCodec_EncodeStream() {
	ctx := context.Background()
	codec := must(largemsg.New(largemsg.Config{Store: memstore.New(), BasePath: "mem://bucket/", Compression: largemsg.Zstd}))

	file := strings.NewReader(strings.Repeat("whale ", 1_000_000))
	sent := must(codec.EncodeStream(ctx, largemsg.Record{Topic: "books"}, file))

	_, value, err := codec.DecodeStream(ctx, sent)
	if err != nil {
		panic(err)
	}
	defer value.Close()
	fmt.Println(io.Copy(io.Discard, value))
	// Output: 6000000 <nil>
}

func ExampleCodec_DecodeBatch() {
	ctx := context.Background()
	codec := must(largemsg.New(largemsg.Config{Store: memstore.New(), BasePath: "mem://bucket/", BatchMemory: 4 << 20}))

	sent := must(codec.EncodeBatch(ctx, []largemsg.Record{
		{Topic: "books", Key: []byte("a"), Value: make([]byte, 3_000_000)},
		{Topic: "books", Key: []byte("b"), Value: make([]byte, 10)},
		{Topic: "books", Key: []byte("c"), Value: make([]byte, 2_000_000)},
	}))
	for record, err := range codec.DecodeBatch(ctx, sent) {
		fmt.Println(string(record.Key), len(record.Value), err)
	}
	// Output:
	// a 3000000 <nil>
	// b 10 <nil>
	// c 2000000 <nil>
}

func ExampleCodec_Collect() {
	ctx := context.Background()
	codec := must(largemsg.New(largemsg.Config{Store: memstore.New(), BasePath: "mem://bucket/", Threshold: largemsg.OffloadAll}))
	must(codec.EncodeValue(ctx, "books", []byte("first draft"))) // since compacted away
	retained := must(codec.EncodeValue(ctx, "books", []byte("second draft")))

	report := must(codec.Collect(ctx, "books", func(_ context.Context, keep func(uri string)) error {
		// A real program does this for every record of the topic.
		value, err := largemsg.InspectValue(retained)
		if value.Backed() {
			keep(value.URI)
		}
		return err
	}, largemsg.CollectOptions{}))
	fmt.Printf("%d in use, %d within the grace period, %d removed\n", report.Referenced, report.Waiting, len(report.Removed))
	// Output: 1 in use, 1 within the grace period, 0 removed
}

func ExampleConfigFromProperties() {
	cfg := must(largemsg.ConfigFromProperties(map[string]string{
		"large.message.base.path":        "s3://bucket/large/",
		"large.message.compression.type": "gzip",
	}))
	fmt.Println(cfg.BasePath, cfg.Compression)
	// Output: s3://bucket/large/ gzip
}
