package largemsg_test

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"strings"
	"testing"

	"github.com/termflow/termflow/pkg/largemsg"
)

// javaObjects are 64 times "a" as Java's libraries compress it, without the
// zeros that the serde pads each to 64 bytes with.
var javaObjects = map[largemsg.Compression]string{
	largemsg.Gzip:   "1f8b08000000000000ff4b4ca40c00005565b48940000000",
	largemsg.Snappy: "82534e4150505900000000010000000100000006400061fa0100",
	largemsg.LZ4:    "04224d186040820b0000001f6101002750616161616100000000",
	largemsg.Zstd:   "28b52ffd00584400001061610100930016010000",
}

func TestGoldenObjectsDecodeWithAnyPadding(t *testing.T) {
	for compression, object := range javaObjects {
		for _, padding := range []int{0, 1, 3, 4, 64 - len(object)/2, 200_000} {
			codec, store := newCodec(t, largemsg.Config{})
			rec := plant(t, store, "id", append(unhex(t, object), make([]byte, padding)...), compression)
			got, err := codec.Decode(t.Context(), rec)
			if err != nil || string(got.Value) != strings.Repeat("a", 64) {
				t.Errorf("%s with %d zeros: got %q, %v", compression, padding, got.Value, err)
			}
		}
	}
}

func TestGoldenFramingWeWrite(t *testing.T) {
	for compression, pattern := range map[largemsg.Compression]string{
		largemsg.Gzip:   "^1f8b08.*00100000$",
		largemsg.Snappy: "^82534e415050590000000001000000010000....8020",
		largemsg.LZ4:    "^04224d18604082.*00000000$",
		largemsg.Zstd:   "^28b52ffd",
	} {
		got := hex.EncodeToString(storedForm(t, bytes.Repeat([]byte("a"), 4096), compression))
		if !regexp.MustCompile(pattern).MatchString(got) || len(got)/2 >= 1024 {
			t.Errorf("%s: stored %s, want %s and no padding", compression, got, pattern)
		}
	}
}

func TestGoldenEmptyZstdObject(t *testing.T) {
	codec, store := newCodec(t, largemsg.Config{})
	got, err := codec.Decode(t.Context(), plant(t, store, "id", nil, largemsg.Zstd))
	if err != nil || !sameBytes(got.Value, []byte{}) {
		t.Fatalf("got %#v, %v; want an empty payload", got.Value, err)
	}
}

func TestGoldenByteFlag(t *testing.T) {
	for data, want := range map[string]largemsg.Envelope{
		"0002":               {Inline: []byte{2}},
		"00":                 {Inline: []byte{}},
		"00666f6f":           {Inline: []byte("foo")},
		"0173333a2f2f622f6b": {URI: "s3://b/k"},
	} {
		got, err := largemsg.InspectValue(unhex(t, data))
		if err != nil || got.URI != want.URI || !sameBytes(got.Inline, want.Inline) {
			t.Errorf("%s: got %+v, %v; want %+v", data, got, err, want)
		}
	}
	// 0102 is flagged as backed, but the byte 02 is no URI.
	_, err := largemsg.InspectValue(unhex(t, "0102"))
	wantKind(t, err, largemsg.ErrCorrupt)
	if !strings.Contains(err.Error(), "flagged as backed") {
		t.Errorf("0102 was not read as backed: %v", err)
	}
}

