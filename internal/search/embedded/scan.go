package embedded

import (
	"context"

	"github.com/termflow/termflow/internal/search"
)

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
		if err := visit(search.NewEntry(kind, found.Version, found.decoded(), found.text)); err != nil {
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
