package nlp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/pkg/nlp"
)

func TestFormulas(t *testing.T) {
	terms := []nlp.Term{{Term: "foo", Count: 3}, {Term: "bar", Count: 2}, {Term: "quux", Count: 1}}
	df := func(term string) int64 { return map[string]int64{"foo": 2, "bar": 2, "quux": 1}[term] }
	for formula, want := range map[nlp.Formula]string{
		{}:                                     "foo 0.405 quux 0.366 bar 0.270 ",
		{TF: "raw"}:                            "foo 1.216 quux 1.099 bar 0.811 ",
		{TF: "log"}:                            "quux 1.099 foo 0.851 bar 0.687 ",
		{TF: "raw", IDF: "smooth"}:             "foo 3.863 bar 2.575 quux 1.693 ",
		{TF: "raw", IDF: "smooth", Norm: "l2"}: "foo 0.782 bar 0.521 quux 0.343 ",
	} {
		scorer, err := formula.Scorer()
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for _, keyword := range scorer.Keywords(terms, 3, df, 0) {
			fmt.Fprintf(&got, "%s %.3f ", keyword.Term, keyword.Score)
		}
		if got.String() != want {
			t.Errorf("%+v: got %s, want %s", formula, got.String(), want)
		}
	}
}

func TestBadFormulaNamesTheChoices(t *testing.T) {
	const want = `unknown idf "bm25": use one of plain, smooth`
	if _, err := (nlp.Formula{IDF: "bm25"}).Scorer(); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestScoresStayFinite(t *testing.T) {
	scorer, _ := nlp.Formula{Norm: "l2"}.Scorer()
	for _, c := range [][2]int64{{0, 0}, {1, 1}, {1, 5}} {
		keywords := scorer.Keywords([]nlp.Term{{Term: "a", Count: 1}}, c[0], func(string) int64 { return c[1] }, 1)
		if keywords[0].Score != 0 || math.Signbit(keywords[0].Score) {
			t.Errorf("n = %d, df = %d: score %v, want 0", c[0], c[1], keywords[0].Score)
		}
	}
	if keywords := scorer.Keywords(nil, 1, nil, 10); len(keywords) != 0 {
		t.Errorf("an empty document has keywords %v", keywords)
	}
}

func TestTiesGoToCountThenTerm(t *testing.T) {
	terms := []nlp.Term{{Term: "b", Count: 1}, {Term: "a", Count: 1}, {Term: "c", Count: 2}}
	got := nlp.Scorer{}.Keywords(terms, 1, func(string) int64 { return 1 }, 0)
	if got[0].Term+got[1].Term+got[2].Term != "cab" {
		t.Errorf("got %v", got)
	}
}

func TestTopKIsThePrefixOfAll(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	df := func(term string) int64 { return int64(term[len(term)-1]-'0') + 1 }
	for range 500 {
		terms := make([]nlp.Term, random.IntN(100))
		for i, name := range random.Perm(len(terms)) {
			terms[i] = nlp.Term{Term: fmt.Sprint(name), Count: 1 + random.IntN(6)}
		}
		scorer, _ := nlp.Formula{Norm: []string{"none", "l2"}[random.IntN(2)]}.Scorer()
		k := 1 + random.IntN(20)
		all := scorer.Keywords(terms, 10, df, 0)
		if top := scorer.Keywords(terms, 10, df, k); !slices.Equal(top, all[:min(k, len(all))]) || !slices.IsSortedFunc(all, nlp.Keyword.Compare) {
			t.Fatalf("top %d: %v\nall: %v", k, top, all)
		}
	}
}

func TestDistinctPhrases(t *testing.T) {
	var ranked []nlp.Keyword
	for _, term := range []string{"page cach", "page cach size", "cach page", "cach size", "page tabl", "dirti page"} {
		ranked = append(ranked, nlp.Keyword{Term: term})
	}
	want := []nlp.Keyword{ranked[0], ranked[3], ranked[4], ranked[5]}
	for k, want := range map[int][]nlp.Keyword{0: want, 3: want[:3], 9: want} {
		if got := nlp.DistinctPhrases(ranked, k); !slices.Equal(got, want) {
			t.Errorf("k = %d: got %v, want %v", k, got, want)
		}
	}
}
