package largemsg_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/memstore"
)

var errOutage = errors.New("connection refused")

// hookedStore lets a test watch or spoil single calls.
type hookedStore struct {
	largemsg.Store
	onPut  func(largemsg.Location) error
	onOpen func(largemsg.Location, io.Reader) io.Reader
}

func (s *hookedStore) Put(ctx context.Context, at largemsg.Location, body io.Reader, size int64) error {
	if s.onPut != nil {
		if err := s.onPut(at); err != nil {
			return err
		}
	}
	return s.Store.Put(ctx, at, body, size)
}

func (s *hookedStore) Open(ctx context.Context, at largemsg.Location) (io.ReadCloser, int64, error) {
	body, size, err := s.Store.Open(ctx, at)
	if err == nil && s.onOpen != nil {
		body = io.NopCloser(s.onOpen(at, body))
	}
	return body, size, err
}

// decodeEveryWay checks that whole, streamed and batched decoding agree.
func decodeEveryWay(tb testing.TB, codec *largemsg.Codec, rec largemsg.Record) ([]byte, error) {
	tb.Helper()
	whole, wholeErr := codec.Decode(tb.Context(), rec)
	agree := func(way string, value []byte, err error) {
		tb.Helper()
		if wholeErr != nil {
			if len(kindsOf(wholeErr)) != 1 {
				tb.Fatalf("%v is not of exactly one kind", wholeErr)
			}
			wantKind(tb, err, kindsOf(wholeErr)[0])
		} else if err != nil || !sameBytes(value, whole.Value) {
			tb.Fatalf("%s gave %d bytes, %v; Decode gave %d bytes", way, len(value), err, len(whole.Value))
		}
	}
	for batched, err := range codec.DecodeBatch(tb.Context(), []largemsg.Record{rec}) {
		agree("DecodeBatch", batched.Value, err)
	}
	var streamed []byte
	_, stream, err := codec.DecodeStream(tb.Context(), rec)
	if stream != nil {
		streamed, err = io.ReadAll(stream)
		check(tb, stream.Close())
	}
	agree("DecodeStream", streamed, err)
	return whole.Value, wholeErr
}

func TestBadRecords(t *testing.T) {
	type headers = []largemsg.Header
	codec, store := newCodec(t, largemsg.Config{AllowedPaths: []string{"mem://other/shared/"}})
	check(t, store.Put(t.Context(), largemsg.Location{Bucket: "b", Key: "private"}, strings.NewReader("x"), 1))
	for name, tc := range map[string]struct {
		value   string
		headers headers
		want    error
	}{
		"no bytes":            {"", nil, largemsg.ErrCorrupt},
		"foreign JSON":        {`{"a":1}`, nil, largemsg.ErrCorrupt},
		"flag alone":          {"\x01", nil, largemsg.ErrCorrupt},
		"no key":              {"\x01mem://b/", nil, largemsg.ErrCorrupt},
		"stray percent":       {"\x01mem://b/p/100%", nil, largemsg.ErrCorrupt},
		"query":               {"\x01mem://b/p/x?versionId=1", nil, largemsg.ErrCorrupt},
		"control character":   {"\x01mem://b/p/\x1b[2J", nil, largemsg.ErrCorrupt},
		"endless URI":         {"\x01mem://b/p/" + strings.Repeat("x", 1<<20), nil, largemsg.ErrCorrupt},
		"overlong key":        {"\x01mem://b/p/" + strings.Repeat("x", 1023), nil, largemsg.ErrCorrupt},
		"ASCII flag":          {"a", headers{header(valueHeader, '0')}, largemsg.ErrCorrupt},
		"empty flag header":   {"a", headers{header(valueHeader)}, largemsg.ErrCorrupt},
		"unknown codec":       {"\x00a", headers{header(twoDotHeader, 5)}, largemsg.ErrCorrupt},
		"empty codec header":  {"\x00a", headers{header(oneDotHeader)}, largemsg.ErrCorrupt},
		"missing":             {"\x01mem://b/p/t/values/x", nil, largemsg.ErrNotFound},
		"missing but allowed": {"\x01mem://other/shared/x", nil, largemsg.ErrNotFound},
		"other prefix":        {"\x01mem://b/private", nil, largemsg.ErrNotAllowed},
		"other bucket":        {"\x01mem://b2/p/x", nil, largemsg.ErrNotAllowed},
		"other scheme":        {"\x01gs://b/p/x", nil, largemsg.ErrNotAllowed},
		"dot segments":        {"\x01mem://b/p/../private", nil, largemsg.ErrNotAllowed},
		"escaped dots":        {"\x01mem://b/p/%2e%2e%2fprivate", nil, largemsg.ErrNotAllowed},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := decodeEveryWay(t, codec, largemsg.Record{Value: []byte(tc.value), Headers: tc.headers})
			wantKind(t, err, tc.want)
			if len(err.Error()) > 300 || strings.Contains(err.Error(), "\x1b") {
				t.Errorf("the message is not fit for a terminal: %.300q", err)
			}
		})
	}
}

