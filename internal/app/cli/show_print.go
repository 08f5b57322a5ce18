package cli

import (
	"iter"
	"strings"
	"unicode"

	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/search"
)

// piecePrinter prints the pieces of one text, which come in order.
type piecePrinter interface {
	print(piece *search.Piece) error
	Close() error
}

// between returns the part of a piece that lies between two offsets of the whole text.
func between(piece *search.Piece, from, to int) string {
	from = min(max(from, piece.From), piece.To)
	to = min(max(to, from), piece.To)
	return piece.Text[from-piece.From : to-piece.From]
}

// pagePart is what a piece holds of one page. Page is 0 unless the page begins there.
type pagePart struct{ page, from, to int }

func pageParts(piece *search.Piece) iter.Seq[pagePart] {
	return func(yield func(pagePart) bool) {
		part := pagePart{from: piece.From}
		for _, next := range piece.PageStarts {
			part.to = next.Start
			if (part.page > 0 || part.to > part.from) && !yield(part) {
				return
			}
			part = pagePart{page: next.Page, from: next.Start}
		}
		part.to = piece.To
		yield(part)
	}
}

// wholeText prints the text itself.
type wholeText struct {
	*output.Text

	// pending are the matches that have not ended yet. One may go on in the next piece.
	pending []search.Place
}

func (w *wholeText) print(piece *search.Piece) error {
	w.pending = append(w.pending, piece.Matches...)
	for part := range pageParts(piece) {
		if part.page > 0 {
			w.BeginPage(part.page)
		}
		at := part.from
		for len(w.pending) > 0 && w.pending[0].Start < part.to {
			match := w.pending[0]
			start := max(at, match.Start)
			w.Add(between(piece, at, start), false)
			at = max(start, min(match.End, part.to))
			w.Add(between(piece, start, at), true)
			if match.End > part.to {
				break
			}
			w.pending = w.pending[1:]
		}
		w.Add(between(piece, at, part.to), false)
	}
	return w.Flush()
}

// pieceRows prints a JSON line for each piece, or a CSV row for each page's part of it.
type pieceRows struct {
	*output.Writer

	perPage bool
	page    int
}

func (p *pieceRows) print(piece *search.Piece) error {
	if !p.perPage {
		return p.Write(piece)
	}
	for part := range pageParts(piece) {
		p.page = max(p.page, part.page)
		if err := p.Write(nil, piece.ID, pageCell(p.page), part.from, part.to, between(piece, part.from, part.to)); err != nil {
			return err
		}
	}
	return nil
}

// matchLine is one line of `show --list --format jsonl`.
type matchLine struct {
	ID string `json:"id"`
	search.Place

	Text    string `json:"text"`
	Snippet string `json:"snippet"`
}

// matchList prints each match with the text around it.
type matchList struct {
	*output.Writer

	table bool
}

func (m *matchList) print(piece *search.Piece) error {
	for _, match := range piece.Matches {
		snippet := around(piece, match)
		line := matchLine{piece.ID, match, snippet[1].Text, strings.TrimSpace(snippet.String())}
		cells := []any{line.ID, pageCell(line.Page), line.Start, line.End, line.Text, line.Snippet}
		if m.table {
			cells = []any{pageCell(line.Page), line.Start, strings.TrimSpace(marked(snippet))}
		}
		if err := m.Write(line, cells...); err != nil {
			return err
		}
	}
	return nil
}

// singleSpaced makes each run of white space one space, also at the ends.
func singleSpaced(text string) string {
	afterSpace := false
	return strings.Map(func(r rune) rune {
		repeated := afterSpace
		afterSpace = unicode.IsSpace(r)
		switch {
		case !afterSpace:
			return r
		case repeated:
			return -1
		}
		return ' '
	}, text)
}

// around returns what comes before a match, the match, and what follows.
func around(piece *search.Piece, match search.Place) search.Snippet {
	const contextBytes = 100
	plain := func(from, to int) string {
		return singleSpaced(strings.ToValidUTF8(between(piece, from, to), "")) // a cut may split a character
	}
	return search.Snippet{
		{Text: plain(match.Start-contextBytes, match.Start)},
		{Text: plain(match.Start, match.End), Match: true},
		{Text: plain(match.End, match.End+contextBytes)},
	}
}
