package embedded

import (
	"context"

	"github.com/termflow/termflow/internal/search"
)

// Scan implements search.Admin.
func (x *Index) Scan(ctx context.Context, epoch int, kind search.Kind, visit func(search.Entry) error) error {
	s, err := x.use(epoch, kind)
	if err != nil {
		return err
	}
	v := s.view(ctx)
	s.users.Done()
	ids := v.ids(v.postings(fieldLive, liveTerm))
	v.close()
	if v.err != nil {
		return v.err
	}
	// No view is held during a visit, which may write, or take long enough to
	// hold up Drop and Close.
	for _, id := range ids {
		found, err := x.load(ctx, epoch, kind, id)
		if err != nil {
			return err
		}
		if found == nil || found.Deleted {
			continue
		}
		entry := search.Entry{Header: found.header(), Version: found.Version, N: found.N, Keywords: found.Keywords, Phrases: found.Phrases}
		if kind == search.KindDocuments {
			entry.TextHash = search.HashText(found.text)
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) load(ctx context.Context, epoch int, kind search.Kind, id string) (*stored, error) {
	s, err := x.use(epoch, kind)
	if err != nil {
		return nil, err
	}
	defer s.users.Done()
	v := s.view(ctx)
	defer v.close()
	found := v.load(id)
	return found, v.err
}
