package fulltext

import (
	"iter"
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

// maxMarks is how many occurrences of each clause snippets are chosen from. A mark
// takes many times the memory of its word.
const maxMarks = 20_000

// Snippets returns the passages round the marks, best first, the mark that the first was
// chosen for, and the text's first mark. The lower a clause's number, the more it is worth
// showing. A text without marks gives its opening.
func Snippets(text string, found iter.Seq[Mark]) (snippets []search.Snippet, shown, first Mark) {
	marks := firstMarks(found)
	if len(marks) == 0 {
		if opening := tidy([]search.Segment{{Text: hideMarkup(Opening(text, SnippetBytes))}}); len(opening) > 0 {
			snippets = append(snippets, opening)
		}
		return snippets, Mark{}, Mark{}
	}
	first = marks[0]
	for len(marks) > 0 && len(snippets) < search.MaxSnippets {
		best := bestMark(marks)
		if len(snippets) == 0 {
			shown = marks[best]
		}
		snippet, start, end := passage(text, marks, best)
		snippets = append(snippets, snippet)
		// Marks so near that their passage would overlap this one go too.
		marks = slices.DeleteFunc(marks, func(m Mark) bool { return m.Start > start-SnippetBytes && m.Start < end+leadBytes })
	}
	return snippets, shown, first
}

// firstMarks returns up to maxMarks of each clause, ordered by Start.
func firstMarks(found iter.Seq[Mark]) []Mark {
	var marks []Mark
	var counts []int
	for mark := range found {
		if missing := mark.Clause + 1 - len(counts); missing > 0 {
			counts = append(counts, make([]int, missing)...)
		}
		if counts[mark.Clause] < maxMarks {
			counts[mark.Clause]++
			marks = append(marks, mark)
		}
	}
	slices.SortStableFunc(marks, func(a, b Mark) int { return a.Start - b.Start })
	return marks
}

// bestMark chooses, among the marks of the best clause, the one with the best other clauses beside it.
func bestMark(marks []Mark) int {
	clause := slices.MinFunc(marks, func(a, b Mark) int { return a.Clause - b.Clause }).Clause
	best, bestCount, bestClauses := -1, 0, uint64(0)
	for i, from := 0, 0; i < len(marks); i++ {
		if marks[i].Clause != clause {
			continue
		}
		for marks[from].Start < marks[i].Start-leadBytes {
			from++
		}
		var clauses uint64
		to := from
		for ; to < len(marks) && marks[to].Start-marks[i].Start <= SnippetBytes-leadBytes-wordBytes; to++ {
			clauses |= 1 << 63 >> min(marks[to].Clause, 63)
		}
		if clauses > bestClauses || clauses == bestClauses && to-from > bestCount {
			best, bestCount, bestClauses = i, to-from, clauses
		}
	}
	return best
}

// passage returns the snippet round one of the marks, and its byte range.
func passage(text string, marks []Mark, chosen int) (snippet search.Snippet, start, end int) {
	first := chosen
	start = wordStart(text, max(0, marks[chosen].Start-leadBytes), marks[chosen].Start)
	for first > 0 && marks[first-1].End > start {
		first--
	}
	start = min(start, marks[first].Start)
	end = wordEnd(text, min(len(text), start+SnippetBytes))
	last := chosen
	for last+1 < len(marks) && marks[last+1].Start < end {
		last++
	}
	for _, mark := range marks[first : last+1] {
		end = max(end, mark.End)
	}
	rest, at := hideMarkup(text[start:end]), start
	var segments []search.Segment
	take := func(to int, match bool) {
		if to > at { // marks may overlap
			segments = append(segments, search.Segment{Text: rest[:to-at], Match: match})
			rest, at = rest[to-at:], to
		}
	}
	for _, mark := range marks[first : last+1] {
		take(mark.Start, false)
		take(mark.End, true)
	}
	take(end, false)
	return tidy(segments), start, end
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

// tidy drops zero bytes, makes each run of white space one space, trims both ends, and joins
// matches that only white space parts.
func tidy(segments []search.Segment) search.Snippet {
	var snippet search.Snippet
	var text []byte
	match, space := false, false
	for _, segment := range segments {
		for _, r := range segment.Text {
			if r == 0 {
				continue
			}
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
