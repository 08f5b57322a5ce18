package search

import "cmp"

// Sizes of a piece of text, in bytes.
const (
	DefaultPieceBytes = 64 << 10
	MaxPieceBytes     = 4 << 20
)

// A text of over LongTextBytes is kept in blocks that can be read alone, so that a piece
// costs the same however long its text is. A block may end within a character.
const (
	LongTextBytes = 512 << 10
	BlockBytes    = 64 << 10
)

// Blocks returns how many blocks hold the first bytes of a text.
func Blocks(bytes int) int { return (bytes + BlockBytes - 1) / BlockBytes }

// Nth returns one of the blocks of a size into which the bytes divide, counted from 0.
func Nth(all []byte, n, size int) []byte { return all[min(n*size, len(all)):min((n+1)*size, len(all))] }

// PieceQuery asks for a part of a document's text.
type PieceQuery struct {
	ID string
	// Text and Match are those of the search whose matches are wanted, if any.
	Text  string
	Match Match

	// Page, counted from 1, confines the piece to that page. 0 means the whole text.
	Page int
	// From is a byte offset in the whole text. One before the page means its start.
	From int
	// Size is the most bytes that the piece may have; 0 means DefaultPieceBytes.
	Size int
	// Part asks for the part that holds the byte From, or else the last. Parts tile the
	// text whatever From is, and each has about Size bytes.
	Part bool
	// Quick looks for the piece's own matches only, and counts no others.
	Quick bool
}

// Normalize fills in the defaults and checks the limits.
func (q PieceQuery) Normalize() (PieceQuery, error) {
	text, err := Query{Selection: Selection{Text: q.Text, Match: q.Match}}.Normalize()
	q.Text, q.Match, q.Size = text.Text, text.Match, cmp.Or(q.Size, DefaultPieceBytes)
	switch {
	case q.Page < 0 || q.From < 0:
		return q, BadQuery("a page or an offset cannot be negative")
	case q.Part && q.Page > 0:
		return q, BadQuery("parts are of the whole text; ask for a page or for an offset's part, not both")
	case q.Size < 0 || q.Size > MaxPieceBytes:
		return q, BadQuery("the size of a piece must be between 1 and %d bytes, not %d", MaxPieceBytes, q.Size)
	}
	return q, err
}

// Piece is a part of a document's text. All offsets count bytes of the whole text in UTF-8.
type Piece struct {
	Header
	Size int `json:"size"` // of the whole text
	// Pages is how many pages, slides or sheets the document has, or 0 if its format has none.
	Pages int `json:"pages"`

	// Page is the one on which the piece begins, or 0 if the format has none.
	Page int    `json:"page,omitempty"`
	From int    `json:"from"`
	To   int    `json:"to"`
	Text string `json:"text"`
	// More means that the text, or the page asked for, goes on from To.
	More bool `json:"more"`
	// PageStarts are the pages that begin in the piece.
	PageStarts []PageStart `json:"page_starts"`

	// Matches are those that begin in the piece, in order, and TotalMatches counts those of the whole text.
	Matches      []Place `json:"matches"`
	TotalMatches int     `json:"total_matches"`
	// MatchesBefore counts those that begin before the piece.
	MatchesBefore int `json:"matches_before"`
	// Previous and Next are the nearest matches outside the piece, if there are any.
	Previous *Place `json:"previous,omitempty"`
	Next     *Place `json:"next,omitempty"`
}

// Place is where a match lies in a text.
type Place struct {
	Start int `json:"start"`
	End   int `json:"end"`
	Page  int `json:"page,omitempty"`
}

// PageStart is the offset at which a page begins.
type PageStart struct {
	Page  int `json:"page"`
	Start int `json:"start"`
}
