package searchtest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

// model is the vectors that an index should hold, by id.
type model map[string]*search.Vector

func (m model) Size() int64 { return int64(len(m)) }

func (m model) df(term string) (df int64) {
	for _, v := range m {
		if slices.ContainsFunc(v.Of(frequency.UnitOf(term)), func(t nlp.Term) bool { return t.Term == term }) {
			df++
		}
	}
	return df
}

func (m model) AppendDFs(dfs []int64, _ frequency.Unit, terms []nlp.Term) []int64 {
	for _, term := range terms {
		dfs = append(dfs, m.df(term.Term))
	}
	return dfs
}

// cosines compares one document with each of the others.
func (m model) cosines(id string) map[string]float64 {
	weights := func(id string) map[string]float64 {
		weights := map[string]float64{}
		for _, t := range m[id].Terms {
			weights[t.Term] = (1 + math.Log(float64(t.Count))) * math.Sqrt(1+math.Log(float64(1+m.Size())/float64(1+m.df(t.Term))))
		}
		return weights
	}
	dot := func(a, b map[string]float64) (sum float64) {
		for term := range a {
			sum += a[term] * b[term]
		}
		return sum
	}
	own, cosines := weights(id), map[string]float64{}
	for other := range m {
		theirs := weights(other)
		cosines[other] = dot(own, theirs) / math.Sqrt(dot(own, own)*dot(theirs, theirs))
	}
	delete(cosines, id)
	return cosines
}

func randomID(i int) string { return fmt.Sprintf("doc-%03d", i) }

// vectorQueries holds Similar and RankByTerm to brute-force rankings of random vectors.
func vectorQueries(f *fixture) {
	f.start()
	random, m := rand.New(rand.NewPCG(1, 2)), model{}
	for version := range int64(2) { // the second round replaces the first
		var ops []search.Op
		for i := range 150 {
			var terms []string
			for range 5 + random.IntN(60) {
				terms = append(terms, fmt.Sprint("v1.", random.IntN(1+random.IntN(40))), fmt.Sprint("two words", random.IntN(30)))
			}
			op := vector(version, english(randomID(i)), terms...)
			m[randomID(i)] = op.Vector
			ops = append(ops, op, keywords(version, english(randomID(i)), keyword("published", float64(i))))
		}
		f.write(ops...)
	}
	f.write(deletion(2, search.KindVectors, randomID(1)))
	delete(m, randomID(1))

	f.run("similar", func(f *fixture) { nearestByCosine(f, m) })
	for _, tf := range []string{"max", "raw", "log"} {
		for _, formula := range []nlp.Formula{{TF: tf}, {TF: tf, IDF: "smooth", Norm: "l2"}} {
			f.run(fmt.Sprint("term by ", formula), func(f *fixture) { bestByFormula(f, m, formula) })
		}
	}
	f.run("edges", vectorEdges)
	f.run("odd terms", oddTerms)
	f.run("large vectors", largeVectors)
}

func bestFive(scores map[string]float64) []string {
	return slices.SortedFunc(maps.Keys(scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), strings.Compare(a, b))
	})[:5]
}

func (f *fixture) similar(id string, limit int) []search.Neighbor {
	f.Helper()
	neighbors, err := f.index.Similar(f.Context(), id, limit)
	f.must(err)
	return neighbors
}

func (f *fixture) byTerm(q search.TermQuery) search.TermResults {
	f.Helper()
	ranking, err := search.RankByTerm(f.Context(), f.index, q)
	f.must(err)
	f.equal("what the ranking leaves out", []bool{ranking.KeywordsOnly, ranking.Partial}, []bool{false, false})
	return ranking.TermResults
}

func (f *fixture) hasPublished(hit search.Hit) {
	f.Helper()
	if len(hit.Keywords) != 1 || randomID(int(hit.Keywords[0].Score)) != hit.ID {
		f.Errorf("%s has the keywords %v, which are not its own", hit.ID, hit.Keywords)
	}
}

func nearestByCosine(f *fixture, m model) {
	for n := 2; n < 10; n++ {
		neighbors, cosines := f.similar(randomID(n), 5), m.cosines(randomID(n))
		f.equal("neighbors", len(neighbors), 5)
		for i, want := range bestFive(cosines)[:len(neighbors)] {
			if got := neighbors[i]; got.ID != want || math.Abs(got.Score-cosines[want]) > 1e-10 {
				f.Errorf("neighbor %d of %s: got %s at %v, want %s at %v", i, randomID(n), got.ID, got.Score, want, cosines[want])
			}
			f.hasPublished(neighbors[i].Hit)
		}
	}
}

func bestByFormula(f *fixture, m model, formula nlp.Formula) {
	scorer, err := formula.Scorer()
	f.must(err)
	for _, term := range []string{"v1.2", "v1.20", "two words7"} {
		exact, scores := map[string]search.Keyword{}, map[string]float64{}
		for id, v := range m {
			for _, k := range scorer.Keywords(v.Of(frequency.UnitOf(term)), m.Size(), m.df, 0) {
				if k.Term == term {
					exact[id], scores[id] = search.Keyword{Term: term, Word: k.Word, Count: int64(k.Count), DF: k.DF, Score: k.Score}, k.Score
				}
			}
		}
		results := f.byTerm(search.TermQuery{Term: term, Formula: formula, Corpus: m, Limit: 5})
		f.equal("documents that hold "+term, []int64{results.Total, int64(len(results.Hits))}, []int64{m.df(term), 5})
		for i, want := range bestFive(scores)[:len(results.Hits)] {
			hit := results.Hits[i]
			f.equal("a hit of "+term, []any{hit.ID, hit.Score, hit.Keyword}, []any{want, scores[want], exact[want]})
			f.hasPublished(hit.Hit)
		}
	}
}

