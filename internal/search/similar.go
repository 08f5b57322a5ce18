package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ranking/cosine"
	"github.com/termflow/termflow/pkg/nlp"
)

// A cosine changes with every df, so no index can hold it. The index nominates
// by counts alone, and the nominees are ranked by their true cosines.
const (
	leadTerms   = 100 // of a document, by which others are nominated
	minNominees = 100
	// batchTerms is how many terms of nominees wait together for their dfs.
	batchTerms = 100_000
	// maxKnownTerms is how many dfs are kept from one batch for the next.
	maxKnownTerms = 2 * MaxVectorTerms
)

// Similar ranks other documents by the cosine between their whole TF-IDF vectors and this
// document's. It gives ErrNotFound for a document without a vector. A limit of 0 means DefaultLimit.
func Similar(ctx context.Context, index VectorReader, id string, limit int) ([]Neighbor, error) {
	limit, err := NormalizeLimit(limit)
	if err != nil {
		return nil, err
	}
	neighbors, err := nearest(ctx, index, &weigher{index: index, dfs: map[string]int64{}}, id, limit)
	if errors.Is(err, ErrNoVectors) {
		return nearest(ctx, index, publishedWeights{index}, id, limit)
	}
	return neighbors, err
}

// weights is a source of weighted vectors.
type weights interface {
	// each visits the vector of each of the ids that has one.
	each(ctx context.Context, ids []string, visit func(Header, cosine.Vector)) error
	// leads returns the terms of a visited vector by which to nominate others.
	leads(v cosine.Vector) []nlp.Keyword
}

func nearest(ctx context.Context, index VectorReader, w weights, id string, limit int) ([]Neighbor, error) {
	var own cosine.Vector
	if err := w.each(ctx, []string{id}, func(_ Header, v cosine.Vector) { own = v }); err != nil {
		return nil, err
	}
	if own == nil {
		return nil, fmt.Errorf("%q: %w", id, ErrNotFound)
	}
	others, err := nominateLike(ctx, index, w.leads(own), max(minNominees, 2*limit))
	if err != nil {
		return nil, err
	}
	others = slices.DeleteFunc(others, func(other string) bool { return other == id })

	reference, neighbors := own.Reference(), []Neighbor{}
	err = w.each(ctx, others, func(header Header, v cosine.Vector) {
		if score, shared := reference.Compare(v); score > 0 {
			neighbors = append(neighbors, Neighbor{Hit: Hit{Header: header, Score: score}, Shared: firstKeywords(shared)})
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(neighbors, func(a, b Neighbor) int { return compareHits(&a.Hit, &b.Hit) })
	neighbors = neighbors[:min(limit, len(neighbors))]
	return neighbors, addKeywords(ctx, index, neighbors, func(n *Neighbor) *Hit { return &n.Hit })
}

func nominateLike(ctx context.Context, index VectorReader, leads []nlp.Keyword, limit int) ([]string, error) {
	if len(leads) == 0 {
		return nil, nil
	}
	q := Nomination{Divisor: ByLength, Limit: limit}
	for _, lead := range leads {
		q.Terms = append(q.Terms, WeightedTerm{Term: lead.Term, Weight: lead.Score})
	}
	nominees, err := index.Nominate(ctx, q)
	return nominees.IDs, err
}

func firstKeywords(terms []nlp.Keyword) []Keyword {
	keywords := make([]Keyword, min(HitKeywords, len(terms)))
	for i := range keywords {
		keywords[i] = newKeyword(terms[i])
	}
	return keywords
}

// weigher weighs vectors by the index's frequencies, and asks for few of those twice.
type weigher struct {
	index VectorReader
	n     int64
	dfs   map[string]int64
}

func (w *weigher) leads(v cosine.Vector) []nlp.Keyword { return v.Leads(w.n, leadTerms) }

func (w *weigher) each(ctx context.Context, ids []string, visit func(Header, cosine.Vector)) error {
	var batch []*Vector
	waiting := 0
	flush := func() error {
		if err := w.learn(ctx, batch); err != nil {
			return err
		}
		for _, v := range batch {
			visit(v.Header, w.weigh(v.Terms))
		}
		batch, waiting = nil, 0
		return nil
	}
	err := w.index.Vectors(ctx, ids, func(v *Vector) error {
		v.Phrases = nil // which would outweigh the terms in memory
		batch, waiting = append(batch, v), waiting+len(v.Terms)
		if waiting < batchTerms {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// learn looks up the dfs that the batch needs.
func (w *weigher) learn(ctx context.Context, batch []*Vector) error {
	if len(w.dfs) > maxKnownTerms {
		clear(w.dfs)
	}
	var unknown []string
	for _, v := range batch {
		for _, t := range v.Terms {
			if _, known := w.dfs[t.Term]; !known {
				term := strings.Clone(t.Term) // or it would pin its whole vector
				w.dfs[term], unknown = 0, append(unknown, term)
			}
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	frequencies, err := w.index.Frequencies(ctx, unknown)
	if err != nil {
		return err
	}
	if w.n == 0 { // one N for all, though the corpus may be growing
		w.n = frequencies.N
	}
	for i, term := range unknown {
		w.dfs[term] = frequencies.DFs[i]
	}
	return nil
}

func (w *weigher) weigh(terms []nlp.Term) cosine.Vector {
	dfs := make([]int64, len(terms))
	for i, term := range terms {
		dfs[i] = w.dfs[term.Term]
	}
	return cosine.Weigh(terms, dfs, w.n)
}

// publishedWeights takes the published keywords for vectors, in an epoch that has none.
type publishedWeights struct{ index VectorReader }

func (publishedWeights) leads(v cosine.Vector) []nlp.Keyword {
	best := slices.Clone(v[:min(leadTerms, len(v))])
	return slices.DeleteFunc(best, func(k nlp.Keyword) bool { return k.Score <= 0 })
}

func (p publishedWeights) each(ctx context.Context, ids []string, visit func(Header, cosine.Vector)) error {
	published, err := p.index.Published(ctx, ids)
	for _, entry := range published {
		v := make(cosine.Vector, len(entry.Keywords))
		for i, k := range entry.Keywords {
			v[i] = nlp.Keyword{Term: k.Term, Word: k.Word, Count: int(k.Count), DF: k.DF, Score: k.Score}
		}
		visit(entry.Header, v)
	}
	return err
}
