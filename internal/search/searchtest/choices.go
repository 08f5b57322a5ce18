package searchtest

import (
	"strings"

	"github.com/termflow/termflow/internal/search"
)

func choices(f *fixture) {
	f.start()
	report := search.Header{ID: "report", Type: "pdf", Language: "en"}
	for _, header := range []search.Header{
		report,
		{ID: "bericht", Type: "pdf", Language: "de"},
		{ID: "lettre", Type: "docx", Language: "fr"},
		{ID: "old letter", Type: "doc", Language: "en"},
		{ID: "untyped", Language: "en"},
	} {
		f.write(document(1, header, "budget"), keywords(1, header, keyword("budget", 1)), vector(1, header, "budget"))
	}
	for _, q := range []search.Query{{}, text("budget"), {Selection: search.Selection{Text: `"budget"`, Keywords: []string{"budget"}}}} {
		finds := func(types, languages string, want ...string) {
			f.Helper()
			q.Type, q.Language = types, languages
			f.finds(q, want...)
		}
		finds("pdf", "", "report", "bericht")
		finds(" .PDF ", "", "report", "bericht")
		finds("doc", "", "old letter")
		finds("doc, .docx,doc", "", "old letter", "lettre")
		finds("pdf", "DE", "bericht")
		finds("", "de,fr,ja,ko", "bericht", "lettre")
		finds("xlsx", "")
		finds(strings.Repeat("x", search.MaxTermBytes+1), "")
	}

	for _, text := range []string{"", "budget"} {
		for _, hit := range f.search(search.Query{Selection: search.Selection{Text: text, Type: "pdf", Language: "en"}}).Hits {
			f.equal("a hit", hit.Header, report)
		}
	}
	detail, err := f.index.Get(f.Context(), "report")
	f.must(err)
	f.equal("Get", detail.Header, report)
	neighbors, err := f.index.Similar(f.Context(), "untyped", 1)
	f.must(err)
	f.equal("a neighbor's type", neighbors[0].Type, "pdf")
	for _, kind := range search.Kinds() {
		f.equal("an entry of "+string(kind), f.scan(kind)["report"].Header, report)
	}
}
