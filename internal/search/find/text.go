package find

import (
	"unicode/utf8"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// Text is a document with its text, or with the stretch of that which begins at Start.
type Text struct {
	search.Document
	Version int64
	Size    int // of the whole text
	Start   int
	// Layout is there if the text is whole and the engine keeps those.
	Layout fulltext.Layout
	// Scored is there if the text comes from Engine.Texts and has been scored.
	Scored *search.Keywords
}

// The offsets that these take and give are in the whole text.

func (t Text) end() int { return t.Start + len(t.Text) }

func (t Text) holds(from, to int) bool { return t.Start <= from && to <= t.end() }

func (t Text) bytes(from, to int) string { return t.Text[from-t.Start : to-t.Start] }

// between narrows the text to whole characters, of those bytes that it has.
func (t Text) between(from, to int) Text {
	from, to = t.runeStart(max(from, 0)), t.runeStart(min(to, t.Size))
	if to-from < t.Size {
		t.Text, t.Start, t.Layout = t.bytes(from, to), from, nil
	}
	return t
}

// runeStart moves an offset back to the start of its character.
func (t Text) runeStart(at int) int {
	for at > t.Start && at < t.end() && !utf8.RuneStart(t.Text[at-t.Start]) {
		at--
	}
	return at
}
