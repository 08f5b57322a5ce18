package elastic

import (
	"context"
	"slices"
	"strconv"

	"github.com/termflow/termflow/internal/platform/parallel"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

const (
	// Each document of a request is tried against each of its filters, of which it has pageTallies at most.
	pageTallies = 25
	// A request takes one of the engine's threads for each shard.
	pagesAtOnce = 2
)

// piece is a tally, or a part of one that names too many terms for one reply.
type piece struct {
	find.TermTally
	request int // its place among them
	answer  find.Holders
}

func (p *piece) buckets() int { return 1 + p.Size + len(p.Only) }

func piecesOf(requests []find.TermTally) (pieces []*piece) {
	for i, request := range requests {
		if len(request.Only) == 0 {
			pieces = append(pieces, &piece{TermTally: request, request: i})
		}
		for only := range slices.Chunk(request.Only, pageBuckets) {
			request.Only = only
			pieces = append(pieces, &piece{TermTally: request, request: i})
		}
	}
	return pieces
}

func pagesOf(pieces []*piece) (pages [][]*piece) {
	for len(pieces) > 0 {
		n, buckets := 1, pieces[0].buckets()
		for ; n < min(len(pieces), pageTallies) && buckets+pieces[n].buckets() <= pageBuckets; n++ {
			buckets += pieces[n].buckets()
		}
		pages, pieces = append(pages, pieces[:n]), pieces[n:]
	}
	return pages
}

// tallyTerms sends the requests in pages. termsOf gives the aggregation that counts a request's terms.
func (e *engine) tallyTerms(ctx context.Context, index search.Kind, within find.Node, requests []find.TermTally, termsOf func(find.TermTally) object) ([]find.Holders, error) {
	pieces := piecesOf(requests)
	pages := pagesOf(pieces)
	err := parallel.Each(ctx, len(pages), pagesAtOnce, func(ctx context.Context, i int) error {
		return e.tallyPage(ctx, index, within, pages[i], termsOf)
	})
	answers := make([]find.Holders, len(requests))
	for _, p := range pieces {
		answers[p.request].Add(p.answer)
	}
	return answers, err
}

func (e *engine) tallyPage(ctx context.Context, index search.Kind, within find.Node, page []*piece, termsOf func(find.TermTally) object) error {
	aggs, asked := object{}, find.Any{}
	for i, p := range page {
		filter, err := e.translate(ctx, index, p.Node)
		if err != nil {
			return err
		}
		agg := object{"filter": filter}
		if len(page) == 1 { // the query has it, and it may be a long list of ids
			agg["filter"] = object{"match_all": object{}}
		}
		if p.buckets() > 1 {
			agg["aggs"] = object{"terms": termsOf(p.TermTally)}
		} else if p.Members > 0 {
			agg["aggs"] = object{"members": object{"top_hits": onlyIDs(object{"size": p.Members})}}
		}
		aggs[strconv.Itoa(i)], asked = agg, append(asked, p.Node)
	}
	r, err := ask[map[string]struct {
		Count   int64 `json:"doc_count"`
		Terms   terms
		Members struct{ Hits hits }
	}](ctx, e, find.Set{Index: index, Node: find.All{within, asked}}, aggregating(aggs))
	if err != nil {
		return err
	}
	for i, p := range page {
		counted := r.Aggregations[strconv.Itoa(i)]
		p.answer = counted.Terms.holders(counted.Count, p.Only)
		p.answer.Examples = append(p.answer.Examples, counted.Members.Hits.ids()...)
	}
	return nil
}

// holders takes buckets without keys for those of the terms that were named, in their order.
func (t terms) holders(documents int64, named []string) find.Holders {
	held := find.Holders{Documents: documents, Terms: make(map[string]int64, len(t.Buckets))}
	for i, b := range t.Buckets {
		if b.Key == "" && i < len(named) {
			b.Key = named[i]
		}
		if b.Count > 0 {
			held.Terms[b.Key] = b.Count
			held.Examples = append(held.Examples, b.First.Hits.ids()...)
		}
	}
	return held
}