func vectorEdges(f *fixture) {
	ctx := f.Context()
	f.write(
		vector(0, english("a"), "sail", "ship", "ship", "ship", "ship", "rope"),
		vector(0, english("copy"), "rope", "ship", "ship", "ship", "ship", "sail"),
		vector(0, english("b"), "sail", "mast", "ship"),
		vector(0, english("alone"), "island"),
		vector(0, english("empty")),
	)
	neighbors := f.similar("a", 0)
	if len(neighbors) != 2 || neighbors[0].ID != "copy" || neighbors[0].Score != 1 {
		f.Fatalf("the neighbors of a document with a copy: got %s", brief(neighbors))
	}
	f.alike("the keywords of a document that is not scored yet", neighbors[1].Keywords, []search.Keyword{})
	rarity := math.Sqrt(1 + math.Log(float64(1+149+5)/(1+3)))
	f.equal("shared terms", neighbors[1].Shared, []search.Keyword{
		{Term: "ship", Word: "ships", Count: 1, DF: 3, Score: rarity}, {Term: "sail", Word: "sails", Count: 1, DF: 3, Score: rarity},
	})
	for _, id := range []string{"alone", "empty"} {
		f.alike("neighbors of "+id, f.similar(id, 0), []search.Neighbor{})
	}
	for _, id := range []string{randomID(1), "unknown", ""} {
		_, err := f.index.Similar(ctx, id, 0)
		f.is("Similar to "+id, err, search.ErrNotFound)
	}
	for _, term := range []string{"unknown", "", "*", "a..b ", "published"} {
		f.alike("Term "+term, f.byTerm(search.TermQuery{Term: term, Corpus: model{}}), search.TermResults{})
	}
	_, err := f.index.Similar(ctx, "a", search.MaxLimit+1)
	f.refused("Similar", err)
	_, err = search.RankByTerm(ctx, f.index, search.TermQuery{Term: "ship", Limit: -1})
	f.refused("Term", err)

	enough := errors.New("enough")
	f.is("Vectors", f.index.Vectors(ctx, []string{"a", "b"}, func(*search.Vector) error { return enough }), enough)
}

func oddTerms(f *fixture) {
	header := search.Header{ID: "odd", Title: "Odd", Type: "txt", Language: "xx", Time: firstWeek, Metadata: []byte(`{"n": 1.10}`)}
	terms := []string{"node.js", ".", "%2E", "\"\\<b>\t\x01\u2028é鯨🐳", "_id", "term"}
	op := vector(3, header, append(terms, "c++ and .net")...)
	op.Vector.Terms[0].Word, op.Vector.Terms[1].Count = "node.js", math.MaxInt32
	f.write(op)
	f.equal("the entry", f.scan(search.KindVectors)["odd"], search.Entry{Header: header, Version: 3, Vector: op.Vector})
	for _, term := range slices.Concat(op.Vector.Terms, op.Vector.Phrases) {
		hits := f.byTerm(search.TermQuery{Term: term.Term, Corpus: model{}}).Hits
		if len(hits) != 1 {
			f.Fatalf("%q: got %v, want one hit", term.Term, hits)
		}
		f.equal("the hit of "+term.Term, []any{hits[0].Header, hits[0].Keyword.Word, hits[0].Keyword.Count}, []any{header, term.Word, int64(term.Count)})
	}
	frequencies, err := f.index.Frequencies(f.Context(), append(terms, "unknown"))
	f.must(err)
	f.equal("frequencies", frequencies.DFs, []int64{1, 1, 1, 1, 1, 1, 0})
}

// largeVectors has more terms than an engine counts in one request, or takes as rank features.
func largeVectors(f *fixture) {
	terms := make([]string, 70_000)
	for i := range terms {
		terms[i] = fmt.Sprint("t", i)
	}
	twice := slices.Concat(terms, terms)
	whole := vector(1, english("large"), twice...)
	f.write(whole, vector(1, english("twin"), twice...), vector(1, english("half"), terms[:len(terms)/2]...))
	// Half of the terms are in three of the 158 documents, and half in two.
	shared, other := 1+math.Log(159.0/4), 1+math.Log(159.0/3)
	neighbors := f.similar("large", 0)
	if len(neighbors) != 2 || neighbors[0].ID != "twin" || neighbors[0].Score != 1 || math.Abs(neighbors[1].Score-math.Sqrt(shared/(shared+other))) > 1e-9 {
		f.Errorf("the neighbors of a large vocabulary: got %s", brief(neighbors))
	}
	last := f.byTerm(search.TermQuery{Term: terms[len(terms)-1], Corpus: model{}})
	f.equal("the last term", []int64{last.Total, last.Hits[0].Keyword.Count}, []int64{2, 2})
	published := make([]search.Keyword, len(terms))
	for i, term := range terms {
		published[i] = keyword(term, 1)
	}
	f.write(keywords(1, english("large"), published...))
	f.equal("the scanned vector", f.scan(search.KindVectors)["large"].Vector, whole.Vector)
}
