package markup

import (
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
)

func FuzzReaders(f *testing.F) {
	for _, e := range slices.Concat(pages, templateExamples, mdxExamples, notebooks) {
		f.Add(e.source[:min(len(e.source), 1000)])
	}
	for _, piece := range furnitureExamples {
		f.Add(piece + "<main><h1>é</h1>" + story + "<p class=footnote><a href=a>b</a></main>")
	}
	f.Fuzz(func(t *testing.T, source string) {
		source = strings.ToValidUTF8(source, "")
		for _, read := range []func([]byte, content.Check) (content.Content, error){HTML, Markdown, Notebook} {
			data := []byte(source)
			page, _ := read(data, carryOn)
			contenttest.Marked(t, page)
			if string(data) != source {
				t.Fatalf("the source became %q", data)
			}
		}
	})
}
