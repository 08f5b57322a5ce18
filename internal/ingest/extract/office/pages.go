package office

import (
	"bytes"
	"unicode"
)

// breakKind says why a page begins.
type breakKind uint8

const (
	slideStart  breakKind = iota // of the first slide too
	hardBreak                    // the author put it there
	breakBefore                  // a paragraph wants to be the first on its page
	softBreak                    // the program ended a page there when it last saved
)

// pageBreaks notes where pages begin. The text does not change for it, so a
// sentence runs on from one page to the next.
type pageBreaks struct {
	places    []breakPlace
	hasSlides bool
	blocks    int // paragraphs and tables begun since the last hard break
	section   int // how many places there were after the break that began this section

	// Each cell of a row that spans two pages records the same break.
	rows, inRow, inCell int
}

// breakPlace counts the breaks between two characters. Word records a soft
// break after a hard one as well, so only the greater count is true.
type breakPlace struct{ offset, hard, soft int }

func (p *pageBreaks) add(offset int, kind breakKind) {
	if len(p.places) == 0 || p.places[len(p.places)-1].offset != offset {
		p.places = append(p.places, breakPlace{offset: offset})
	}
	place := &p.places[len(p.places)-1]
	switch kind {
	case slideStart:
		p.hasSlides = true
		place.hard++
	case hardBreak:
		p.blocks = 0
		place.hard++
	case breakBefore:
		if p.blocks > 1 && p.rows == 0 { // in a cell it is ignored, or recorded as a soft break
			p.blocks = 1
			place.hard++
		}
	case softBreak:
		p.inCell++
		if p.rows == 0 || p.inCell > p.inRow {
			p.inRow = p.inCell
			place.soft++
		}
	}
}

// continueSection takes back the break that began this section.
func (p *pageBreaks) continueSection() {
	if p.section > 0 {
		p.places[p.section-1].hard--
		p.section = 0
	}
}

func (p *pageBreaks) row(n *node) {
	if p.rows == 0 {
		p.inRow = 0
	}
	p.rows++
	n.atEnd(func() { p.rows-- })
}

func (p *pageBreaks) cell() {
	if p.rows == 1 {
		p.inCell = 0
	}
}

// offsets moves each break on to the start of a word. A text that records no
// break has no pages, since it may be of any length.
func (p *pageBreaks) offsets(text []byte) []int {
	var offsets []int
	at := 0
	for _, place := range p.places {
		if place.offset > at {
			at = nextWord(text, place.offset)
		}
		for range max(place.hard, place.soft) {
			offsets = append(offsets, at)
		}
	}
	if p.hasSlides || offsets == nil {
		return offsets
	}
	return append([]int{0}, offsets...)
}

// nextWord takes the marks of Chinese and Japanese for spaces, which those lack.
func nextWord(text []byte, from int) int {
	separates := func(r rune) bool { return unicode.IsSpace(r) || r == '。' || r == '、' || r == '，' }
	rest := bytes.TrimLeftFunc(text[from:], func(r rune) bool { return !separates(r) })
	return len(text) - len(bytes.TrimLeftFunc(rest, separates))
}
