package cli_test

import (
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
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