func TestURIsAreDecodedButNotCleaned(t *testing.T) {
	codec, store := newCodec(t, largemsg.Config{})
	plant(t, store, "/a b+é", []byte("found"), largemsg.NoCompression)
	if got, err := codec.DecodeValue(t.Context(), []byte("\x01mem://b/p/t/values//a%20b+é")); string(got) != "found" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestTruncatedObjectIsCorrupt(t *testing.T) {
	codec, store := newCodec(t, largemsg.Config{})
	for _, compression := range compressions[1:] {
		small, large := storedForm(t, mixedBytes(3, 200), compression), storedForm(t, mixedBytes(3, 300_000), compression)
		var cuts [][]byte
		for size := 1; size < len(small); size++ {
			cuts = append(cuts, small[:size])
		}
		for short := 1; short < len(large); short = short*3 + 1 {
			cuts = append(cuts, large[:len(large)-short])
		}
		for _, cut := range cuts {
			// Snappy has no end mark, so a cut between blocks cannot be noticed.
			if compression == largemsg.Snappy && len(cut) >= 16 && len(cut) < 20 {
				continue
			}
			got, err := decodeEveryWay(t, codec, plant(t, store, "id", cut, compression))
			if !errors.Is(err, largemsg.ErrCorrupt) {
				t.Fatalf("%s cut to %d bytes: got %d bytes, %v", compression, len(cut), len(got), err)
			}
		}
	}
}

func TestForeignObjectIsCorrupt(t *testing.T) {
	codec, store := newCodec(t, largemsg.Config{})
	for _, compression := range compressions[1:] {
		valid := storedForm(t, []byte("payload"), compression)
		objects := [][]byte{
			[]byte("<html>not compressed at all</html>"),
			make([]byte, 100),
			append(bytes.Clone(valid), 7),
			append(append(bytes.Clone(valid), make([]byte, 100_000)...), 7),
			storedForm(t, []byte("payload"), compression%largemsg.Zstd+1),
		}
		if compression != largemsg.Zstd {
			objects = append(objects, nil)
		}
		for _, object := range objects {
			_, err := decodeEveryWay(t, codec, plant(t, store, "id", object, compression))
			wantKind(t, err, largemsg.ErrCorrupt)
		}
	}
}

func TestFramesWithOptionalFieldsDecode(t *testing.T) {
	payload := append(mixedBytes(4, 400_000), make([]byte, 300_000)...)
	var framed bytes.Buffer
	w := lz4.NewWriter(&framed)
	check(t, w.Apply(lz4.BlockChecksumOption(true), lz4.ChecksumOption(true), lz4.SizeOption(uint64(len(payload))), lz4.BlockSizeOption(lz4.Block256Kb)))
	_, err := w.Write(payload)
	check(t, errors.Join(err, w.Close()))
	encoder, err := zstd.NewWriter(nil, zstd.WithSingleSegment(true), zstd.WithEncoderCRC(false))
	check(t, err)

	codec, store := newCodec(t, largemsg.Config{})
	for compression, object := range map[largemsg.Compression][]byte{largemsg.LZ4: framed.Bytes(), largemsg.Zstd: encoder.EncodeAll(payload, nil)} {
		got, err := decodeEveryWay(t, codec, plant(t, store, "id", append(object, 0, 0, 0, 0, 0), compression))
		if err != nil || !bytes.Equal(got, payload) {
			t.Errorf("%s: got %d bytes, %v", compression, len(got), err)
		}
	}
}

func TestHashNamesAreChecked(t *testing.T) {
	for _, id := range []string{"6145f501578671e2877dba2be487af7e", "2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae"} {
		codec, store := newCodec(t, largemsg.Config{})
		_, err := decodeEveryWay(t, codec, plant(t, store, id, []byte("foo"), largemsg.NoCompression))
		check(t, err)
		for _, compression := range compressions {
			wrong := plant(t, store, id, storedForm(t, []byte("fo"), compression), compression)
			_, err = decodeEveryWay(t, codec, wrong)
			wantKind(t, err, largemsg.ErrCorrupt)

			trusting, _ := newCodec(t, largemsg.Config{Store: store, SkipHashCheck: true})
			_, err = decodeEveryWay(t, trusting, wrong)
			check(t, err)
		}
	}
}

func TestSizeCaps(t *testing.T) {
	const limit = 100_000
	codec, store := newCodec(t, largemsg.Config{Threshold: 1, MaxPayloadSize: limit})
	for _, compression := range compressions {
		_, err := decodeEveryWay(t, codec, plant(t, store, "id", storedForm(t, make([]byte, limit), compression), compression))
		check(t, err)
		_, err = decodeEveryWay(t, codec, plant(t, store, "id", storedForm(t, make([]byte, limit+1), compression), compression))
		wantKind(t, err, largemsg.ErrTooLarge)
	}
	_, err := codec.EncodeValue(t.Context(), "t", make([]byte, limit+1))
	wantKind(t, err, largemsg.ErrTooLarge)

	unread := &hookedStore{Store: store, onOpen: func(largemsg.Location, io.Reader) io.Reader { return iotest.ErrReader(errOutage) }}
	codec, _ = newCodec(t, largemsg.Config{Store: unread, MaxStoredSize: 10})
	_, err = decodeEveryWay(t, codec, plant(t, store, "id", make([]byte, 11), largemsg.Gzip))
	wantKind(t, err, largemsg.ErrTooLarge)
}

func TestSizeReadsNothing(t *testing.T) {
	store := &hookedStore{Store: memstore.New(), onOpen: func(largemsg.Location, io.Reader) io.Reader { panic("the object was opened") }}
	codec, _ := newCodec(t, largemsg.Config{Store: store, Threshold: 100})
	for _, want := range []int64{99, 5000} {
		data, err := codec.EncodeValue(t.Context(), "t", make([]byte, want))
		check(t, err)
		env, err := largemsg.InspectValue(data)
		check(t, err)
		if got, err := codec.Size(t.Context(), env); got != want || err != nil {
			t.Errorf("got %d, %v; want %d", got, err, want)
		}
	}
}

func TestAnOutageIsNeverBadData(t *testing.T) {
	for _, compression := range compressions {
		object := storedForm(t, mixedBytes(5, 200_000), compression)
		for _, after := range []int{0, 5, len(object) / 2, len(object) - 1} {
			for _, cause := range []error{errOutage, io.EOF, io.ErrUnexpectedEOF} {
				codec, store := newCodec(t, largemsg.Config{Store: &hookedStore{
					Store: memstore.New(),
					onOpen: func(_ largemsg.Location, body io.Reader) io.Reader {
						return io.MultiReader(io.LimitReader(body, int64(after)), iotest.ErrReader(cause))
					},
				}})
				_, err := decodeEveryWay(t, codec, plant(t, store, "id", object, compression))
				wantKind(t, err, largemsg.ErrUnavailable)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	const limit = 1 << 18
	for _, compression := range compressions {
		uri := []byte("mem://b/p/t/values/id")
		f.Add(append([]byte{1}, uri...), []byte(nil), byte(compression), storedForm(f, mixedBytes(6, 500), compression))
		f.Add(uri, []byte{1}, byte(compression), append(unhex(f, javaObjects[compression]), 0, 0, 0, 0, 0))
	}
	f.Fuzz(func(t *testing.T, value, flag []byte, compression byte, object []byte) {
		codec, store := newCodec(t, largemsg.Config{MaxPayloadSize: limit})
		rec := plant(t, store, "id", object, largemsg.Compression(compression))
		if rec.Value = value; len(flag) > 0 {
			rec.Headers = append(rec.Headers, header(valueHeader, flag...))
		}
		got, err := decodeEveryWay(t, codec, rec)
		if errors.Is(err, largemsg.ErrUnavailable) || len(got) > max(limit, len(value)) {
			t.Fatalf("got %d bytes, %v", len(got), err)
		}
	})
}
