package extract

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/unzip/ziptest"
)

func newExtractor(t testing.TB, opts Options) *Extractor {
	t.Helper()
	e, err := New(opts)
	must(t, err)
	t.Cleanup(func() { must(t, e.Close()) })
	return e
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func extractAll(t testing.TB, opts Options, name, data string) ([]Document, error) {
	t.Helper()
	var docs []Document
	err := newExtractor(t, opts).Read(t.Context(), Input{Name: name, Content: strings.NewReader(data), Size: int64(len(data))}, func(doc Document) error {
		docs = append(docs, doc)
		return nil
	})
	return docs, err
}

func extractOne(t *testing.T, name, data string) Document {
	t.Helper()
	docs, err := extractAll(t, Options{}, name, data)
	if err != nil || len(docs) != 1 || docs[0].Row != "" {
		t.Fatalf("%s: got %d documents and %v, want one without a row key", name, len(docs), err)
	}
	return docs[0]
}

// wantFailed checks that err is a *Failed whose message has every part.
func wantFailed(t *testing.T, err error, parts ...string) *Failed {
	t.Helper()
	failed, ok := errors.AsType[*Failed](err)
	if !ok || failed.Fix == "" {
		t.Fatalf("got %v, want a failure with a fix", err)
	}
	for _, part := range parts {
		if !strings.Contains(failed.Error(), part) {
			t.Errorf("message %q lacks %q", failed, part)
		}
	}
	return failed
}

func words(text []byte) string { return strings.Join(strings.Fields(string(text)), " ") }

func allocatedBy(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func encoded(t testing.TB, encoding, text string) string {
	t.Helper()
	data, err := charset.Lookup(encoding).NewEncoder().String(text)
	must(t, err)
	return data
}

func gzipped(t testing.TB, data string) string {
	t.Helper()
	var out bytes.Buffer
	w, err := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	must(t, err)
	_, err = w.Write([]byte(data))
	must(t, errors.Join(err, w.Close()))
	return out.String()
}

func zstded(t testing.TB, data string) string {
	t.Helper()
	w, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	must(t, err)
	return string(w.EncodeAll([]byte(data), nil))
}

// tarred takes names and contents in turn.
func tarred(t testing.TB, members ...string) string {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for pair := range slices.Chunk(members, 2) {
		must(t, w.WriteHeader(&tar.Header{Name: pair[0], Size: int64(len(pair[1])), ModTime: packedAt}))
		_, err := w.Write([]byte(pair[1]))
		must(t, err)
	}
	must(t, w.Close())
	return out.String()
}

var packedAt = time.Date(2024, 1, 31, 9, 30, 0, 0, time.UTC)

func zipOf(t testing.TB, members ...string) string {
	t.Helper()
	return string(ziptest.Zip(t, members...))
}

func docx(t testing.TB, body string, more ...string) string {
	t.Helper()
	return zipOf(t, append([]string{
		"[Content_Types].xml", "<Types/>",
		"_rels/.rels", `<Relationships><Relationship Id="r1" Type="http://example.org/officeDocument" Target="word/document.xml"/></Relationships>`,
		"word/document.xml", `<?xml version="1.0"?><w:document xmlns:w="w"><w:body>` + body + "</w:body></w:document>",
	}, more...)...)
}

func epub(t testing.TB, more ...string) string {
	t.Helper()
	return zipOf(t, append([]string{
		"mimetype", "application/epub+zip",
		"META-INF/container.xml", `<container><rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>`,
		"OPS/book.opf", `<package><metadata><dc:title>The Whale</dc:title><dc:title>A subtitle</dc:title></metadata><manifest>
			<item id="b" href="text/part%20two.xhtml"/><item id="a" href="one.xhtml"/><item id="n" href="nav.xhtml" properties="nav"/>
			</manifest><spine><itemref idref="n"/><itemref idref="a"/><itemref idref="b"/></spine></package>`,
		"OPS/nav.xhtml", "<html><body>Contents</body></html>",
		"OPS/text/part two.xhtml", "<html><head><title/></head><body><p>second</p></body></html>",
		"OPS/one.xhtml", "<html><head><title>one.xhtml</title></head><body>first</body></html>",
	}, more...)...)
}

const (
	png      = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
	oleMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
)