func TestGoldenEncoding(t *testing.T) {
	const uuid4 = "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
	all := func(ids largemsg.IDGenerator) largemsg.Config {
		return largemsg.Config{Threshold: largemsg.OffloadAll, IDs: ids}
	}
	for _, tc := range []struct {
		cfg           largemsg.Config
		payload, want string
	}{
		{largemsg.Config{}, "\x02", "\x00\x02"},
		{largemsg.Config{}, "", "\x00"},
		{largemsg.Config{}, strings.Repeat("a", 999_999), "\x00a+"},
		{largemsg.Config{}, strings.Repeat("a", 1_000_000), "\x01mem://b/p/t/values/" + uuid4},
		{largemsg.Config{Threshold: 4}, "foo", "\x00foo"},
		{largemsg.Config{Threshold: 3}, "foo", "\x01mem://b/p/t/values/" + uuid4},
		{largemsg.Config{Threshold: 3, BasePath: "mem://b/p"}, "foo", "\x01mem://b/pt/values/" + uuid4},
		{largemsg.Config{Threshold: 3, BasePath: "mem://b"}, "foo", "\x01mem://b/t/values/" + uuid4},
		{largemsg.Config{Threshold: 3, BasePath: "mem://b//é+/"}, "foo", "\x01mem://b//é\\+/t/values/" + uuid4},
		{all(largemsg.RandomUUID), "", "\x01mem://b/p/t/values/" + uuid4},
		{all(largemsg.MurmurHash), "", "\x01.*/00000000000000000000000000000000"},
		{all(largemsg.MurmurHash), "\x00", "\x01.*/b55cff6ee5ab10468335f878aa2d6251"},
		{all(largemsg.MurmurHash), "foo", "\x01.*/6145f501578671e2877dba2be487af7e"},
		{all(largemsg.MurmurHash), strings.Repeat("\xff", 31), "\x01.*/6fff446e546eac7fd27118b90738d8a9"},
		{all(largemsg.SHA256Hash), "foo", "\x01.*/2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae"},
	} {
		codec, _ := newCodec(t, tc.cfg)
		data, err := codec.EncodeValue(t.Context(), "t", []byte(tc.payload))
		check(t, err)
		if !regexp.MustCompile("^" + tc.want + "$").Match(data) {
			t.Errorf("%.20q: encoded as %.100q, want %q", tc.payload, data, tc.want)
		}
		if got, err := codec.DecodeValue(t.Context(), data); err != nil || !sameBytes(got, []byte(tc.payload)) {
			t.Errorf("%.20q: decoded as %.20q, %v", tc.payload, got, err)
		}
	}
}

func TestGoldenHeaders(t *testing.T) {
	type headers = []largemsg.Header
	for name, tc := range map[string]struct {
		cfg        largemsg.Config
		key, value string
		headers    headers
	}{
		"inline":               {largemsg.Config{Protocol: largemsg.Headers}, "k", "foo", headers{header(valueHeader, 0)}},
		"flagged key":          {largemsg.Config{Protocol: largemsg.Headers, Keys: largemsg.InlineKeys}, "k", "foo", headers{header(keyHeader, 0), header(valueHeader, 0)}},
		"byte-flagged key":     {largemsg.Config{Keys: largemsg.InlineKeys}, "\x00k", "\x00foo", nil},
		"inline is left alone": {largemsg.Config{Protocol: largemsg.Headers, Compression: largemsg.Gzip}, "k", "foo", headers{header(valueHeader, 0)}},
		"backed":               {largemsg.Config{Protocol: largemsg.Headers, Threshold: 1}, "k", "mem://.*", headers{header(valueHeader, 1)}},
		"compressed":           {largemsg.Config{Protocol: largemsg.Headers, Threshold: 1, Compression: largemsg.LZ4}, "k", "mem://.*", headers{header(valueHeader, 1), header(twoDotHeader, 3)}},
		"one dot":              {largemsg.Config{Threshold: 1, Compression: largemsg.Zstd, OneDotCompressionHeader: true}, "k", "\x01mem://.*", headers{header(oneDotHeader, 4)}},
	} {
		codec, _ := newCodec(t, tc.cfg)
		stale := headers{header(keyHeader, 1), header(valueHeader, 1), header(oneDotHeader, 1), header(twoDotHeader, 2)}
		got, err := codec.Encode(t.Context(), largemsg.Record{Topic: "t", Key: []byte("k"), Value: []byte("foo"), Headers: stale})
		check(t, err)
		want := largemsg.Record{Topic: "t", Key: []byte(tc.key), Value: got.Value, Headers: tc.headers}
		if !sameRecord(got, want) || !regexp.MustCompile("^"+tc.value+"$").Match(got.Value) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
