package largemsg_test

import (
	"bytes"
	"go/build"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/memstore"
)

func randomConfig(random *rand.Rand) largemsg.Config {
	cfg := largemsg.Config{
		Threshold:               []int{largemsg.OffloadAll, 1, 100, 5000}[random.IntN(4)],
		Protocol:                largemsg.Protocol(random.IntN(2)),
		Keys:                    largemsg.KeyMode(random.IntN(3)),
		Compression:             compressions[random.IntN(len(compressions))],
		OneDotCompressionHeader: random.IntN(2) == 0,
		IDs:                     largemsg.IDGenerator(random.IntN(3)),
	}
	if cfg.Keys == largemsg.OffloadKeys {
		cfg.IDs, cfg.Compression = largemsg.IDGenerator(1+random.IntN(2)), largemsg.NoCompression
	}
	return cfg
}

func randomRecord(random *rand.Rand, maxSize int) largemsg.Record {
	payload := func(maxSize int) []byte {
		if random.IntN(6) == 0 {
			return [][]byte{nil, {}}[random.IntN(2)]
		}
		return mixedBytes(random.Uint64(), random.IntN(maxSize)>>random.IntN(8))
	}
	rec := largemsg.Record{Topic: "t", Key: payload(300), Value: payload(maxSize)}
	for range random.IntN(3) {
		rec.Headers = append(rec.Headers, largemsg.Header{Key: "trace", Value: payload(300)})
	}
	return rec
}

func clone(rec largemsg.Record) largemsg.Record {
	rec.Key, rec.Value, rec.Headers = bytes.Clone(rec.Key), bytes.Clone(rec.Value), slices.Clone(rec.Headers)
	return rec
}

func TestAnyReaderDecodesAnyWriter(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		cfg, rec := randomConfig(random), randomRecord(random, 300_000)
		writer, store := newCodec(t, cfg)
		reader, _ := newCodec(t, largemsg.Config{Store: store, Keys: min(cfg.Keys, largemsg.InlineKeys)})

		input := clone(rec)
		encoded, err := writer.Encode(t.Context(), input)
		check(t, err)
		sent := clone(encoded)
		decoded, err := reader.Decode(t.Context(), encoded)
		if err != nil || !sameRecord(decoded, rec) {
			t.Fatalf("seed %d: the record came back changed: %v", seed, err)
		}
		if !sameRecord(input, rec) || !sameRecord(encoded, sent) {
			t.Fatalf("seed %d: an input was modified", seed)
		}
	}
}

func TestNullIsLeftAlone(t *testing.T) {
	codec, store := newCodec(t, largemsg.Config{Threshold: largemsg.OffloadAll, Protocol: largemsg.Headers, Keys: largemsg.InlineKeys, Compression: largemsg.Gzip})
	rec, err := codec.Encode(t.Context(), largemsg.Record{Topic: "t"})
	check(t, err)
	encoded, err := codec.EncodeValue(t.Context(), "t", nil)
	check(t, err)
	decoded, err := codec.DecodeValue(t.Context(), nil)
	check(t, err)
	if !sameRecord(rec, largemsg.Record{Topic: "t"}) || encoded != nil || decoded != nil || storedKeys(t, store, "") != nil {
		t.Fatalf("got %q, %q, %q", rec, encoded, decoded)
	}
}

func TestBareValueIgnoresHeaderSettings(t *testing.T) {
	codec, _ := newCodec(t, largemsg.Config{Threshold: 1, Protocol: largemsg.Headers, Compression: largemsg.Zstd, AcceptNoHeaders: true})
	data, err := codec.EncodeValue(t.Context(), "t", []byte("foo"))
	check(t, err)
	if got, err := codec.DecodeValue(t.Context(), data); err != nil || data[0] != 1 || string(got) != "foo" {
		t.Fatalf("%q decoded as %q, %v", data, got, err)
	}
}

