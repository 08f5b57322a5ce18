package cli_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/ingest/extract/unzip/ziptest"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

var voyage = []string{
	"The ship left the harbour before dawn, with forty men aboard.",
	"By noon the lookout had seen a white whale far to the south.",
	"They lowered three boats, and rowed until the light was gone.",
	"Nobody spoke of it at supper, and the captain stayed below.",
}

// onSite is a page whose menu and footer outweigh its article.
func onSite(paragraphs ...string) string {
	menu := strings.Repeat(`<a href="/">Home</a> <a href="/news">All the news</a> <a href="/shop">Visit our shop</a> `, 40)
	return "<html><body><nav>" + menu + "</nav><main><p>" + strings.Join(paragraphs, "</p><p>") + "</p></main><footer>" + menu + "</footer></body></html>"
}

func asDOCX(t *testing.T, paragraphs []string) string {
	t.Helper()
	const opening, closing = "<w:p><w:r><w:t>", "</w:t></w:r></w:p>"
	body := opening + strings.Join(paragraphs, closing+opening) + closing
	return string(ziptest.Zip(t, "word/document.xml",
		`<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>`+body+"</w:body></w:document>"))
}

func TestDuplicatesAcrossFormats(t *testing.T) {
	t.Parallel()
	d, text := clitest.New(t), strings.Join(voyage, "\n")
	d.Write("a.txt", text)
	d.Write("b.html", onSite(voyage...))
	d.Write("c.docx", asDOCX(t, voyage))
	d.Write("d.pdf", clitest.PDF(voyage...))
	d.Write("e.txt", strings.Replace(text, "white", "grey", 1))
	d.Write("garden.html", onSite("Tulips grow well in the garden, now that the volcano has cooled and the rain has come back."))
	d.Write("invoice1.txt", "Invoice 17 for 250.00 euros. "+strings.Repeat("Please pay within thirty days of receipt. ", 10))
	d.Write("invoice2.txt", "Invoice 18 for 975.50 euros. "+strings.Repeat("Please pay within thirty days of receipt. ", 10))
	d.Write("rule1.txt", "-----")
	d.Write("rule2.txt", "*****")
	d.Do("run", d.Docs)
	finds := func(similarity float64, names string, args ...string) {
		t.Helper()
		want := query.DuplicateGroup{Similarity: similarity, Title: strings.Fields(names)[0]}
		for name := range strings.FieldsSeq(names) {
			want.IDs, want.Size = append(want.IDs, d.ID(name)), want.Size+1
		}
		if got := answered[query.DuplicateGroup](t, d, append([]string{"duplicates"}, args...)...); !reflect.DeepEqual(got, []query.DuplicateGroup{want}) {
			t.Errorf("%q:\n got %+v\nwant %+v", args, got, want)
		}
	}
	finds(0.9783, "a.txt b.html c.docx d.pdf e.txt")
	finds(1, "a.txt b.html c.docx d.pdf", "--threshold", "100%")
	finds(1, "a.txt d.pdf", "white", "--type", "txt,pdf", "--threshold", "0,95")

	table := d.Do("duplicates")
	op.Mentions(t, table.Stdout+table.Stderr, "0.978", "1 group among 8 documents at a threshold of 0.9; keeping one of each would leave 4.", "2 documents without words")
	op.Mentions(t, d.Do("duplicates", "--format", "csv").Stdout, "group,similarity,id\n1,0.9783,"+d.ID("a.txt")+"\n1,0.9783,"+d.ID("b.html"))
	op.Mentions(t, d.Do("duplicates", "--type", "pfd").Stderr, "No copies", "--type pfd", "No document has the type")
	for _, threshold := range []string{"90", "0.2", "NaN", "high"} {
		expectAdvice(t, d, command.WrongUsage, "from 0.5 to 1", "duplicates", "--threshold", threshold)
	}

	d.Remove("b.html")
	d.Write("c.docx", asDOCX(t, voyage[:1]))
	d.Do("run", d.Docs)
	finds(0.9783, "a.txt d.pdf e.txt")
}
