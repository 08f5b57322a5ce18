package query

import (
	"context"
	"fmt"

	"github.com/termflow/termflow/internal/search"
)

// Piece returns a part of a document's text, with the places of a query's matches.
func (f *Finder) Piece(ctx context.Context, q search.PieceQuery) (search.Piece, error) {
	index, err := f.index(ctx)
	if err != nil {
		return search.Piece{}, err
	}
	return lookUp(q.ID, func(id string) (search.Piece, error) {
		q.ID = id
		piece, err := index.Piece(ctx, q)
		piece.Metadata, piece.PageStarts, piece.Matches = object(piece.Metadata), listed(piece.PageStarts), listed(piece.Matches)
		return piece, err
	})
}

// EachPiece visits the pieces of a text, or of one page, in order. There is always one.
func (f *Finder) EachPiece(ctx context.Context, q search.PieceQuery, visit func(*search.Piece) error) error {
	piece, err := f.Piece(ctx, q)
	revision, size := piece.Revision, piece.Size
	for err == nil {
		if piece.Revision != revision || piece.Size != size {
			return fmt.Errorf("%s changed while it was being read; ask for it again", piece.ID)
		}
		if err := visit(&piece); err != nil || !piece.More {
			return err
		}
		q.ID, q.From = piece.ID, piece.To
		piece, err = f.Piece(ctx, q)
	}
	return err
}
