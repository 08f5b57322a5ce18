package searchtest

import (
	"fmt"
	"strings"

	"github.com/termflow/termflow/internal/search"
)

func (f *fixture) piece(q search.PieceQuery) search.Piece {
	f.Helper()
	piece, err := f.index.Piece(f.Context(), q)
	f.must(err)
	return piece
}

func reading(f *fixture) {
	f.start()
	filler := strings.Repeat("Nothing new on the café. ", 20)
	pages := []string{"Report, report, report. " + filler, filler + "The white whale. " + filler, filler + "A narwhal, and a white report."}
	book := document(1, english("book"), strings.Join(pages, ""))
	book.Document.Pages = []int64{0, int64(len(pages[0])), int64(len(pages[0] + pages[1]))}
	f.write(book, document(1, english("note"), "A white report."), document(1, english("empty"), ""))

	for query, want := range map[string]string{
		"report narwhal": "3 narwhal", `report "white whales"`: "2 white whale", "report café": "1 café", `"report" narwhal`: "3 report", "report": "1 report",
	} {
		q := text(query)
		q.Sources = []string{"book"}
		hit := f.search(q).Hits[0]
		page, word, _ := strings.Cut(want, " ")
		there := strings.ToLower(book.Document.Text[hit.Offset:])
		if fmt.Sprint(hit.Page) != page || !strings.HasPrefix(there, word) || !strings.Contains(strings.ToLower(hit.Snippets[0].String()), word) {
			f.Errorf("%s: got page %d at %.20q with %q, want %s", query, hit.Page, there, marked(hit), want)
		}
	}

	second := f.piece(search.PieceQuery{ID: "book", Text: `"white whale" white`, Page: 2})
	whale, white := strings.Index(book.Document.Text, "white whale"), strings.Index(book.Document.Text, "white report")
	f.equal("a page", second, search.Piece{
		Header: english("book"), Size: len(book.Document.Text), Pages: 3, Page: 2, From: len(pages[0]), To: len(pages[0] + pages[1]), Text: pages[1],
		PageStarts: []search.PageStart{{Page: 2, Start: len(pages[0])}}, Matches: []search.Place{{Start: whale, End: whale + 11, Page: 2}},
		TotalMatches: 2, Next: &search.Place{Start: white, End: white + 5, Page: 3},
	})
	f.equal("the match before", f.piece(search.PieceQuery{ID: "book", Text: "whale", Page: 3}).Previous, &search.Place{Start: whale + 6, End: whale + 11, Page: 2})
	f.equal("the one page of a text", f.piece(search.PieceQuery{ID: "note", Page: 1}).Text, "A white report.")
	f.readsWhole("empty", "", 1, 0)
	f.readsWhole("note", "A white report.", 1, 0)
	f.readsWhole("book", book.Document.Text, 97, 80)

	// One that is long enough to be kept in blocks.
	for version, long := range []string{strings.Repeat("東京の cafe ", 100_000), strings.Repeat("Cafés, ", 200_000)} {
		header := search.Header{ID: "long", Language: "en", Revision: fmt.Sprint(version)}
		f.write(document(int64(version), header, long), keywords(int64(version), header))
		f.readsWhole("long", long, 300_000, 100_000*(version+1))
	}
	f.write(deletion(2, search.KindDocuments, "long"), deletion(2, search.KindKeywords, "long"))
	_, err := f.index.Piece(f.Context(), search.PieceQuery{ID: "long"})
	f.is("a deleted text", err, search.ErrNotFound)
	for _, q := range []search.PieceQuery{{ID: "book", Page: 4}, {ID: "note", Page: 2}, {ID: "book", From: -1}, {ID: "book", Size: search.MaxPieceBytes + 1}} {
		_, err := f.index.Piece(f.Context(), q)
		f.refused(brief(q), err)
	}
}

// readsWhole checks that a text's pieces join to it, and that together they have each match of "cafe" once.
func (f *fixture) readsWhole(id, want string, size, matches int) {
	f.Helper()
	var got strings.Builder
	found := 0
	for more := true; more; {
		piece := f.piece(search.PieceQuery{ID: id, Text: "cafe", From: got.Len(), Size: size})
		if len(piece.Text) > size || piece.TotalMatches != matches {
			f.Fatalf("a piece of %s has %d bytes, and counts %d matches", id, len(piece.Text), piece.TotalMatches)
		}
		got.WriteString(piece.Text)
		found, more = found+len(piece.Matches), piece.More
	}
	f.equal("the pieces of "+id, []any{got.String(), found}, []any{want, matches})
}
