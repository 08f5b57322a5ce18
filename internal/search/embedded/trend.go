package embedded

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// visitTimes visits the live documents that have a time, in order of number.
func (v *view) visitTimes(each func(m match, milliseconds int64)) {
	v.values(fieldTime, v.postings(fieldLive, liveTerm), func(m match, value []byte) {
		if milliseconds, err := strconv.ParseInt(string(value), 10, 64); v.check(err) {
			each(m, milliseconds)
		}
	})
}

// visitWindow visits a window's documents, each with its milliseconds from the start.
func (v *view) visitWindow(w search.Window, each func(m match, offset int64)) {
	from, to := w.From.UnixMilli(), w.To.UnixMilli()
	v.visitTimes(func(m match, at int64) {
		if at >= from && at < to {
			each(m, at-from)
		}
	})
}

// visitTrendable visits the documents in which the term can trend.
func (v *view) visitTrendable(term string, each func(number uint64)) {
	v.visit(fieldText, term, true, func(posting *bleve.TermFieldDoc, _ uint64) {
		if _, content := frequencyCount(posting.Freq); content {
			each(posting.ID.Value())
		}
	})
}

// Trending implements search.Reader.
func (x *Index) Trending(ctx context.Context, q search.TrendQuery) (search.Trends, error) {
	q, err := q.Normalize()
	if err != nil {
		return search.Trends{}, err
	}
	lease, err := x.trending.Acquire(ctx, 1)
	if err != nil {
		return search.Trends{}, err
	}
	defer lease.Release()
	return read(ctx, x, func(documents, _ *view) (search.Trends, error) {
		var window []match
		documents.visitWindow(q.Window, func(m match, _ int64) { window = append(window, m) })
		trends := search.Trends{Documents: int64(len(window)), Corpus: documents.count(fieldLive, liveTerm), Terms: []search.Trend{}}
		if trends.Documents == trends.Corpus {
			return trends, nil
		}
		stats := documents.windowStats(window)
		rankTrends(documents, &trends, stats, q.Limit)
		for id, group := range fulltext.GroupTrends(trends.Terms, func(term string) string { return stats[term].shortestID }) {
			d, _ := documents.live(id)
			x.analyzers.SetWords(group, d.Language, d.text)
		}
		return trends, nil
	})
}

// termStats is how a window uses a term. Its word comes from the shortest document.
type termStats struct {
	documents    int64
	shortestID   string
	shortestSize int
}

func (v *view) windowStats(window []match) map[string]*termStats {
	stats := map[string]*termStats{}
	for _, id := range v.ids(window) {
		d, _ := v.live(id)
		d.layout.terms(func(term []byte, content bool) {
			if !content {
				return
			}
			u := stats[string(term)]
			if u == nil {
				u = new(termStats)
				stats[string(term)] = u
			}
			u.documents++
			if u.documents == 1 || len(d.text) < u.shortestSize || len(d.text) == u.shortestSize && id < u.shortestID {
				u.shortestID, u.shortestSize = id, len(d.text)
			}
		})
	}
	return stats
}

// rankTrends counts the window's terms in the corpus, commonest first, until
// none of the rest could make the list even if it occurred nowhere else.
func rankTrends(documents *view, trends *search.Trends, stats map[string]*termStats, limit int) {
	var candidates []search.Trend
	for term, u := range stats {
		if u.documents >= trends.MinDocuments() {
			candidates = append(candidates, search.Trend{Term: term, Documents: u.documents})
		}
	}
	slices.SortFunc(candidates, func(a, b search.Trend) int { return cmp.Compare(b.Documents, a.Documents) })
	for chunk := range slices.Chunk(candidates, 256) {
		atBest := trends.Score(chunk[0].Documents, chunk[0].Documents)
		if len(trends.Terms) == limit && atBest < trends.Terms[limit-1].Score {
			return
		}
		for i := range chunk {
			documents.visitTrendable(chunk[i].Term, func(uint64) { chunk[i].Corpus++ })
		}
		trends.Terms = append(trends.Terms, chunk...)
		trends.Rank(limit)
	}
}

// Series implements search.Reader.
func (x *Index) Series(ctx context.Context, q search.SeriesQuery) ([]search.Bucket, error) {
	buckets, err := q.Buckets()
	if err != nil {
		return nil, err
	}
	return read(ctx, x, func(documents, _ *view) ([]search.Bucket, error) {
		bucketOf := map[uint64]*search.Bucket{}
		documents.visitWindow(q.Window, func(m match, offset int64) {
			bucketOf[m.number] = &buckets[offset/q.Step.Milliseconds()]
			bucketOf[m.number].Documents++
		})
		for i, term := range q.Terms {
			documents.visitTrendable(term, func(number uint64) {
				if bucket := bucketOf[number]; bucket != nil {
					bucket.Counts[i]++
				}
			})
		}
		return buckets, nil
	})
}
