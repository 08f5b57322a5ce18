package cli_test

import (
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func TestEveryCommandAgreesOnALanguageFromAList(t *testing.T) {
	t.Parallel()
	d := clitest.New(t)
	d.Write("neither.txt", "Les Quittungen sont dans le bureau, et nous ne les avons pas vues.")
	d.Write("bees.txt", "The bees are in the hives, and they will not come out of them.")
	d.Do("run", d.Docs, "--language", "DE, en")
	d.Start("Serving on", "serve", "--listen", "127.0.0.1:0")
	d.Do("verify")

	for _, args := range [][]string{{"search", "Quittung"}, {"search", "--language", "de"}, {"search", "Quittung", "--language", "de,en"}} {
		if hits := answered[search.Hit](t, d, args...); len(hits) != 1 || hits[0].ID != d.ID("neither.txt") || hits[0].Language != "de" {
			t.Errorf("%q finds %+v", args, hits)
		}
	}
	for word, language := range map[string]string{"Quittungen": "de", "hives": "en"} {
		if term := answered[query.Term](t, d, "term", word)[0]; term.DF != 1 || term.Language != language {
			t.Errorf("%s is %+v", word, term)
		}
	}
	for language, df := range map[string]int64{"": 1, "de,en": 1, "fr": 1, "en": 0} {
		if keyword := answered[query.ExplainedKeyword](t, d, "keywords", "--text", "Quittungen", "--language", language)[0]; keyword.DF != df {
			t.Errorf("with --language %q, a pasted text gives %+v", language, keyword)
		}
	}
	expectAdvice(t, d, command.WrongUsage, `unknown language "xx"`, "run", d.Docs, "--language", "de,xx")
}

func TestEveryDocumentHasATypeToFilterBy(t *testing.T) {
	t.Parallel()
	d := clitest.New(t)
	d.Write("page.html", "<p>Whales sing.</p>")
	d.Write("note.txt", "Whales sing and dive.")
	d.Write("other.txt", "Ships sail.")
	d.Do("run", d.Docs)
	for _, args := range [][]string{{"search", "whale", "--type", ".HTML"}, {"search", "--type", "html,pdf"}, {"similar", d.ID("note.txt")}} {
		if hits := answered[search.Hit](t, d, args...); len(hits) != 1 || hits[0].ID != d.ID("page.html") || hits[0].Type != "html" {
			t.Errorf("%q finds %+v", args, hits)
		}
	}
	if got := answered[search.Header](t, d, "keywords", d.ID("page.html"))[0].Type; got != "html" {
		t.Errorf("keywords gives the type %q", got)
	}
	op.Mentions(t, d.Do("search", "sail", "--format", "csv").Stdout, ",metadata,type", ",txt")

	tamperWith(t, d, func(c *corpus.Corpus) {
		entry := indexEntry(t, c, search.KindKeywords, d.ID("page.html"))
		entry.Type = ""
		writeToIndex(t, c, search.Op{Version: entry.Version, Keywords: &search.Keywords{Header: entry.Header, N: entry.N, Keywords: entry.Keywords}})
	})
	op.Mentions(t, d.Expect(command.Failed, "verify").Stdout, `its type is ""; the source gives "html"`)
}
