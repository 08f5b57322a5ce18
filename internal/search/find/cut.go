package find

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/search"
)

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
		return 0, text.Size, nil
	case pages == 0:
		return 0, 0, search.BadQuery("%q has no pages, since its format has none; leave the page out", text.ID)
	case page > pages:
		return 0, 0, search.BadQuery("%q has no page %d; its last is %d", text.ID, page, pages)
	}
	end = text.Size
	if page < pages {
		end = min(end, int(text.Pages[page]))
	}
	if page > 1 { // whatever comes before the first page counts as part of it
		start = min(end, int(text.Pages[page-1]))
	}
	return start, end, nil
}

// bounds returns the bytes that cut needs, with a margin on each side. It goes by the text's size and pages alone.
func bounds(text Text, q search.PieceQuery, margin int) (from, to int) {
	start, end, _ := pageRange(text, q.Page) // cut reports a wrong page
	from = min(max(start, q.From), end)
	to = min(from+q.Size, end)
	if q.Part {
		at, slack := min(from, end-1), partSlack(q.Size)
		from, to = at-at%q.Size-slack, (at+slack+utf8.UTFMax)/q.Size*q.Size+q.Size
	}
	margin += 2 * utf8.UTFMax // the piece and the margin both end with whole characters
	return max(0, from-margin), min(text.Size, to+margin)
}

// cut returns the piece without its matches.
func cut(text Text, q search.PieceQuery) (search.Piece, error) {
	start, end, err := pageRange(text, q.Page)
	if err != nil {
		return search.Piece{}, err
	}
	var from, to int
	if q.Part {
		from, to = partAt(text, q.From, q.Size)
	} else {
		from = max(start, text.runeStart(min(max(start, q.From), end)))
		to = from + pieceLength(text.bytes(from, min(end, text.end())), q.Size)
	}
	piece := search.Piece{
		Header: text.Header, Size: text.Size, Pages: len(text.Pages), Page: pageAt(text.Pages, from), From: from, To: to, More: to < end,
		Text: strings.Clone(text.bytes(from, to)), PageStarts: []search.PageStart{}, Matches: []search.Place{},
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
func partAt(text Text, at, size int) (from, to int) {
	at = min(at, text.Size-1)
	for next := max(0, at) / size * size; to <= at; next += size {
		from, to = to, partStart(text, next, size)
	}
	return from, to
}

// partSlack is how far a part's start moves for the sake of a line or a word.
func partSlack(size int) int { return min(size/4, 4096) }

// partStart moves a multiple of the parts' size back to the start of a line, a word or a character.
func partStart(text Text, at, size int) int {
	if at >= text.Size {
		return text.Size
	}
	near := max(0, at-partSlack(size))
	for _, gaps := range []string{"\n", " \t\r\f"} {
		if i := strings.LastIndexAny(text.bytes(near, at), gaps); i >= 0 {
			return near + i + 1
		}
	}
	return text.runeStart(at)
}
