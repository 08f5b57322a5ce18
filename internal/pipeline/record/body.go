package record

import (
	"cmp"
	"slices"
	"unicode/utf8"

	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// gap stands where an aside was. No word or phrase runs across a blank line.
const gap = "\n\n"

// Body returns the part of a document's text that gives keywords: all but its
// asides. If it has none, that is the text itself and no copy.
func Body(document *pb.Document, text []byte) []byte {
	asides := asidesOf(document, text)
	if len(asides) == 0 {
		return text
	}
	body, from := make([]byte, 0, len(text)+len(gap)), 0
	for _, aside := range asides {
		if aside.start > from {
			body = append(body, text[from:aside.start]...)
			body = append(body, gap...)
		}
		from = max(from, aside.end)
	}
	return append(body, text[from:]...)
}

type span struct{ start, end int }

// asidesOf returns the asides by their starts, within the text and around whole
// characters, since another producer's may be anywhere.
func asidesOf(document *pb.Document, text []byte) []span {
	within := func(offset int64) int { return int(min(max(offset, 0), int64(len(text)))) }
	insideCharacter := func(i int) bool { return i > 0 && i < len(text) && !utf8.RuneStart(text[i]) }
	var asides []span
	for _, given := range document.GetAsides() {
		aside := span{within(given.GetStart()), within(given.GetEnd())}
		if aside.start >= aside.end {
			continue
		}
		for insideCharacter(aside.start) {
			aside.start--
		}
		for insideCharacter(aside.end) {
			aside.end++
		}
		asides = append(asides, aside)
	}
	slices.SortFunc(asides, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return asides
}
