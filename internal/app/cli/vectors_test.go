package cli_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/search"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

// marketFixture loads dated stories that publish one keyword each.
func marketFixture(t *testing.T, flags ...string) *clitest.Fixture {
	t.Helper()
	d := clitest.New(t)
	d.Write("news.csv", `id,date,text
a,2024-01-01,"Cocoa, cocoa, cocoa, cocoa. Prices, prices, prices. The US dollar fell."
b,2024-01-02,"Cocoa, cocoa, cocoa, cocoa. Prices, prices, prices. The US dollar fell."
c,2024-01-03,"Prices. A dollar, and a dollar."
d,2024-03-01,"Wheat, wheat. Harvests, by Newswire."
e,2024-03-02,"Barley, barley. Harvests, by Newswire."
`)
	loadMarket(d, append(flags, "--top", "1")...)
	return d
}

func loadMarket(d *clitest.Fixture, flags ...string) {
	d.Do(slices.Concat([]string{"run", d.Docs, "--text-field", "text", "--id-field", "id", "--time-field", "date", "--language", "en"}, flags)...)
}

func TestTermListsUnpublishedScoresExactly(t *testing.T) {
	t.Parallel()
	for _, formula := range [][]string{nil, {"--tf", "log", "--idf", "smooth", "--norm", "l2"}} {
		d := marketFixture(t, append(formula, "--phrases")...)
		d.Start("Serving on", "serve", "--listen", "127.0.0.1:0")
		for word, want := range map[string]int{"Prices": 3, "us dollar": 2, "US DOLLAR": 2, "the US dollar": 2} {
			term := answered[query.Term](t, d, "term", word)[0]
			if len(term.Hits) != want || term.Total != int64(want) || term.DF != int64(want) {
				t.Fatalf("%s should be in %d documents: %+v", word, want, term)
			}
			for _, hit := range term.Hits {
				exact := answered[query.ExplainedKeyword](t, d, "keywords", hit.ID, "--top", "0")
				same := func(k query.ExplainedKeyword) bool { return k.Term == term.Term && k.Score == hit.Score }
				if !slices.ContainsFunc(exact, same) {
					t.Errorf("%v: %s scores %v in %s, whose keywords are %+v", formula, word, hit.Score, hit.ID, exact)
				}
			}
		}
	}
}

func TestSimilarDoesNotDependOnTop(t *testing.T) {
	t.Parallel()
	d := marketFixture(t)
	neighbors := func() []search.Neighbor {
		found := answered[search.Neighbor](t, d, "similar", d.ID("news.csv#row=a"))
		for i := range found {
			found[i].Keywords = nil
		}
		return found
	}
	before := neighbors()
	if len(before) != 2 || before[0].ID != d.ID("news.csv#row=b") || before[0].Score != 1 || len(before[1].Shared) != 2 {
		t.Fatalf("want the copy, and then the story that shares two unpublished words: %+v", before)
	}
	loadMarket(d, "--top", "20")
	if after := neighbors(); !reflect.DeepEqual(before, after) {
		t.Errorf("with one keyword: %+v\nwith all: %+v", before, after)
	}
}

func TestTrendsObeyTheAnalysis(t *testing.T) {
	t.Parallel()
	stopWords := filepath.Join(t.TempDir(), "stop.txt")
	op.Must(t, os.WriteFile(stopWords, []byte("newswire\n"), 0o600))
	for want, flags := range map[string][]string{"harvest": {"--stop-words", stopWords}, "by harvests newswire": {"--analyzer", "plain"}} {
		var got []string
		for _, trend := range answered[standout.Term](t, marketFixture(t, flags...), "trending") {
			got = append(got, trend.Term)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, want %q", flags, got, want)
		}
	}
}