func TestReadingRules(t *testing.T) {
	type headers = []largemsg.Header
	const uri = "mem://b/p/x"
	for name, tc := range map[string]struct {
		acceptNoHeaders bool
		value           string
		headers         headers
		want            largemsg.Envelope
	}{
		"header beats byte flag": {false, "\x01" + uri, headers{header(valueHeader, 0)}, largemsg.Envelope{Inline: []byte("\x01" + uri)}},
		"last header wins":       {false, uri, headers{header(valueHeader, 0), header(valueHeader, 1)}, largemsg.Envelope{URI: uri}},
		"first byte counts":      {false, uri, headers{header(valueHeader, 1, 9)}, largemsg.Envelope{URI: uri}},
		"header of 2.2 ignored":  {false, "\x00a", headers{header("__large.message.backed", 1)}, largemsg.Envelope{Inline: []byte("a")}},
		"no header accepted":     {true, "\x01" + uri, nil, largemsg.Envelope{Inline: []byte("\x01" + uri)}},
		"header still read":      {true, uri, headers{header(valueHeader, 1)}, largemsg.Envelope{URI: uri}},
		"one dot beats two":      {false, "\x01" + uri, headers{header(oneDotHeader, 4), header(twoDotHeader, 1)}, largemsg.Envelope{URI: uri, Compression: largemsg.Zstd}},
		"inline not compressed":  {false, "\x00a", headers{header(twoDotHeader, 1)}, largemsg.Envelope{Inline: []byte("a")}},
	} {
		codec, _ := newCodec(t, largemsg.Config{AcceptNoHeaders: tc.acceptNoHeaders})
		_, got, err := codec.Inspect(largemsg.Record{Value: []byte(tc.value), Headers: tc.headers})
		if err != nil || got.URI != tc.want.URI || got.Compression != tc.want.Compression || !sameBytes(got.Inline, tc.want.Inline) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

// batchSize is the size of a batch that holds only rec, by franz-go's encoder.
func batchSize(rec largemsg.Record) int {
	record := kmsg.Record{Key: rec.Key, Value: rec.Value}
	for _, h := range rec.Headers {
		record.Headers = append(record.Headers, kmsg.Header{Key: h.Key, Value: h.Value})
	}
	record.Length = int32(len(record.AppendTo(nil)) - 1)
	return len((&kmsg.RecordBatch{NumRecords: 1, Records: record.AppendTo(nil)}).AppendTo(nil))
}

func TestRecordLimitIsNeverExceeded(t *testing.T) {
	const limit = 700
	var refused, offloaded, inline int
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 2))
		cfg, rec := randomConfig(random), randomRecord(random, 2000)
		cfg.Threshold, cfg.RecordLimit = 0, limit
		codec, store := newCodec(t, cfg)
		encoded, err := codec.Encode(t.Context(), rec)
		switch stored := storedKeys(t, store, ""); {
		case err != nil:
			wantKind(t, err, largemsg.ErrTooLarge)
			if refused++; stored != nil {
				t.Fatalf("seed %d: a refused record left %q", seed, stored)
			}
		case batchSize(encoded) > limit:
			t.Fatalf("seed %d: the batch takes %d bytes", seed, batchSize(encoded))
		case stored == nil:
			inline++
		case batchSize(rec) < limit-150:
			t.Fatalf("seed %d: a record of only %d bytes was offloaded", seed, batchSize(rec))
		default:
			offloaded++
		}
	}
	if min(refused, offloaded, inline) == 0 {
		t.Fatalf("the cases miss an outcome: %d refused, %d offloaded, %d inline", refused, offloaded, inline)
	}
}

