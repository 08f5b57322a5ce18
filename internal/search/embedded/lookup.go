package embedded

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// Get implements search.Reader.
func (x *Index) Get(ctx context.Context, id string) (search.Detail, error) {
	return read(ctx, x, func(documents, keywords *view) (search.Detail, error) {
		d, ok := documents.live(id)
		if !ok {
			return search.Detail{}, fmt.Errorf("%q: %w", id, search.ErrNotFound)
		}
		k := keywords.keywords(id)
		return search.Detail{
			Header: d.decoded().Header, Size: int64(len(d.text)), Excerpt: fulltext.Opening(d.text, search.ExcerptBytes),
			N: k.N, Keywords: append([]search.Keyword{}, k.Keywords...), Phrases: k.Phrases,
		}, nil
	})
}

// Counts implements search.Reader.
func (x *Index) Counts(ctx context.Context) (search.Counts, error) {
	return read(ctx, x, func(documents, keywords *view) (search.Counts, error) {
		counts := search.Counts{Documents: documents.count(fieldLive, liveTerm), Keywords: keywords.count(fieldLive, liveTerm), Languages: documents.languages()}
		var times []int64
		documents.visitTimes(documents.postings(fieldLive, liveTerm), func(_ match, at int64) { times = append(times, at) })
		if len(times) > 0 {
			counts.Earliest, counts.Latest = time.UnixMilli(slices.Min(times)).UTC(), time.UnixMilli(slices.Max(times)).UTC()
		}
		return counts, nil
	})
}

// Scan implements search.Index.
func (x *Index) Scan(ctx context.Context, epoch int, kind search.Kind, visit func(search.Entry) error) error {
	ids, err := readOne(ctx, x, epoch, kind, func(v *view) []string { return v.ids(v.postings(fieldLive, liveTerm)) })
	if err != nil {
		return err
	}
	// No view is held during a visit, which may write, or take long enough to
	// hold up Drop and Close.
	for _, id := range ids {
		found, err := readOne(ctx, x, epoch, kind, func(v *view) *stored { return v.load(id) })
		if err != nil {
			return err
		}
		if found == nil || found.Deleted {
			continue
		}
		if err := visit(search.NewEntry(kind, found.Version, found.decoded(), found.text, found.asVector())); err != nil {
			return err
		}
	}
	return nil
}

// readOne runs a query on a view of one index.
func readOne[T any](ctx context.Context, x *Index, epoch int, kind search.Kind, query func(*view) T) (result T, err error) {
	s, err := x.use(epoch, kind)
	if err != nil {
		return result, err
	}
	defer s.users.Done()
	v := s.view(ctx)
	defer v.close()
	result = query(v)
	return result, v.err
}
