package elastic

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// Get implements search.Reader.
func (x *Index) Get(ctx context.Context, id string) (search.Detail, error) {
	r, err := x.searchIn(ctx, object{
		"query":   object{"ids": object{"values": []string{entryID(id)}}},
		"_source": sourceFields("size", "n", "keywords", "phrases"),
		// With nothing to mark, the highlighter returns the start of the text,
		// so the rest stays on the server.
		"highlight": object{"fields": object{"text.*": object{}}, "no_match_size": 2 * search.ExcerptBytes},
	}, search.KindDocuments, search.KindKeywords)
	if err != nil {
		return search.Detail{}, err
	}
	detail := search.Detail{Keywords: []search.Keyword{}}
	for _, h := range r.Hits.Hits {
		if entry := h.Source.decoded(); x.isDocuments(h.Index) {
			detail.Header, detail.Size = entry.Header, h.Source.Size
			detail.Excerpt = fulltext.Opening(strings.Join(h.Highlight[partText+"."+textField(h.Source.Language)], ""), search.ExcerptBytes)
		} else {
			detail.N, detail.Keywords, detail.Phrases = entry.N, orEmpty(entry.Keywords), entry.Phrases
		}
	}
	if detail.ID == "" {
		return search.Detail{}, fmt.Errorf("%q: %w", id, search.ErrNotFound)
	}
	return detail, nil
}

func (x *Index) isDocuments(index string) bool {
	return strings.HasPrefix(index, x.alias(search.KindDocuments))
}

// timeOf reads the value of a min or max, which is null if no document has a time.
func timeOf(milliseconds *float64) time.Time {
	if milliseconds == nil {
		return time.Time{}
	}
	return time.UnixMilli(int64(*milliseconds)).UTC()
}

// Counts implements search.Reader.
func (x *Index) Counts(ctx context.Context) (search.Counts, error) {
	r, err := x.searchIn(ctx, object{"size": 0, "aggs": object{"indices": object{
		"terms": object{"field": "_index"},
		"aggs": object{
			"languages": object{"terms": object{"field": "language", "size": 1000}},
			"earliest":  object{"min": object{"field": "time"}},
			"latest":    object{"max": object{"field": "time"}},
		},
	}}}, search.KindDocuments, search.KindKeywords)
	if err != nil {
		return search.Counts{}, err
	}
	counts := search.Counts{Languages: map[string]int64{}}
	for _, index := range r.Aggregations.Indices.Buckets {
		if !x.isDocuments(index.Key) {
			counts.Keywords = index.Count
			continue
		}
		counts.Documents, counts.Earliest, counts.Latest = index.Count, timeOf(index.Earliest.Value), timeOf(index.Latest.Value)
		for _, language := range index.Languages.Buckets {
			counts.Languages[language.Key] = language.Count
		}
	}
	return counts, nil
}
