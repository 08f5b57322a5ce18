package office

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// flow lays out what both families of formats have: paragraphs, tables, and
// floats. A float is a text box, note, comment or chart. It may be anchored in
// the middle of a word, so its text waits until the paragraph has ended.
type flow struct {
	body, floats content.Builder
	floating     int // open floats
	paragraphs   int // open paragraphs of the body
	asides       int // open asides
	startsCell   bool
	pages        pageBreaks
	title        content.Capture
	inTitle      bool
	described    map[string]bool

	runs              int // of text, so far
	raised, wasRaised bool
	apart             bool // what comes next is no part of the last word
}

func (f *flow) out() *content.Builder {
	if f.floating > 0 {
		return &f.floats
	}
	return &f.body
}

// write adds a run of text. Formats split words over runs at will, but a raised
// run is a note's mark, unless it is the end of an ordinal such as 2nd.
func (f *flow) write(text []byte) {
	out := f.out()
	first, _ := utf8.DecodeRune(text)
	if f.raised != f.wasRaised {
		last, _ := utf8.DecodeLastRune(out.Bytes())
		isOrdinal := f.raised && unicode.IsDigit(last) && unicode.IsLetter(first)
		f.apart = f.apart || !isOrdinal
	}
	if f.apart && (unicode.IsLetter(first) || unicode.IsNumber(first)) {
		out.Space()
	}
	f.apart, f.wasRaised = false, f.raised
	f.runs++
	out.Write(text)
}

// writeBlock adds text that stands alone, such as a label.
func (f *flow) writeBlock(text string) {
	f.out().Paragraph()
	f.out().Write([]byte(text))
	f.out().Paragraph()
}

func (f *flow) append(part content.Content) {
	f.out().Paragraph()
	f.out().Append(part)
	f.out().Paragraph()
}

func (f *flow) paragraph(n *node) {
	if !f.startsCell {
		f.out().Paragraph()
	}
	f.startsCell = false
	if f.floating > 0 {
		return
	}
	f.pages.blocks++
	f.paragraphs++
	n.atEnd(func() {
		f.paragraphs--
		if f.paragraphs == 0 {
			f.placeFloats()
		}
	})
}

func (f *flow) table(n *node) {
	f.out().Paragraph()
	n.atEnd(f.out().Paragraph)
}

func (f *flow) row(n *node) {
	f.out().Break()
	if f.floating == 0 {
		f.pages.row(n)
	}
}

func (f *flow) cell(n *node) {
	f.startsCell = true
	if f.floating == 0 {
		f.pages.cell()
	}
	n.atEnd(func() {
		f.startsCell = false
		f.out().Tab()
	})
}

// beginFloat returns the call that ends it.
func (f *flow) beginFloat() (end func()) {
	raised, wasRaised, apart := f.raised, f.wasRaised, f.apart
	f.raised = false
	f.floating++
	f.floats.Paragraph()
	return func() {
		f.floats.Paragraph()
		f.floating--
		f.raised, f.wasRaised, f.apart = raised, wasRaised, apart
		if f.paragraphs == 0 {
			f.placeFloats()
		}
	}
}

func (f *flow) placeFloats() {
	if f.floating == 0 && len(f.floats.Bytes()) > 0 {
		f.append(f.floats.Content(content.Properties{}))
		f.floats = content.Builder{}
	}
}

// beginAside returns the call that ends it.
func (f *flow) beginAside() (end func()) {
	out := f.out()
	out.BeginAside()
	f.asides++
	return func() {
		f.asides--
		out.EndAside()
	}
}

var pictureFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\.(png|jpe?g|gif|bmp|tiff?|[ew]mf|svg|webp)(@[\w.]+)?$`)
})

// describe adds the description of a picture or shape, unless it is only the
// name of its file. Word states it twice, for the picture and for its frame.
func (f *flow) describe(description string) {
	if description == "" || f.described[description] || pictureFile().MatchString(description) {
		return
	}
	if f.described == nil {
		f.described = map[string]bool{}
	}
	f.described[description] = true
	defer f.beginFloat()()
	defer f.beginAside()()
	f.writeBlock(description)
}

// beginTitle returns the call that ends it. The first title with text counts.
func (f *flow) beginTitle() (end func()) {
	out := f.out()
	if f.title.Text != "" || f.inTitle {
		return func() {}
	}
	f.inTitle = true
	f.title.Begin(out)
	return func() {
		f.inTitle = false
		f.title.End(out)
	}
}

// breakPage records a page break, unless it is in a float.
func (f *flow) breakPage(kind breakKind) {
	if f.floating > 0 {
		return
	}
	if kind == hardBreak {
		f.placeFloats()
	}
	f.pages.add(len(f.body.Bytes()), kind)
}

func (f *flow) content(properties content.Properties) content.Content {
	properties.Title = cmp.Or(properties.Title, strings.Join(strings.Fields(f.title.Text), " "))
	found := f.body.Content(properties)
	found.Pages = f.pages.offsets(found.Text)
	return found
}
