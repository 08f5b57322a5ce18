// Package extract_test checks extraction on Debian's manuals, with pdftotext as the peer.
package extract_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/ingest/extract"
)

// manual is a Debian package that holds one text as HTML, PDF and plain text.
type manual struct {
	language, pkg string
	stem, html    string // under usr/share: the PDF and the text without extension, and a pattern
	// legacy lists encodings, each with the share of short passages that must be guessed right.
	legacy map[string]float64
}

var manuals = []manual{
	{"de", "debian-reference-de", "debian-reference/debian-reference.de", "debian-reference/*.de.html", map[string]float64{"windows-1252": 0.98}},
	{"ja", "debian-reference-ja", "debian-reference/debian-reference.ja", "debian-reference/*.ja.html", map[string]float64{"shift_jis": 0.90, "euc-jp": 0.90}},
	{"zh", "debian-reference-zh-cn", "debian-reference/debian-reference.zh-cn", "debian-reference/*.zh-cn.html", map[string]float64{"gbk": 0.98}},
	{"ru", "maint-guide-ru", "doc/maint-guide-ru/maint-guide.ru", "doc/maint-guide-ru/html/*.html", map[string]float64{"windows-1251": 0.78, "koi8-r": 0.98, "ibm866": 0.98}},
}

// unpack returns the package's usr/share.
func (m manual) unpack(t *testing.T) string {
	t.Helper()
	dir, err := stack.Debian(t.Context(), m.pkg)
	must(t, err)
	return filepath.Join(dir, "usr", "share")
}

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\nThese tests need Debian's poppler-utils.", program, err, &stderr)
	}
	return out
}

func read(t *testing.T, e *extract.Extractor, name string, data []byte) (doc extract.Document) {
	t.Helper()
	must(t, e.Read(t.Context(), extract.Input{Name: name, Content: bytes.NewReader(data), Size: int64(len(data))}, func(d extract.Document) error {
		doc = d
		return nil
	}))
	return doc
}

func readFile(t *testing.T, e *extract.Extractor, path string) extract.Document {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return read(t, e, path, data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
