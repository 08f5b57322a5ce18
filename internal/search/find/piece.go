package find

import (
	"context"

	"github.com/termflow/termflow/internal/search"
)

// contextBytes on each side of a piece nearly always settle the matches at its edges.
const contextBytes = 1 << 10

// Piece does the work of search.Reader's.
func (s *Searcher) Piece(ctx context.Context, engine Engine, q search.PieceQuery) (search.Piece, error) {
	q, err := q.Normalize()
	if err != nil {
		return search.Piece{}, err
	}
	marker := &marker{}
	if q.Text != "" {
		marker, err = s.markerFor(ctx, engine, q)
	}
	if err != nil {
		return search.Piece{}, err
	}
	// Until the first reading tells, the text is taken to be as long as may be.
	r := &reading{searcher: s, engine: engine, q: q, marker: marker, text: Text{Size: search.MaxRequestBytes}}
	switch {
	case len(marker.words) == 0:
		return r.piece(ctx, 0)
	case q.Quick:
		return r.withOwnMatches(ctx)
	default:
		return r.withAllMatches(ctx)
	}
}

func (s *Searcher) markerFor(ctx context.Context, engine Engine, q search.PieceQuery) (*marker, error) {
	c, err := s.open(ctx, engine)
	if err != nil {
		return nil, err
	}
	c.onlyMarks = true
	p, err := c.plan(ctx, q.Text, q.Match)
	if err != nil {
		return nil, err
	}
	return c.marker(p.marked()), nil
}

// reading is the work on one piece. Whatever it reads replaces all that it has read
// before, so that a piece and its matches are of one revision.
type reading struct {
	searcher *Searcher
	engine   Engine
	q        search.PieceQuery
	marker   *marker
	text     Text
	begun    bool // text is from the engine
}

// piece returns the piece without matches, having read a margin on each side of it too.
func (r *reading) piece(ctx context.Context, margin int) (search.Piece, error) {
	for {
		from, to := bounds(r.text, r.q, margin)
		if r.begun && r.text.holds(from, to) {
			return cut(r.text, r.q)
		}
		if err := r.read(ctx, from, to); err != nil {
			return search.Piece{}, err
		}
	}
}

func (r *reading) read(ctx context.Context, from, to int) (err error) {
	r.text, err = r.searcher.recent.excerpt(ctx, r.engine, r.q.ID, from, to)
	r.begun = true
	return err
}

// withOwnMatches reads more of the text for as long as a match may reach beyond what it has.
func (r *reading) withOwnMatches(ctx context.Context) (search.Piece, error) {
	for margin := contextBytes; ; margin *= 8 {
		piece, err := r.piece(ctx, margin)
		if err != nil {
			return piece, err
		}
		matches, settled := r.marker.within(r.text.between(piece.From-margin, piece.To+margin), piece.From, piece.To)
		if settled {
			addMatches(&piece, r.text.Pages, matches)
			return piece, nil
		}
	}
}

func (r *reading) withAllMatches(ctx context.Context) (search.Piece, error) {
	if _, err := r.piece(ctx, 0); err != nil {
		return search.Piece{}, err
	}
	matches, err := r.allMatches(ctx)
	if err != nil {
		return search.Piece{}, err
	}
	piece, err := cut(r.text, r.q) // only now, since the text may have been read anew
	addMatches(&piece, r.text.Pages, matches)
	return piece, err
}

func addMatches(piece *search.Piece, pages []int64, matches matchList) {
	placed := func(start, end int) search.Place {
		return search.Place{Start: start, End: end, Page: pageAt(pages, start)}
	}
	var previous search.Place
	for start, end := range matches.all {
		piece.TotalMatches++
		switch {
		case start < piece.From:
			piece.MatchesBefore++
			previous.Start, previous.End = start, end
		case start < piece.To:
			piece.Matches = append(piece.Matches, placed(start, end))
		case piece.Next == nil:
			piece.Next = new(placed(start, end))
		}
	}
	if piece.MatchesBefore > 0 {
		piece.Previous = new(placed(previous.Start, previous.End))
	}
}
