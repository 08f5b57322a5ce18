package elastic

import (
	"context"
	"slices"

	"github.com/termflow/termflow/internal/search"
)

// An epoch of format 1 has no vectors index. Until an upgrade replaces it, it answers
// as its release did: it ranks by published keywords, and finds trends in the texts.

// noVectorsIfEarlier tells an epoch that never had vectors from one that has lost them.
// A reader need not have the right to see a mapping, but only later entries have a type.
func (x *Index) noVectorsIfEarlier(ctx context.Context, missing error) error {
	r, err := x.searchIn(ctx, object{"size": 0, "query": object{"exists": object{"field": "type"}}, "track_total_hits": 1}, search.KindKeywords)
	switch {
	case err != nil:
		return err
	case r.Hits.Total.Value > 0:
		return missing
	default:
		return search.ErrNoVectors
	}
}

func nominatingByKeywords(q search.Nomination) object {
	terms := make([]string, len(q.Terms))
	for i, term := range q.Terms {
		terms[i] = term.Term
	}
	// The filter finds the entries in which a term scores zero, too.
	return object{"bool": object{"filter": object{"terms": object{"keywords.term": terms}}, "should": products("scores", q.Terms)}}
}

func (x *Index) textTerms() termSource {
	return termSource{
		field: "terms", significant: "significant_text", vectors: x.textVectors,
		search: func(ctx context.Context, body object) (*reply, error) {
			return x.searchIn(ctx, body, search.KindDocuments)
		},
	}
}

// textVectors analyses the stored texts.
func (x *Index) textVectors(ctx context.Context, ids []string, visit func(*search.Vector) error) error {
	documents, err := x.fetch(ctx, search.KindDocuments, entryIDs(ids))
	for _, d := range documents {
		if err := visit(&search.Vector{Header: d.Header, Terms: slices.Collect(x.searcher.Analyzers.Vocabulary(d.Language, d.text()))}); err != nil {
			return err
		}
	}
	return err
}
