// Package layout turns the glyphs of printed pages back into running text. It mends the
// words that typesetting took apart, reads columns in order, and sets running headers aside.
package layout

import (
	"math"
	"slices"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// Box is a rectangle in points. Text runs along x, and y grows upwards.
type Box struct{ Left, Bottom, Right, Top float64 }

func (b Box) width() float64  { return b.Right - b.Left }
func (b Box) height() float64 { return b.Top - b.Bottom }

func (b Box) union(o Box) Box {
	return Box{min(b.Left, o.Left), min(b.Bottom, o.Bottom), max(b.Right, o.Right), max(b.Top, o.Top)}
}

// gap is the horizontal distance between two boxes, and negative if they overlap.
func (b Box) gap(o Box) float64 { return max(o.Left-b.Right, b.Left-o.Right) }

// leading is the vertical distance between two boxes, and negative if they overlap.
func (b Box) leading(o Box) float64 { return max(o.Bottom-b.Top, b.Bottom-o.Top) }

// level reports whether two boxes stand in one row.
func (b Box) level(o Box) bool { return b.leading(o) < -0.3*min(b.height(), o.height()) }

// Line is a stretch of text without a wide gap: a line of one column, or of a table's cell.
type Line struct {
	Box
	Text string
}

// Page holds its lines in the order in which they were drawn.
type Page struct {
	Box
	Lines []Line
	// Notes lie over the page: the values of form fields, and comments.
	Notes []string

	header, footer []Line
}

// Assemble returns the text of a document, and uses up its pages.
func Assemble(pages []Page, properties content.Properties) content.Content {
	separateFurniture(pages)
	for i := range pages {
		orderColumns(pages[i].Lines, maxColumns)
	}
	joinBrokenWords(pages)

	var b content.Builder
	for _, page := range pages {
		b.NewPage()
		writeAside(&b, page.header)
		writeLines(&b, page.Lines)
		for _, note := range page.Notes {
			b.Write([]byte(note))
			b.Paragraph()
		}
		writeAside(&b, page.footer)
	}
	return b.Content(properties)
}

func writeAside(b *content.Builder, lines []Line) {
	b.BeginAside()
	writeLines(b, lines)
	b.EndAside()
}

// writeLines keeps cells and paragraphs apart, so that no key phrase runs across them.
func writeLines(b *content.Builder, lines []Line) {
	pitch := usualPitch(lines)
	for i, line := range lines {
		switch previous := lines[max(i-1, 0)]; {
		case i == 0:
		case previous.level(line.Box) && previous.gap(line.Box) < looseSpace*line.height():
			b.Space()
		case previous.level(line.Box):
			b.Tab()
		case previous.Bottom-line.Bottom > 1.4*pitch:
			b.Paragraph()
		default:
			b.Break()
		}
		b.Write([]byte(line.Text))
	}
	b.Paragraph()
}

// usualPitch is the distance from one line of a paragraph to the next.
func usualPitch(lines []Line) float64 {
	var pitches []float64
	for i := 1; i < len(lines); i++ {
		if pitch := lines[i-1].Bottom - lines[i].Bottom; pitch > 0 && !lines[i-1].level(lines[i].Box) {
			pitches = append(pitches, min(pitch, 2*lines[i].height()))
		}
	}
	return median(pitches)
}

// median sorts the values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// alike reports whether two lengths differ by no more than that share of the longer.
func alike(a, b, share float64) bool { return math.Abs(a-b) <= share*max(a, b) }
