package nlp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/pkg/nlp"
)

func TestPhraseCandidates(t *testing.T) {
	for _, c := range []struct{ language, text, want string }{
		{"en", "the red fox den", "red | red fox | red fox den | fox | fox den | den"},
		{"en", "a red fox\r\n   den", "red | red fox | red fox den | fox | fox den | den"},
		{"en", "red fox\n\nden", "red | red fox | fox | den"},
		{"en", "fox\r\rden\tcat    dog 42 owl, hen", "fox | den | cat | dog | owl | hen"},
		{"en", "it said the Bank of\nEngland", "Bank of England"},
		{"en", "the Comptroller of the Currency is a friend of the family", "Comptroller of the Currency | friend | family"},
		{"en", "a peer-to-peer network and k-means", "peer-to-peer | peer-to-peer network | network | k-means"},
		{"en", "it seems that Comissaria Smith said so", "Comissaria Smith"},
		{"en", "we model prices, to review the plan that was delayed on March 12", "prices | plan"},
		{"en", "in Parkinson's disease", "Parkinson | Parkinson's disease | disease"},
		{"en", "the co-design of it", "co-design"},
		{"en", "the U.S. dollar", "U.S. | U.S. dollar | dollar"},
		{"en", "a C++ compiler for the .NET runtime", "C++ | C++ compiler | compiler | .NET | .NET runtime | runtime"},
		{"en", "the WHO staff and IL-6-induced fever", "WHO | WHO staff | staff | IL-6-induced | IL-6-induced fever | fever"},
		{"en", "Web Crawling\nSpiders are here", "Web Crawling | Spiders"},
		{"en", "a price of 12 cts prior\n    Record date, or two million barrels", "price | prior | Record | Record date | date | barrels"},
		{"ko", "기준금리를 올렸다. 기준금리가 높다", "기준금리 | 기준금리가"},
		{"fr", "il dégrade l'Italie, les membres d'équipage", "dégrade | Italie | membres | membres d'équipage | équipage"},
		{"fr", "la crise de la dette", "crise | crise de la dette | dette"},
		{"de", "die Regierung plant strengere Regeln", "Regierung | strengere Regeln | Regeln"},
		{"ru", "он начал собирать исходный код", "начал | исходный код | код"},
		{"ja", "パッケージ管理の設定", "パッケージ管理 | 設定"},
		{"zh", "内核文档很长。请读内核文档吧", "内核文档"},
	} {
		var got []string
		for _, candidate := range newAnalyzer(t, nlp.Options{Phrases: true}).PhraseCandidates([]byte(c.text), c.language) {
			got = append(got, candidate.Word)
		}
		if got := strings.Join(got, " | "); got != c.want {
			t.Errorf("%q:\ngot  %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestPhraseIsShownAsRunningTextHasIt(t *testing.T) {
	for text, want := range map[string]string{
		"THE PAGE CACHE\n\nThe Page Cache\n\nPage cache is good. We like the page cache.":              "page cache*4",
		"THE PAGE CACHE\n\nThe Page Cache\n\nPage cache is good.":                                      "Page cache*3",
		"THE PAGE CACHE\n\nThe Page Cache":                                                             "Page Cache*2",
		"see the Page Caches, the page\n  cache, the page cache and the page-cache, or the page cache": "page cache*5",
		"see the page ca\u00adche":                                                                     "page cache*1",
	} {
		phrase := findPhrase(newAnalyzer(t, nlp.Options{Phrases: true}).Analyze([]byte(text), "en"), "page cach")
		if got := fmt.Sprintf("%s*%d", phrase.Word, phrase.Count); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func findPhrase(vector nlp.Vector, term string) nlp.Term {
	if i := slices.IndexFunc(vector.Phrases, func(p nlp.Term) bool { return p.Term == term }); i >= 0 {
		return vector.Phrases[i]
	}
	return nlp.Term{}
}

const story = `BANK OF ENGLAND RAISES INTEREST RATES

The Bank of England raised interest rates on Tuesday, and said that more rises may be needed to slow inflation.
It seems odd to some dealers, who had expected no change in interest rates before the summer. The stock market
fell on the news. The Bank of England said that the price of crude oil was the main cause of inflation.`

// With one document the plain idf is 0 for every term, and only the weights can rank.
func TestPhrasesOfOneDocumentUnderEveryAnalyzer(t *testing.T) {
	for _, options := range []nlp.Options{{}, {Language: "none"}, {Analyzer: "plain"}, {Analyzer: "plain", Language: "none"}, {KeepNumbers: true}} {
		without := slices.Clone(newAnalyzer(t, options).Analyze([]byte(story), "").Terms)
		options.Phrases = true
		vector := newAnalyzer(t, options).Analyze([]byte(story), "")
		if !slices.Equal(vector.Terms, without) {
			t.Errorf("%+v: phrases changed the terms from %v to %v", options, without, vector.Terms)
		}
		var best []string
		for _, phrase := range nlp.DistinctPhrases(nlp.Scorer{}.Keywords(vector.Phrases, 1, func(string) int64 { return 1 }, 0), 5) {
			best = append(best, phrase.Word)
			if phrase.Score != phrase.Weight || phrase.Weight <= 0 || phrase.Weight > 1 {
				t.Errorf("%+v: %+v should score its weight", options, phrase)
			}
		}
		if !slices.Contains(best, "Bank of England") || !slices.Contains(best, "interest rates") {
			t.Errorf("%+v: the best phrases are %q", options, best)
		}
		for _, term := range []string{"bank of england", "stock market", "crude oil"} {
			if findPhrase(vector, term).Count == 0 {
				t.Errorf("%+v: %q is not among %v", options, term, vector.Phrases)
			}
		}
	}
}

func TestOwnStopWordsAreInNoPhrase(t *testing.T) {
	analyzer := newAnalyzer(t, nlp.Options{Phrases: true, StopWords: []string{"whale"}})
	if got := describe(analyzer.Analyze([]byte("the whale-ship, a whale oil"), "en").Phrases); got != "ship | oil" {
		t.Errorf("got %s", got)
	}
}

func TestLongTextKeepsFewPhrasesAndCountsThemToItsEnd(t *testing.T) {
	var text []byte
	const sentences = 100_000 // which have more candidates than are counted
	for i := range sentences {
		text = fmt.Appendf(text, "The white whale and the x%d y%d z%d. ", i/2, i/3, i/5)
	}
	vector := newAnalyzer(t, nlp.Options{Phrases: true}).Analyze(text, "en")
	if got := findPhrase(vector, "white whale").Count; got != sentences || len(vector.Phrases) > 800 {
		t.Errorf("%d phrases, and %d white whales", len(vector.Phrases), got)
	}
}

func TestDistinctPhrasesWithWeights(t *testing.T) {
	var ranked []nlp.Keyword
	for _, p := range []struct {
		term  string
		count int
	}{{"bank of england", 3}, {"bank of japan", 2}, {"england bank", 1}, {"england", 3}, {"bank", 6}, {"japan", 2}, {"yen", 1}} {
		ranked = append(ranked, nlp.Keyword{Term: p.term, Count: p.count, Weight: 0.5})
	}
	if got, want := nlp.DistinctPhrases(ranked, 0), []nlp.Keyword{ranked[0], ranked[1], ranked[4], ranked[6]}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
