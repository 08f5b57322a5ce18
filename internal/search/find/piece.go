package find

import (
	"context"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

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
	text, err := s.text(ctx, engine, q.ID, len(marker.words) > 0)
	if err != nil {
		return search.Piece{}, err
	}
	piece, err := cut(text, q)
	if err != nil {
		return search.Piece{}, err
	}
	for mark := range fulltext.Merged(marker.marks(text)) {
		if !q.Quick || mark.Start >= piece.From && mark.Start < piece.To {
			addMatch(&piece, search.Place{Start: mark.Start, End: mark.End, Page: pageAt(text.Pages, mark.Start)})
		}
	}
	return piece, nil
}

func (s *Searcher) markerFor(ctx context.Context, engine Engine, q search.PieceQuery) (*marker, error) {
	c, err := s.open(ctx, engine)
	if err != nil {
		return nil, err
	}
	p, err := c.plan(ctx, q.Text, q.Match)
	if err != nil {
		return nil, err
	}
	return c.marker(p.marked()), nil
}

// pageAt returns the page, counted from 1, of a byte of the text, or 0 if it has no pages.
func pageAt(starts []int64, offset int) int {
	if len(starts) == 0 {
		return 0
	}
	return max(1, sort.Search(len(starts), func(i int) bool { return starts[i] > int64(offset) }))
}

// pageRange returns the bytes of a page, or for page 0 of the whole text.
func pageRange(text Text, page int) (start, end int, err error) {
	pages := len(text.Pages)
	switch {
	case page == 0 || page == 1 && pages == 0:
		return 0, len(text.Text), nil
	case pages == 0:
		return 0, 0, search.BadQuery("%q has no pages, since its format has none; leave the page out", text.ID)
	case page > pages:
		return 0, 0, search.BadQuery("%q has no page %d; its last is %d", text.ID, page, pages)
	}
	end = len(text.Text)
	if page < pages {
		end = min(end, int(text.Pages[page]))
	}
	if page > 1 { // whatever comes before the first page counts as part of it
		start = min(end, int(text.Pages[page-1]))
	}
	return start, end, nil
}

// cut returns the piece without its matches.
func cut(text Text, q search.PieceQuery) (search.Piece, error) {
	start, end, err := pageRange(text, q.Page)
	if err != nil {
		return search.Piece{}, err
	}
	from := min(max(start, q.From), end)
	for from > start && from < end && !utf8.RuneStart(text.Text[from]) {
		from--
	}
	to := from + pieceLength(text.Text[from:end], q.Size)
	if q.Part {
		from, to = partAt(text.Text, q.From, q.Size)
	}
	piece := search.Piece{
		Header: text.Header, Size: len(text.Text), Pages: len(text.Pages), Page: pageAt(text.Pages, from), From: from, To: to, More: to < end,
		Text: strings.Clone(text.Text[from:to]), PageStarts: []search.PageStart{}, Matches: []search.Place{},
	}
	first, _ := slices.BinarySearch(text.Pages, int64(from))
	for i := first; i < len(text.Pages) && text.Pages[i] < int64(to); i++ {
		piece.PageStarts = append(piece.PageStarts, search.PageStart{Page: i + 1, Start: int(text.Pages[i])})
	}
	return piece, nil
}

// pieceLength ends a piece between words, or at least between characters, of which it has one or more.
func pieceLength(rest string, size int) int {
	const longestWord = 100
	if len(rest) <= size {
		return len(rest)
	}
	if space := strings.LastIndexAny(rest[:size], " \t\n"); space >= max(0, size-longestWord) {
		return space + 1
	}
	for size > 0 && !utf8.RuneStart(rest[size]) {
		size--
	}
	_, first := utf8.DecodeRuneInString(rest)
	return max(size, first)
}

// partAt returns the bytes of the part that holds an offset, or of the last.
func partAt(text string, at, size int) (from, to int) {
	at = min(at, len(text)-1)
	for next := max(0, at) / size * size; to <= at; next += size {
		from, to = to, partStart(text, next, size)
	}
	return from, to
}

// partStart moves a multiple of the parts' size back to the start of a line, a word or a character.
func partStart(text string, at, size int) int {
	if at >= len(text) {
		return len(text)
	}
	near := max(0, at-min(size/4, 4096))
	for _, gaps := range []string{"\n", " \t\r\f"} {
		if i := strings.LastIndexAny(text[near:at], gaps); i >= 0 {
			return near + i + 1
		}
	}
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// addMatch takes the text's matches in order.
func addMatch(piece *search.Piece, place search.Place) {
	piece.TotalMatches++
	switch {
	case place.Start < piece.From:
		piece.MatchesBefore++
		if piece.Previous == nil {
			piece.Previous = new(search.Place)
		}
		*piece.Previous = place
	case place.Start < piece.To:
		piece.Matches = append(piece.Matches, place)
	case piece.Next == nil:
		piece.Next = new(place)
	}
}
