package elastic

import (
	"context"
	"slices"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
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

// textEngine counts terms in the texts.
type textEngine struct{ *engine }

// textCandidates is how many terms the engine nominates from a text field, in which it cannot find the commonest.
const textCandidates = 300

func (e textEngine) TallyTerms(ctx context.Context, unit frequency.Unit, within find.Node, requests []find.TermTally) ([]find.Holders, error) {
	if unit == frequency.Phrases {
		return make([]find.Holders, len(requests)), nil
	}
	return e.tallyTerms(ctx, search.KindDocuments, within, requests, func(request find.TermTally) object {
		if request.Size > 0 {
			// Without a filter the background would count replaced versions too.
			return object{"significant_text": object{
				"field": "terms", "size": textCandidates, "min_doc_count": request.MinDocuments, "background_filter": live(),
			}}
		}
		filters := make([]object, len(request.Only))
		for i, term := range request.Only {
			filters[i] = exact("term", "terms", term)
		}
		return withExamples(object{"filters": object{"filters": filters}}, request, "size")
	})
}

// Vectors analyses the stored texts, one at a time, since a small group's may all be large.
func (e textEngine) Vectors(ctx context.Context, ids []string, visit func(*search.Vector) error) error {
	for _, id := range ids {
		found, err := e.x.fetch(ctx, search.KindDocuments, []string{entryID(id)})
		if d := found[entryID(id)]; err == nil && d != nil {
			err = visit(&search.Vector{Header: d.Header, Terms: slices.Collect(e.x.searcher.Analyzers.Vocabulary(d.Language, d.text()))})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
