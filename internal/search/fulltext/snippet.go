package fulltext

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/search"
)

// SnippetBytes is the length that a snippet aims at.
const SnippetBytes = 160

const (
	leadBytes = 40 // shown before a snippet's first match
	wordBytes = 30 // how far a cut moves to fall between words
)

// Mark is the byte range of a match and the number of the word or phrase that
// it matches, which is below 64.
type Mark struct {
	Start, End int
	Clause     int
}

// Snippets returns the passages that match the most clauses, best first, or
// the opening of a text without marks. The marks are ordered by Start.
func Snippets(text string, marks []Mark) []search.Snippet {
	if len(marks) == 0 {
		if opening := Tidy([]search.Segment{{Text: Opening(text, SnippetBytes)}}); len(opening) > 0 {
			return []search.Snippet{opening}
		}
		return nil
	}
	var snippets []search.Snippet
	marks = slices.Clone(marks)
	for len(marks) > 0 && len(snippets) < search.MaxSnippets {
		first := densest(marks)
		start := wordStart(text, max(0, marks[first].Start-leadBytes), marks[first].Start)
		for first > 0 && marks[first-1].End > start {
			first--
			start = min(start, marks[first].Start)
		}
		end := wordEnd(text, min(len(text), start+SnippetBytes))
		var segments []search.Segment
		at, next := start, first
		for ; next < len(marks) && (next == first || marks[next].Start < end); next++ {
			from, to := max(at, marks[next].Start), max(at, marks[next].End) // marks may overlap
			segments = append(segments, search.Segment{Text: text[at:from]}, search.Segment{Text: text[from:to], Match: true})
			at = to
		}
		snippets = append(snippets, Tidy(append(segments, search.Segment{Text: text[at:max(at, end)]})))
		// Marks so near that their passage would overlap this one go too.
		marks = slices.DeleteFunc(marks, func(m Mark) bool {
			return m.Start > start-SnippetBytes && m.Start < max(at, end)+leadBytes
		})
	}
	return snippets
}

// densest returns the mark that starts the best passage.
func densest(marks []Mark) int {
	best, bestScore := 0, 0
	for i := range marks {
		var clauses uint64
		count := 0
		for _, m := range marks[i:] {
			if m.Start-marks[i].Start > SnippetBytes-leadBytes-wordBytes {
				break
			}
			clauses |= 1 << m.Clause
			count++
		}
		if score := bits.OnesCount64(clauses)*SnippetBytes + count; score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// wordStart moves a cut forward to the start of a word, but not past limit.
func wordStart(text string, at, limit int) int {
	if at == 0 {
		return 0
	}
	if i := strings.IndexAny(text[at-1:limit], " \t\r\n"); i >= 0 {
		return at + i
	}
	for !utf8.RuneStart(text[at]) {
		at++
	}
	return at
}

// wordEnd moves a cut back to the end of a word, or at least of a character.
func wordEnd(text string, at int) int {
	if at == len(text) {
		return at
	}
	from := max(0, at-wordBytes)
	if i := strings.LastIndexAny(text[from:at+1], " \t\r\n"); i >= 0 {
		return from + i
	}
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// Opening returns at most size bytes from the start of the text, trimmed.
func Opening(text string, size int) string {
	text = strings.TrimSpace(text)
	return strings.Clone(strings.TrimSpace(text[:wordEnd(text, min(size, len(text)))]))
}

// Tidy makes each run of white space one space, trims both ends, and joins
// matches that only white space parts, since engines differ in all three.
func Tidy(segments []search.Segment) search.Snippet {
	var snippet search.Snippet
	var text []byte
	match, space := false, false
	for _, segment := range segments {
		for _, r := range segment.Text {
			if unicode.IsSpace(r) {
				space = len(text) > 0
				continue
			}
			if segment.Match != match && len(text) > 0 {
				if space && !match {
					text, space = append(text, ' '), false
				}
				snippet, text = append(snippet, search.Segment{Text: string(text), Match: match}), text[:0]
			}
			if space {
				text = append(text, ' ')
			}
			text, match, space = utf8.AppendRune(text, r), segment.Match, false
		}
	}
	if len(text) > 0 {
		snippet = append(snippet, search.Segment{Text: string(text), Match: match})
	}
	return snippet
}
