package parquet_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/parquet"
)

type turn struct {
	Role string   `parquet:"role"`
	Says []string `parquet:"says,list"`
}

type every struct {
	Text  *string          `parquet:"text,dict"`
	Count uint64           `parquet:"count,delta"`
	Ratio float32          `parquet:"ratio"`
	Price int64            `parquet:"price,decimal(2:12)"`
	At    time.Time        `parquet:"at,timestamp(microsecond)"`
	Day   int32            `parquet:"day,date"`
	Old   deprecated.Int96 `parquet:"old"`
	Image []byte           `parquet:"image"`
	Tags  []string         `parquet:"tags"`
	Turns []turn           `parquet:"turns,list"`
	Sizes map[string]int32 `parquet:"sizes"`
	Post  *turn            `parquet:"post"`
}

var samples = []every{
	{
		Text: new("café"), Count: 1<<64 - 1, Ratio: 0.1, Price: -125, At: time.Unix(1706693400, 0), Day: 19753, Old: deprecated.Int96{1e9, 0, 2460341},
		Image: []byte("\x89PNG"), Tags: []string{"a", "b"}, Turns: []turn{{"u", []string{"one", "two"}}, {"a", nil}}, Sizes: map[string]int32{"k": 1}, Post: &turn{Role: "r"},
	},
	{At: time.Unix(-1, 0), Old: deprecated.Int96{0, 0, 2440588}, Image: []byte("plain")},
}

const samplesRead = `text=café count=18446744073709551615 ratio=0.1 price=-1.25 at=2024-01-31T09:30:00Z day=2024-01-31 old=2024-01-31T00:00:01Z image= ` +
	`tags=["a","b"] turns=[{"role":"u","says":["one","two"]},{"role":"a","says":[]}] sizes={"k":1} post={"role":"r","says":[]} ` +
	`text= count=0 ratio=0 price=0.00 at=1969-12-31T23:59:59Z day=1970-01-01 old=1970-01-01T00:00:00Z image=plain tags=[] turns=[] sizes={} post= `

func written[T any](t testing.TB, rows []T, options ...pq.WriterOption) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := pq.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// read lists the fields of all rows, in the columns that have one of the paths, or in all.
func read(t *testing.T, data []byte, paths ...string) (string, error) {
	t.Helper()
	host := &contenttest.Host{}
	file, err := parquet.Open(data, parquet.Limits{Check: host.Check, Spend: host.Spend})
	if err != nil {
		return "", err
	}
	table, err := file.Table(func(c parquet.Column) bool { return paths == nil || slices.Contains(paths, c.Path) })
	var out strings.Builder
	for row := range table.All {
		for _, field := range row.Fields {
			if field.JSON != "" && !json.Valid([]byte(field.JSON)) {
				t.Fatalf("invalid JSON: %s", field.JSON)
			}
			out.WriteString(field.Name + "=" + field.Value + " ")
		}
	}
	return out.String(), err
}

var codecs = []compress.Codec{&pq.Snappy, &pq.Gzip, &pq.Brotli, &pq.Zstd, &pq.Lz4Raw}

func TestEveryTypeReadsInEveryCodecAndPageVersion(t *testing.T) {
	const repeats = 100
	for _, codec := range append([]compress.Codec{&pq.Uncompressed}, codecs...) {
		for _, version := range []int{1, 2} {
			data := written(t, slices.Repeat(samples, repeats), pq.Compression(codec), pq.DataPageVersion(version), pq.MaxRowsPerRowGroup(151), pq.PageBufferSize(256))
			if got, err := read(t, data); err != nil || got != strings.Repeat(samplesRead, repeats) {
				t.Errorf("%v, version %d: got %.600s, %v", codec, version, got, err)
			}
		}
	}
}

func TestOnlyTheWantedColumnsAreRead(t *testing.T) {
	data := written(t, samples)
	data[bytes.Index(data, []byte("café"))] = 'x' // against the page's checksum
	if got, err := read(t, data, "turns.role", "sizes"); err != nil || got != `turns=[{"role":"u"},{"role":"a"}] sizes={"k":1} turns=[] sizes={} ` {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := read(t, data, "text"); !errors.As(err, new(*content.DamageError)) || got != "" {
		t.Errorf("the damaged column gave %q, %v", got, err)
	}
}

func TestABombFailsInLittleMemory(t *testing.T) {
	type plain struct {
		Text string `parquet:"text,plain"`
	}
	type dictionary struct {
		Text string `parquet:"text,dict"`
	}
	type prefixes struct {
		Text string `parquet:"text,delta"`
	}
	const count = 70 // past the host's 64 MiB
	text, zstd := strings.Repeat("x", 1<<20), pq.Compression(&pq.Zstd)
	for name, data := range map[string][]byte{
		"compression": written(t, slices.Repeat([]plain{{text}}, count), zstd),
		"dictionary":  written(t, slices.Repeat([]dictionary{{text}}, count), zstd),
		"prefixes":    written(t, slices.Repeat([]prefixes{{text}}, count), zstd, pq.DataPageVersion(1)),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(t, data)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, contenttest.ErrTooLarge) || used > 16<<20 {
			t.Errorf("%s: got %v after allocating %d bytes", name, err, used)
		}
	}
}

// padding compresses more than the page that it is given, whose size the header states.
type padding struct{ compress.Codec }

func (p padding) Encode(dst, src []byte) ([]byte, error) {
	return p.Codec.Encode(dst, append(slices.Clone(src), make([]byte, 1<<16)...))
}

func TestAPageMustKeepToItsStatedSize(t *testing.T) {
	for _, codec := range codecs {
		if _, err := read(t, written(t, samples, pq.Compression(padding{codec})), "text"); !errors.As(err, new(*content.DamageError)) {
			t.Errorf("%v: got %v", codec, err)
		}
	}
}

func TestAnEncryptedFileSaysSo(t *testing.T) {
	if _, err := read(t, []byte("PARE....PARE")); !errors.Is(err, content.ErrEncrypted) {
		t.Errorf("got %v", err)
	}
}

func FuzzTable(f *testing.F) {
	f.Add(written(f, samples))
	f.Add(written(f, samples, pq.Compression(&pq.Snappy), pq.DataPageVersion(1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := read(t, data); err != nil && got != "" {
			t.Fatalf("rows were given out before %v", err)
		}
	})
}
