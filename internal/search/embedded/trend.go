package embedded

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
)

// visitTimes visits those of the matches that have a time, in order of number.
func (v *view) visitTimes(matches []match, each func(m match, milliseconds int64)) {
	v.values(fieldTime, matches, func(m match, value []byte) {
		if milliseconds, err := strconv.ParseInt(string(value), 10, 64); v.check(err) {
			each(m, milliseconds)
		}
	})
}

// visitWindow visits a window's documents, each with its milliseconds from the start.
func (v *view) visitWindow(w search.Window, each func(m match, offset int64)) {
	from, to := w.From.UnixMilli(), w.To.UnixMilli()
	v.visitTimes(v.postings(fieldLive, liveTerm), func(m match, at int64) {
		if at >= from && at < to {
			each(m, at-from)
		}
	})
}

// termSource is the index that knows which documents hold which terms.
type termSource struct {
	*view

	// vectorOf returns a live document's vector, or nil.
	vectorOf func(id string) *search.Vector
	// holders visits the documents that hold a term.
	holders func(term string, each func(number uint64))
}

// withTerms runs a query on the vectors, or on the texts if the epoch has none.
func withTerms[T any](ctx context.Context, x *Index, query func(termSource) T) (T, error) {
	return readVectors(ctx, x, search.KindDocuments, func(v *view, earlier bool) T {
		if earlier {
			return query(x.textTerms(v))
		}
		return query(termSource{view: v, vectorOf: v.vector, holders: func(term string, each func(uint64)) {
			v.visit(countFields[frequency.Terms], term, false, func(posting *bleve.TermFieldDoc, _ uint64) { each(posting.ID.Value()) })
		}})
	})
}

// visitVectors is Index.Vectors within one view, which keeps its own error.
func (s termSource) visitVectors(_ context.Context, ids []string, visit func(*search.Vector) error) error {
	for _, id := range ids {
		if vector := s.vectorOf(id); vector != nil {
			if err := visit(vector); err != nil {
				return err
			}
		}
	}
	return nil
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
	return withTerms(ctx, x, func(vectors termSource) search.Trends {
		var window []match
		vectors.visitWindow(q.Window, func(m match, _ int64) { window = append(window, m) })
		trends := search.Trends{Documents: int64(len(window)), Corpus: vectors.count(fieldLive, liveTerm), Terms: []search.Trend{}}
		if trends.Documents == trends.Corpus {
			return trends
		}
		stats := vectors.windowStats(window)
		rankTrends(vectors, &trends, stats, q.Limit)
		examples := map[string]string{}
		for _, trend := range trends.Terms {
			examples[trend.Term] = stats[trend.Term].shortestID
		}
		vectors.check(trends.SetWords(ctx, examples, vectors.visitVectors))
		return trends
	})
}

// termStats is how a window uses a term. Its word comes from the shortest document.
type termStats struct {
	documents    int64
	shortestID   string
	shortestSize int
}

func (s termSource) windowStats(window []match) map[string]*termStats {
	stats := map[string]*termStats{}
	for _, id := range s.ids(window) {
		vector := cmp.Or(s.vectorOf(id), &search.Vector{})
		size := vector.Size()
		for _, term := range vector.Terms {
			u := stats[term.Term]
			if u == nil {
				u = new(termStats)
				stats[strings.Clone(term.Term)] = u // or it would pin its whole vector
			}
			u.documents++
			if u.documents == 1 || size < u.shortestSize || size == u.shortestSize && id < u.shortestID {
				u.shortestID, u.shortestSize = id, size
			}
		}
	}
	return stats
}

// rankTrends counts the window's terms in the corpus, commonest first, until
// none of the rest could make the list even if it occurred nowhere else.
func rankTrends(vectors termSource, trends *search.Trends, stats map[string]*termStats, limit int) {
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
			vectors.holders(chunk[i].Term, func(uint64) { chunk[i].Corpus++ })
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
	return withTerms(ctx, x, func(vectors termSource) []search.Bucket {
		bucketOf := map[uint64]*search.Bucket{}
		vectors.visitWindow(q.Window, func(m match, offset int64) {
			bucketOf[m.number] = &buckets[offset/q.Step.Milliseconds()]
			bucketOf[m.number].Documents++
		})
		for i, term := range q.Terms {
			vectors.holders(term, func(number uint64) {
				if bucket := bucketOf[number]; bucket != nil {
					bucket.Counts[i]++
				}
			})
		}
		return buckets
	})
}
