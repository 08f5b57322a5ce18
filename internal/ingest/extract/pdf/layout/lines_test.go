package layout_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/pdf/layout"
)

// printed is a page whose glyphs are half as wide as they are high.
type printed struct {
	chars     []rune
	boxes     []layout.Box
	baselines []float64
	runs      []int
	asked     int
}

// typeset prints text in which { } enclose a superscript and [ ] a subscript, < steps
// back by one glyph, and | is a break that was guessed where the line goes on.
func typeset(text string) *printed {
	p := &printed{}
	x, y, rise, size, run := 0.0, 0.0, 0.0, 10.0, 0
	for _, char := range text {
		switch char {
		case '{':
			rise, size, run = 4, 7, run+1
		case '[':
			rise, size, run = -2, 7, run+1
		case '}', ']':
			rise, size, run = 0, 10, run+1
		case '<':
			x -= size / 2
		default:
			width := size / 2
			switch char {
			case '|':
				char, width = '\n', 0
			case '\n':
				x, y, width, run = 0, y-12, 0, run+1
			}
			p.chars, p.baselines, p.runs = append(p.chars, char), append(p.baselines, y+rise), append(p.runs, run)
			p.boxes = append(p.boxes, layout.Box{Left: x, Bottom: y + rise - size/5, Right: x + width, Top: y + rise + size*4/5})
			x += width
		}
	}
	return p
}

func (p *printed) Box(i int) layout.Box {
	p.asked++
	return p.boxes[i]
}

func (p *printed) Baseline(i int) float64 { return p.baselines[i] }

func (p *printed) OneRun(first, last int) bool { return p.runs[first] == p.runs[last] }

func (p *printed) lines() string {
	var texts []string
	for _, line := range layout.Lines(p.chars, p) {
		texts = append(texts, line.Text)
	}
	return strings.Join(texts, "/")
}

func checkLines(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got := typeset(text).lines(); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAccentsJoinTheLettersUnderThem(t *testing.T) {
	checkLines(t, map[string]string{
		"Br¨<ucke und H¨<ofe":        "Brücke und Höfe",
		"Bru<¨cke":                   "Brücke",
		"a ´<ecole":                  "a école",
		"voila<` tout":               "voilà tout",
		"na¨<ıve Mart´<ın":           "naïve Martín",
		"gar¸<con garc<¸on":          "garçon garçon",
		"Dvoˇ<r´<ak Erd˝<os":         "Dvořák Erdős",
		"Vie<ˆ<´t":                   "Viết",
		"|´|<Ecole":                  "École",
		"Muller kam<<<<<<<<<¨":       "Müller kam",
		"Br\x7f<ucke e\x0bect \x0cn": "Brücke effect fin",
		"fine \x0bx":                 "fine x",
		"run `a` in ~user, x^a d´or": "run `a` in ~user, x^a d´or",
	})
}

func TestFootnoteMarksAreNoPartOfAWord(t *testing.T) {
	checkLines(t, map[string]string{
		"the treaty{1}| was signed":        "the treaty 1 was signed",
		"Lisbon{12}, Porto.{3} EU{4,5}":    "Lisbon 12, Porto. 3 EU 4,5",
		"in 1990{4} by Smith{a}, Java{TM}": "in 1990 4 by Smith a, Java TM",
		"{1}Department of bees":            "1 Department of bees",
		"the treaty² holds 5 m²":           "the treaty ² holds 5 m²",
		"x{2} 5km{2} Ca{2+} {14}C 2{nd}":   "x2 5km2 Ca2+ 14C 2nd",
		"H|[2]|O and CO[2] in M{me} B12":   "H2O and CO2 in Mme B12",
	})
}

func TestWideGapsPartLines(t *testing.T) {
	checkLines(t, map[string]string{"one two    three\nfour    five six\nseven": "one two/three/four/five six/seven"})
}

func TestPlainLinesAreNotMeasuredWordByWord(t *testing.T) {
	const lines, words = 50, 12
	p := typeset(strings.Repeat(strings.Repeat("word ", words)+"\n", lines))
	if got := strings.Count(p.lines(), "/") + 1; got != lines || p.asked > lines*words*2/3 {
		t.Errorf("got %d lines for %d boxes", got, p.asked)
	}
}

func FuzzLayout(f *testing.F) {
	f.Add("Br¨<ucke{1} eco-\nsystem    right co-\nlumn\n\n\n7")
	f.Add("a-\nb-\nc\u00AD\nund x\uFFFE")
	f.Fuzz(func(t *testing.T, text string) {
		p := typeset(text)
		page := layout.Page{Box: layout.Box{Bottom: -100, Right: 500, Top: 10}, Lines: layout.Lines(p.chars, p)}
		pages := []layout.Page{page, layout.PageOfText(text), page}
		pages[2].Lines = slices.Clone(page.Lines)
		var before int
		for _, page := range pages {
			for _, line := range page.Lines {
				before += strings.Count(line.Text, "e")
			}
		}
		got := layout.Assemble(pages, content.Properties{})
		if after := strings.Count(contenttest.Marked(t, got), "e"); after != before || len(got.Pages) != len(pages) {
			t.Errorf("%d letters became %d, on %d pages", before, after, len(got.Pages))
		}
	})
}
