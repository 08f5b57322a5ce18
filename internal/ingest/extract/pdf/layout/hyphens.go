package layout

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	softHyphen = '\u00AD'
	hyphens    = "-\u2010\u2011\u00AD"
	// lookAhead is how many lines, such as footnotes or a figure's labels, may stand inside a word.
	lookAhead = 60
)

// placed is a line with the index of its page.
type placed struct {
	*Line
	page int
}

// joinBrokenWords moves the rest of each word that ends a line with a hyphen up to its beginning.
func joinBrokenWords(pages []Page) {
	var lines []placed
	for i, page := range pages {
		for j := range page.Lines {
			lines = append(lines, placed{&page.Lines[j], i})
		}
	}
	var words *vocabulary // which many documents never need
	for i, line := range lines {
		following := lines[i+1 : min(i+1+lookAhead, len(lines))]
		for endsInHyphen(line.Text) {
			at := continuation(line.widened(lines[max(i-lookAhead, 0):i]), following)
			if at < 0 {
				break
			}
			if words == nil {
				words = newVocabulary(lines)
			}
			next := following[at]
			if !join(line.Line, next.Line, words) || next.Text != "" {
				break
			}
			following = following[at+1:] // a narrow column can break a word twice
		}
	}
}

// widened adds the parts of a loose line that its wide spaces have cut off.
func (p placed) widened(before []placed) placed {
	whole := *p.Line
	for _, part := range slices.Backward(before) {
		if part.page != p.page || !whole.level(part.Box) || whole.gap(part.Box) > looseSpace*whole.height() {
			break
		}
		whole.Left = min(whole.Left, part.Left)
	}
	return placed{&whole, p.page}
}

func join(line, next *Line, words *vocabulary) bool {
	hyphen, size := utf8.DecodeLastRuneInString(line.Text)
	head := line.Text[:len(line.Text)-size]
	tail, rest, _ := strings.Cut(next.Text, " ")
	kind := breaking
	if hyphen != softHyphen {
		kind = words.judge(head[strings.LastIndexByte(head, ' ')+1:], tail, rest)
	}
	switch kind {
	case suspended:
		return false
	case breaking:
		line.Text = head + tail
	default:
		line.Text += tail
	}
	next.Text = rest
	return true
}

func endsInHyphen(text string) bool {
	last, size := utf8.DecodeLastRuneInString(text)
	before, _ := utf8.DecodeLastRuneInString(text[:len(text)-size])
	return strings.ContainsRune(hyphens, last) && inWord(before)
}

// continuation returns the index of the line in which a broken word goes on, or -1. That is the
// line beneath, even in a table, or else the next one in the same type, in another column or page.
func continuation(line placed, following []placed) int {
	inRow := func(next placed) bool { return next.page == line.page && line.level(next.Box) }
	inNextRow := func(next placed) bool {
		return next.page == line.page && next.Top < line.Top && !inRow(next) && line.leading(next.Box) < 1.5*line.height()
	}
	isFootnote := func(next placed) bool {
		return next.height() < 0.93*line.height() && line.leading(next.Box) > line.height()/2
	}
	beneath := slices.IndexFunc(following, func(next placed) bool { return next.Text != "" && inNextRow(next) && line.gap(next.Box) < 0 })
	switch {
	case beneath < 0, isFootnote(following[beneath]):
	case startsLower(following[beneath].Text):
		return beneath
	case inNextRow(following[0]) && startsLower(following[0].Text):
		return 0 // what looked like cells are the parts of very loose lines
	case leadingWord(following[beneath].Text) != "":
		return beneath
	default:
		return -1
	}
	for i, next := range following {
		if inRow(next) || next.page > line.page+2 || leadingWord(next.Text) == "" || !alike(line.height(), next.height(), 0.07) {
			continue
		}
		if startsLower(next.Text) || i == 0 && (next.page > line.page || next.Top > line.Top) {
			return i
		}
	}
	return -1
}

func startsLower(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLower(first)
}
