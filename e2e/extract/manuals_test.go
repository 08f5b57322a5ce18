package extract_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/termflow/termflow/e2e/words"
	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/pkg/nlp"
)

func TestManuals(t *testing.T) {
	shares := map[string]string{}
	for _, m := range manuals {
		shares[m.pkg] = m.unpack(t)
	}
	// Nobody can make a folder under a file, so the engine must do without its cache.
	blocked := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(blocked, nil, 0o600))
	t.Setenv("XDG_CACHE_HOME", blocked)
	e, err := extract.New(extract.Options{})
	must(t, err)
	defer func() { must(t, e.Close()) }()

	for _, m := range manuals {
		t.Run(m.language, func(t *testing.T) {
			stem := filepath.Join(shares[m.pkg], m.stem)
			doc := readFile(t, e, stem+".pdf")
			printed := run(t, "pdftotext", stem+".pdf", "-")
			peer, ours := words.Count(printed), words.Count(doc.Text)
			checkStructure(t, doc, bytes.Count(printed, []byte("\f")))
			atLeast(t, "pdftotext's words in the PDF", words.ShareFound(peer, ours), 0.99)
			atLeast(t, "the PDF's words in pdftotext", words.ShareFound(ours, peer), 0.99)

			pages, err := filepath.Glob(filepath.Join(shares[m.pkg], m.html))
			must(t, err)
			var html []byte
			for _, page := range pages {
				chapter := readFile(t, e, page)
				if chapter.Title == "" {
					t.Errorf("%s has no title", filepath.Base(page))
				}
				html = append(append(html, chapter.Text...), '\n')
			}
			// The plain edition would lack markup debris and joined words. It also lacks
			// the table of contents that each chapter repeats.
			peer, ours = words.Count(run(t, "zcat", stem+".txt.gz")), words.Count(html)
			atLeast(t, "the plain edition's words in the HTML", words.ShareFound(peer, ours), 0.99)
			atLeast(t, "the HTML's words in the plain edition", words.ShareFound(ours, peer), 0.95)
			for format, text := range map[string][]byte{"PDF": doc.Text, "HTML": html} {
				if got := nlp.DetectLanguage(text); got != m.language {
					t.Errorf("the %s reads as %q", format, got)
				}
			}
			for name, share := range m.legacy {
				atLeast(t, "short passages recognised as "+name, shareRecognised(t, e, html, name, 200), share)
				atLeast(t, "long passages recognised as "+name, shareRecognised(t, e, html, name, 5000), 0.98)
			}
		})
	}
}

// checkStructure knows that a manual's title heads nearly all of its pages, and that nothing else repeats.
func checkStructure(t *testing.T, doc extract.Document, pages int) {
	t.Helper()
	if doc.Title == "" || doc.Author == "" || doc.Time.IsZero() || len(doc.Pages) != pages {
		t.Errorf("got %+v and %d pages, want %d", doc.Properties, len(doc.Pages), pages)
	}
	body := bytes.Join(doc.Body(), nil)
	atLeast(t, "pages with a running header", float64(len(doc.Asides))/float64(pages), 0.95)
	atLeast(t, "text that is no aside", float64(len(body))/float64(len(doc.Text)), 0.95)
}

func atLeast(t *testing.T, what string, got, want float64) {
	t.Helper()
	t.Logf("%s: %.2f%%", what, 100*got)
	if !(got >= want) { // NaN, from an empty text, fails too
		t.Errorf("%s: want at least %.0f%%", what, 100*want)
	}
}

// shareRecognised saves passages of that many characters in an encoding, declaring
// nothing, and returns the share of those with non-ASCII text that read back right.
// None may be misread in silence, unless its bytes are valid UTF-8.
func shareRecognised(t *testing.T, e *extract.Extractor, text []byte, name string, length int) float64 {
	t.Helper()
	const passages = 300
	enc, err := htmlindex.Get(name)
	must(t, err)
	runes := bytes.Runes(text)
	var right, total float64
	for start := 0; start+length < len(runes); start += len(runes) / passages {
		saved, err := encoding.HTMLEscapeUnsupported(enc.NewEncoder()).Bytes([]byte(string(runes[start : start+length])))
		must(t, err)
		want, err := enc.NewDecoder().Bytes(saved)
		must(t, err)
		if bytes.Equal(saved, want) {
			continue
		}
		var doc extract.Document
		err = e.Read(t.Context(), extract.Input{Name: "passage.txt", Content: bytes.NewReader(saved), Size: -1}, func(d extract.Document) error {
			doc = d
			return nil
		})
		total++
		switch {
		case bytes.Equal(doc.Text, want):
			right++
		case utf8.Valid(saved) && bytes.Equal(doc.Text, saved): // a character or two can be valid UTF-8 by chance
		case doc.GuessedEncoding == "" && (err == nil || !strings.Contains(err.Error(), "--encoding")):
			t.Errorf("%s: got %.60q and %v, and no word of a guess", name, doc.Text, err)
		}
	}
	return right / total
}
