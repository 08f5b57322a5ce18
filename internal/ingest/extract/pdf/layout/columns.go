package layout

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxColumns = 8
	// minColumnWidth is in heights of a line, and holds about three words.
	minColumnWidth = 6
)

// gutter is the empty strip between two columns.
type gutter struct{ left, right float64 }

// admit narrows the gutter to leave the line on one side, or reports that the line crosses it.
func (g *gutter) admit(line Line) bool {
	narrowed := *g
	if g.isLeftOf(line) {
		narrowed.right = min(g.right, line.Left)
	} else {
		narrowed.left = max(g.left, line.Right)
	}
	if narrowed.right-narrowed.left < wideGap/2*line.height() {
		return false
	}
	*g = narrowed
	return true
}

func (g *gutter) isLeftOf(line Line) bool { return line.Left+line.Right > g.left+g.right }

// orderColumns sorts columns that were drawn row by row, so that each is read to its end.
// The order of drawing is otherwise the best guide there is, and is kept.
func orderColumns(lines []Line, columns int) {
	if columns < 2 {
		return
	}
	done := 0
	for i := 0; i+1 < len(lines); i++ {
		a, b := lines[i], lines[i+1]
		if a.gap(b.Box) < wideGap*a.height() || a.leading(b.Box) > a.height() {
			continue
		}
		g := gutter{min(a.Right, b.Right), max(a.Left, b.Left)}
		start, end := i, i+2
		for end < len(lines) && areNear(lines[end-1], lines[end]) && g.admit(lines[end]) {
			end++
		}
		for start > done && areNear(lines[start-1], lines[start]) && g.admit(lines[start-1]) {
			start--
		}
		// A short block may be no more than a wide space, and must not hide the columns around it.
		if sortBlock(lines[start:end], g, columns) || end-start > 8 {
			done, i = end, end-1
		}
	}
}

func areNear(a, b Line) bool { return a.leading(b.Box) < 3*max(a.height(), b.height()) }

// sortBlock puts one side of the gutter after the other, unless the block is a table.
func sortBlock(block []Line, g gutter, columns int) bool {
	var first, second []Line
	for _, line := range block {
		if g.isLeftOf(line) {
			second = append(second, line)
		} else {
			first = append(first, line)
		}
	}
	if !isProse(first) || !isProse(second) {
		return false
	}
	if runsRightToLeft(first) {
		first, second = second, first
	}
	orderColumns(first, columns-1)
	orderColumns(second, columns-1)
	copy(block, slices.Concat(first, second))
	return true
}

// isProse tells running text from a table's cells: its lines fill
// their column, and its sentences run on from one to the next.
func isProse(lines []Line) bool {
	if len(lines) < 2 {
		return false
	}
	var widths []float64
	for _, line := range lines {
		widths = append(widths, line.width())
	}
	usual := median(widths)
	var full, runOn, closed, letters, others int
	var punctuated bool
	for i, line := range lines {
		if alike(line.width(), usual, 0.3) && line.width() > minColumnWidth*line.height() {
			full++
		}
		if first, _ := utf8.DecodeRuneInString(line.Text); i > 0 && unicode.IsLetter(first) && !unicode.IsUpper(first) {
			runOn++
		}
		if endsSentence(line.Text) {
			closed++
		}
		punctuated = punctuated || endsSentence(line.Text) || endsInHyphen(line.Text) || strings.Contains(line.Text, ". ") || strings.ContainsAny(line.Text, "。，")
		letters += count(line.Text, inWord) - count(line.Text, unicode.IsDigit)
		others += count(line.Text, func(r rune) bool { return r != ' ' && !unicode.IsLetter(r) && !unicode.IsMark(r) })
	}
	n := len(lines)
	return punctuated && 5*full >= 3*n && 3*runOn >= n-1 && 2*closed <= n && letters > 5*others
}

func endsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return unicode.Is(unicode.Sentence_Terminal, last)
}

func runsRightToLeft(lines []Line) bool {
	var balance int
	for _, line := range lines {
		balance += 2*count(line.Text, func(r rune) bool { return unicode.In(r, unicode.Arabic, unicode.Hebrew) }) - count(line.Text, unicode.IsLetter)
	}
	return balance > 0
}
