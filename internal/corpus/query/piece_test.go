package query

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/search"
)

// restless is an index whose document is edited between any two pieces.
type restless struct{ search.Reader }

func (restless) Piece(_ context.Context, q search.PieceQuery) (search.Piece, error) {
	return search.Piece{Header: search.Header{ID: q.ID, Revision: strconv.Itoa(q.From)}, From: q.From, To: q.From + 1, More: q.From < 5}, nil
}

func TestPiecesOfTwoRevisionsAreNotJoined(t *testing.T) {
	visited := 0
	err := NewFinder(restless{}).EachPiece(t.Context(), search.PieceQuery{ID: "a"}, func(*search.Piece) error {
		visited++
		return nil
	})
	if visited != 1 || err == nil || !strings.Contains(err.Error(), "changed while it was being read") {
		t.Errorf("%d pieces, %v", visited, err)
	}
}