func TestAKeyEncodesTheSameWhateverItsValue(t *testing.T) {
	codec, _ := newCodec(t, largemsg.Config{Threshold: 500, RecordLimit: 800, Keys: largemsg.OffloadKeys, IDs: largemsg.MurmurHash})
	for size, wantPrefix := range map[int]string{499: "\x00k", 500: "\x01mem://b/p/t/keys/"} {
		keys := map[string]bool{}
		for _, value := range [][]byte{nil, make([]byte, 499), make([]byte, 5000)} {
			rec, err := codec.Encode(t.Context(), largemsg.Record{Topic: "t", Key: bytes.Repeat([]byte("k"), size), Value: value})
			check(t, err)
			if keys[string(rec.Key)] = true; len(keys) != 1 || !strings.HasPrefix(string(rec.Key), wantPrefix) {
				t.Fatalf("a key of %d bytes became %.40q", size, rec.Key)
			}
		}
	}
}

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	store := memstore.New()
	for _, tc := range []struct {
		cfg  largemsg.Config
		says string
	}{
		{largemsg.Config{Keys: largemsg.OffloadKeys}, "different partitions"},
		{largemsg.Config{Keys: largemsg.OffloadKeys, IDs: largemsg.SHA256Hash, Compression: largemsg.Gzip}, "different partitions"},
		{largemsg.Config{Threshold: -2}, "negative"},
		{largemsg.Config{BatchMemory: -1}, "negative"},
		{largemsg.Config{Protocol: 2}, "protocol"},
		{largemsg.Config{Keys: 3}, "key mode"},
		{largemsg.Config{Compression: 5}, "compression 5"},
		{largemsg.Config{IDs: 3}, "id generator"},
		{largemsg.Config{BasePath: "mem://b/"}, "needs a Store"},
		{largemsg.Config{Store: store, BasePath: "bucket/prefix"}, "mem://bucket/prefix/"},
		{largemsg.Config{Store: store, BasePath: "mem:///p/"}, "mem://bucket/prefix/"},
		{largemsg.Config{Store: store, BasePath: "gs://b/"}, "must start with mem://"},
		{largemsg.Config{Store: store, BasePath: "mem://b/a b/"}, "plainer prefix"},
		{largemsg.Config{Store: store, BasePath: "mem://b/100%/"}, "plainer prefix"},
		{largemsg.Config{Store: store, BasePath: "mem://b/" + strings.Repeat("p", 513)}, "no room"},
		{largemsg.Config{Store: store, BasePath: "mem://user:hunter2@b/"}, "credentials"},
		{largemsg.Config{Store: store, AllowedPaths: []string{"mem://b/p/../"}}, ".. segment"},
	} {
		_, err := largemsg.New(tc.cfg)
		wantKind(t, err, largemsg.ErrConfig)
		if !strings.Contains(err.Error(), tc.says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %q, want it to say %q", err, tc.says)
		}
	}
}

func TestWithoutAStoreOnlyInlineWorks(t *testing.T) {
	codec, err := largemsg.New(largemsg.Config{Threshold: 4, MaxPayloadSize: math.MaxInt64})
	check(t, err)
	_, err = codec.EncodeValue(t.Context(), "t", []byte("foo"))
	check(t, err)
	_, err = codec.EncodeValue(t.Context(), "t", []byte("food"))
	wantKind(t, err, largemsg.ErrConfig)
	_, err = codec.DecodeValue(t.Context(), []byte("\x01s3://b/k"))
	wantKind(t, err, largemsg.ErrNotAllowed)
	wantKind(t, codec.DeleteTopic(t.Context(), "t"), largemsg.ErrConfig)
}

func TestDeleteTopicLeavesOtherTopics(t *testing.T) {
	codec, store := newCodec(t, largemsg.Config{Threshold: 1, Keys: largemsg.OffloadKeys, IDs: largemsg.MurmurHash})
	for _, topic := range []string{"t", "t2"} {
		_, err := codec.Encode(t.Context(), largemsg.Record{Topic: topic, Key: []byte("k"), Value: []byte("v")})
		check(t, err)
	}
	for _, notATopic := range []string{"", "..", "t2/values"} {
		wantKind(t, codec.DeleteTopic(t.Context(), notATopic), largemsg.ErrConfig)
	}
	check(t, codec.DeleteTopic(t.Context(), "t"))
	if left := storedKeys(t, store, ""); len(left) != 2 || !slices.Equal(left, storedKeys(t, store, "p/t2/")) {
		t.Fatalf("left %q", left)
	}
}

func TestCoreImportsNoClient(t *testing.T) {
	core, err := build.ImportDir(".", 0)
	check(t, err)
	for _, path := range core.Imports {
		for _, client := range []string{"kafka", "franz", "minio", "aws"} {
			if strings.Contains(path, client) {
				t.Errorf("the core imports %s", path)
			}
		}
	}
}
