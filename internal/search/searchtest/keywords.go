package searchtest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/termflow/termflow/internal/search"
)

// keywordQueries holds Similar and Term to a brute-force ranking of random vectors.
func keywordQueries(f *fixture) {
	f.start()
	const documents, terms = 120, 40
	random := rand.New(rand.NewPCG(1, 2))
	id := func(i int) string { return fmt.Sprintf("doc-%03d", i) }
	term := func(t int) string { return fmt.Sprint("v1.", t) }
	var vectors [documents][terms]float64
	for version := range int64(2) { // the second round replaces the first
		var ops []search.Op
		for i := range vectors {
			vectors[i] = [terms]float64{}
			var list []search.Keyword
			scale := 1 + 20*random.Float64() // so that a dot product is no cosine
			for _, t := range random.Perm(terms)[:6] {
				vectors[i][t] = scale * random.Float64()
				list = append(list, keyword(term(t), vectors[i][t]))
			}
			slices.SortFunc(list, func(a, b search.Keyword) int { return cmp.Compare(b.Score, a.Score) })
			ops = append(ops, keywords(version, english(id(i)), list...))
		}
		f.write(ops...)
	}
	f.write(deletion(2, search.KindKeywords, id(1)), keywords(0, english("flat"), keyword("everywhere", 0)))
	vectors[1] = [terms]float64{}

	// ranking returns the best ids by a score, and the number that score at all.
	ranking := func(score func(int) float64) (best []string, scores []float64, total int64) {
		var order []int
		for i := range documents {
			if score(i) > 0 {
				order = append(order, i)
			}
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(score(b), score(a)) })
		for _, i := range order[:5] {
			best, scores = append(best, id(i)), append(scores, score(i))
		}
		return best, scores, int64(len(order))
	}
	dot := func(a, b int) (sum float64) {
		for t := range terms {
			sum += vectors[a][t] * vectors[b][t]
		}
		return sum
	}
	for n := 2; n < 14; n++ {
		neighbors, err := f.index.Similar(f.Context(), id(n), 5)
		f.must(err)
		want, cosines, _ := ranking(func(i int) float64 {
			if i == n {
				return 0
			}
			return dot(n, i) / math.Sqrt(dot(n, n)*dot(i, i))
		})
		f.equal("neighbors", len(neighbors), len(want))
		for i, neighbor := range neighbors {
			if neighbor.ID != want[i] || math.Abs(neighbor.Score-cosines[i]) > 1e-12 {
				f.Errorf("neighbor %d of %s: got %s at %v, want %s at %v", i, id(n), neighbor.ID, neighbor.Score, want[i], cosines[i])
			}
		}

		results, err := f.index.Term(f.Context(), term(n), 5)
		f.must(err)
		want, scores, total := ranking(func(i int) float64 { return vectors[i][n] })
		f.equal("documents with the keyword", []int64{results.Total, int64(len(results.Hits))}, []int64{total, 5})
		for i, hit := range results.Hits {
			f.equal("term hit", []any{hit.ID, hit.Score, hit.Keyword}, []any{want[i], scores[i], keyword(term(n), scores[i])})
		}
	}
	f.run("edges", func(f *fixture) { keywordEdges(f, id(1)) })
}

func keywordEdges(f *fixture, deleted string) {
	ctx := f.Context()
	f.write(
		keywords(0, english("a"), keyword("ship", 9), keyword("sail", 2), keyword("rope", 1)),
		keywords(0, english("b"), keyword("sail", 3), keyword("mast", 2), keyword("ship", 1)),
	)
	neighbors, err := f.index.Similar(ctx, "a", 0)
	f.must(err)
	f.equal("neighbors", len(neighbors), 1)
	f.equal("shared terms", neighbors[0].Shared, []search.Keyword{keyword("ship", 1), keyword("sail", 3)})

	neighbors, err = f.index.Similar(ctx, "flat", 0)
	f.must(err)
	f.alike("neighbors of a zero vector", neighbors, []search.Neighbor{})
	for _, id := range []string{deleted, "unknown", ""} {
		_, err = f.index.Similar(ctx, id, 0)
		f.is("Similar to "+id, err, search.ErrNotFound)
	}
	for _, term := range []string{"unknown", "", "*", "a..b "} {
		results, err := f.index.Term(ctx, term, 0)
		f.must(err)
		f.alike("Term "+term, results, search.TermResults{Hits: []search.TermHit{}})
	}
	_, err = f.index.Similar(ctx, "a", search.MaxLimit+1)
	f.refused("Similar", err)
	_, err = f.index.Term(ctx, "ship", -1)
	f.refused("Term", err)
}
