package pdf_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/ingest/extract/pdf"
)

// file makes a PDF with one page for each content stream.
func file(t *testing.T, trailer string, pages ...string) []byte {
	t.Helper()
	return extras{info: "/Title(Sea  life)", trailer: trailer}.file(t, pages...)
}

// extras are entries for a file's dictionaries, and further objects, which are numbered from 4.
type extras struct {
	catalog, info, lastPage, trailer string
	objects                          []string
}

func (e extras) file(t *testing.T, pages ...string) []byte {
	t.Helper()
	objects, kids := append([]string{"<</Type/Catalog/Pages 2 0 R" + e.catalog + ">>", "", "<<" + e.info + ">>"}, e.objects...), ""
	for i, page := range pages {
		var entries string
		if i == len(pages)-1 {
			entries = e.lastPage
		}
		var packed bytes.Buffer
		w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
		if _, err := w.Write([]byte(page)); errors.Join(err, w.Close()) != nil {
			t.Fatal(err)
		}
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents %d 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>%s>>", len(objects)+2, entries),
			fmt.Sprintf("<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream", packed.Len(), packed.Bytes()))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(pages))
	out, xref := []byte("%PDF-1.4\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		xref = fmt.Appendf(xref, "%010d 00000 n \n", len(out))
		out = fmt.Appendf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(out, "%strailer\n<</Size %d/Root 1 0 R/Info 3 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", xref, len(objects)+1, e.trailer, len(out))
}

func page(lines ...string) string {
	return "BT /F 12 Tf 14 TL 50 700 Td (" + strings.Join(lines, ") Tj T* (") + ") Tj ET"
}

func open(t *testing.T, opts extract.Options) func(context.Context, []byte) (extract.Document, error) {
	t.Helper()
	e, err := extract.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return func(ctx context.Context, data []byte) (doc extract.Document, err error) {
		err = e.Read(ctx, extract.Input{Name: "misnamed.txt", Content: bytes.NewReader(data), Size: -1}, func(d extract.Document) error { doc = d; return nil })
		return doc, err
	}
}

func wantFailed(t *testing.T, err error, cause string) {
	t.Helper()
	if failed, ok := errors.AsType[*extract.Failed](err); !ok || !strings.Contains(failed.Error(), cause) {
		t.Errorf("got %v, want a failure with %q", err, cause)
	}
}

func TestAFileWithALargeStreamIsExpectedToTakeAllItMay(t *testing.T) {
	const limit = 256 << 20
	engine, large := pdf.NewEngine(limit), file(t, "", page("first"), page("large")+strings.Repeat(" ", 20<<20))
	if got := engine.Memory(large); got != limit {
		t.Errorf("a large stream: got %d", got)
	}
	image := bytes.ReplaceAll(large, []byte("/Filter"), []byte("/Subtype/Image/Filter"))
	for name, data := range map[string][]byte{"a small file": file(t, "", page("small")), "a large image": image} {
		if got := engine.Memory(data); got > limit/4 {
			t.Errorf("%s: got %d", name, got)
		}
	}
}

func FuzzMemory(f *testing.F) {
	f.Add([]byte("1 0 obj<</Subtype/Image>>stream\nx\x9c endstream stream"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := pdf.NewEngine(0).Memory(data); got <= 0 {
			t.Errorf("got %d", got)
		}
	})
}

// TestPDF is one test so that the engine is compiled once.
func TestPDF(t *testing.T) {
	read := open(t, extract.Options{MaxExpandedSize: 128 << 20})
	good := file(t, "", page(`The caf\351 serves plank-`, "ton daily"), "", page("last page"))
	readGood := func() {
		doc, err := read(t.Context(), good)
		if words := strings.Join(strings.Fields(string(doc.Text)), " "); err != nil || doc.Title != "Sea life" || words != "The café serves plankton daily last page" {
			t.Errorf("got %q, %q, %v", doc.Title, words, err)
		}
	}

	t.Run("text and title, for callers that arrive together", func(*testing.T) {
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(readGood)
		}
		wg.Wait()
	})

	t.Run("bad files are named and harm no other", func(t *testing.T) {
		key := strings.Repeat("ab", 32)
		for cause, data := range map[string][]byte{
			"corrupt PDF":         good[:40],
			"has no text":         file(t, "", "0 0 100 100 re f"),
			"is encrypted":        file(t, "/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<"+key+">/U<"+key+">>>", page("secret")),
			"--max-expanded-size": file(t, "", page("bomb")+strings.Repeat(" ", 70<<20)),
		} {
			_, err := read(t.Context(), data)
			wantFailed(t, err, cause)
		}
		readGood()
	})

	// Its one page draws a form that takes long to parse, so often that it would take hours.
	form := strings.Repeat("q Q ", 1<<20)
	slow := extras{
		objects:  []string{fmt.Sprintf("<</Subtype/Form/BBox[0 0 1 1]/Length %d>>stream\n%s\nendstream", len(form), form)},
		lastPage: "/Resources<</XObject<</X 4 0 R>>>>",
	}.file(t, strings.Repeat("/X Do ", 100_000))
	t.Run("the time limit stops a page midway", func(t *testing.T) {
		_, err := open(t, extract.Options{MaxExtractTime: 100 * time.Millisecond})(t.Context(), slow)
		if !errors.Is(err, extract.ErrTooSlow) {
			t.Errorf("got %v", err)
		}
	})

	t.Run("the caller's deadline is no failure", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		_, err := read(ctx, slow)
		if _, failed := errors.AsType[*extract.Failed](err); failed || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the context's error", err)
		}
		readGood()
	})

	t.Run("the engine sees no files", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "good.pdf")
		if err := os.WriteFile(path, good, 0o600); err != nil {
			t.Fatal(err)
		}
		engine := pdf.NewEngine(0)
		if opened, err := engine.OpenPath(t.Context(), path); errors.Join(err, engine.Close()) != nil || opened {
			t.Errorf("opened = %v, %v", opened, err)
		}
	})
}
