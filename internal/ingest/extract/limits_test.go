package extract

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/markup"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

func TestObjectSizeLimitIsExact(t *testing.T) {
	e := newExtractor(t, Options{MaxObjectSize: 20_000})
	text := strings.Repeat("a", 20_001)
	for _, size := range []int64{-1, 5, 20_000} {
		must(t, e.Read(t.Context(), Input{Name: "a.txt", Content: strings.NewReader(text[1:]), Size: size}, discard))
		_ = wantFailed(t, e.Read(t.Context(), Input{Name: "a.txt", Content: strings.NewReader(text), Size: size}, discard), "20KB", "--max-object-size")
	}
	r := strings.NewReader(text)
	if _ = wantFailed(t, e.Read(t.Context(), Input{Name: "a.txt", Content: r, Size: r.Size()}, discard), "--max-object-size"); r.Len() < 10_000 {
		t.Errorf("read %d bytes of an object known to be too large", int(r.Size())-r.Len())
	}
}

func TestLargeTextCostsOneCopy(t *testing.T) {
	for name, line := range map[string]string{"clean": "naïve text\n", "CRLF": "naïve text\r\n"} {
		text := strings.Repeat(line, 1<<20)
		if got := allocatedBy(func() { extractOne(t, "a.txt", text) }); got > len(text)*11/10 {
			t.Errorf("%s: allocated %d bytes for %d", name, got, len(text))
		}
	}
}

func TestLargeStreamIsUnpackedWhole(t *testing.T) {
	block := strings.Repeat("many words\n", 100_000)
	data, want := strings.Repeat(gzipped(t, block), 9), strings.Repeat(block, 9)
	if got := extractOne(t, "a.gz", data).Text; string(got) != want {
		t.Errorf("got %d bytes, want %d", len(got), len(want))
	}
}

// zipClaiming makes a DOCX whose directory states a size for its body.
func zipClaiming(t *testing.T, size uint64, body string) string {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	member, err := w.CreateRaw(&zip.FileHeader{Name: "word/document.xml", UncompressedSize64: size, CompressedSize64: uint64(len(body))})
	must(t, err)
	_, err = member.Write([]byte(body))
	must(t, err)
	must(t, w.Close())
	return out.String()
}

func TestBombsAreRefusedInLittleMemory(t *testing.T) {
	megabyte := strings.Repeat("word ", 200_000)
	laughs := []byte(`<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e0 "lol">`)
	for i := 1; i < 12; i++ {
		laughs = fmt.Appendf(laughs, `<!ENTITY e%d "%s">`, i, strings.Repeat(fmt.Sprintf("&e%d;", i-1), 10))
	}
	for _, c := range []struct{ name, data, cause string }{
		{"text.gz", strings.Repeat(gzipped(t, megabyte), 1000), "--max-expanded-size"},
		{"zeros.gz", strings.Repeat(gzipped(t, strings.Repeat("\x00", 1<<20)), 1000), "--max-expanded-size"},
		{"text.zst", strings.Repeat(zstded(t, megabyte), 1000), "--max-expanded-size"},
		{"twice.gz", gzipped(t, strings.Repeat(gzipped(t, megabyte), 1000)), "--max-expanded-size"},
		{"honest.docx", zipClaiming(t, 1<<40, "x"), "--max-expanded-size"},
		{"understated.docx", zipClaiming(t, 10, megabyte), "corrupt DOCX"},
		{"overstated.docx", zipClaiming(t, 190e6, "x"), "corrupt DOCX"},
		{"crowded.docx", "PK\x03\x04" + strings.Repeat("PK\x01\x02", unzip.MaxMembers+1), "parts"},
		{"laughs.xml", string(laughs) + "]><a>&e11;</a>", "entities"},
		{"wide.xml", `<!DOCTYPE a [<!ENTITY e "` + megabyte + `">]><a>` + strings.Repeat("&e;", 5000), "entities"},
		{"loop.xml", `<!DOCTYPE a [<!ENTITY e "&e;">]><a>&e;</a>`, "entities"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var err error
			allocated := allocatedBy(func() { _, err = extractAll(t, Options{MaxExpandedSize: 200e6}, c.name, c.data) })
			if _ = wantFailed(t, err, c.cause); allocated > 80e6 {
				t.Errorf("allocated %d MB", allocated/1e6)
			}
		})
	}
}

func TestAnEndlessTagIsRefused(t *testing.T) {
	tag := `<a b="` + strings.Repeat("c", markup.MaxTagSize) + `"/>`
	for name, data := range map[string]string{"a.xml": tag, "a.docx": docx(t, tag)} {
		_, err := extractAll(t, Options{}, name, data)
		_ = wantFailed(t, err, "XML tag", "4MiB")
	}
}

func TestExpandedSizeCountsAllPartsTogether(t *testing.T) {
	part := "<w:t>" + strings.Repeat("a", 6000) + "</w:t>"
	opts := Options{MaxExpandedSize: 10_000}
	_, err := extractAll(t, opts, "a.docx", docx(t, part))
	must(t, err)
	_, err = extractAll(t, opts, "a.docx", docx(t, part, "word/footnotes.xml", part))
	_ = wantFailed(t, err, "10KB", "--max-expanded-size")
}

func TestNestingLimit(t *testing.T) {
	forward := func(message string) string { return "Content-Type: message/rfc822\n\n" + message }
	for name, data := range map[string]string{
		"a.gz":      gzipped(t, zstded(t, gzipped(t, "text"))),
		"a.docx.gz": gzipped(t, gzipped(t, docx(t, ""))),
		"a.eml":     forward(forward(forward("Subject: text\n\ntext"))),
	} {
		_, err := extractAll(t, Options{MaxNesting: 3}, name, data)
		must(t, err)
		_, err = extractAll(t, Options{MaxNesting: 2}, name, data)
		_ = wantFailed(t, err, "--max-nesting")
	}
}

func TestTimeLimit(t *testing.T) {
	for name, data := range map[string]string{
		"a.html": strings.Repeat("<p>a", 5000), "a.xml": strings.Repeat("<p>a", 5000), "a.md": strings.Repeat("a\n", 5000),
		"a.gz": gzipped(t, "text"), "a.docx": docx(t, ""), "a.eml": "Subject: a\n\ntext",
	} {
		docs, err := extractAll(t, Options{MaxExtractTime: time.Nanosecond}, name, data)
		if !errors.Is(err, ErrTooSlow) || !strings.Contains(err.Error(), "--max-extract-time") || len(docs) > 0 {
			t.Errorf("%s: got %d documents and %v", name, len(docs), err)
		}
	}
}
