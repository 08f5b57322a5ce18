package legacy

import (
	"cmp"
	"fmt"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// A document's text is one run of characters, which holds these stories in a row.
const (
	storyMain = iota
	storyFootnotes
	storyHeaders
	storyMacros
	storyComments
	storyEndnotes
	storyTextboxes
	storyHeaderTextboxes
)

// The structures that the file information block (FIB) locates, by their number in it.
const (
	fibFootnoteMarks = 2
	fibFormatPages   = 12
	fibPieces        = 33
	fibEndnoteMarks  = 46
	fibDrawings      = 50
)

// The FIB's flags.
const (
	flagFastSaved = 0x0004
	flagEncrypted = 0x0100
	flagTable1    = 0x0200
)

// document is a Word file. A position counts characters in its text, and an offset bytes in its main stream.
type document struct {
	source

	main, table block
	lengths     block // of the stories
	locations   block // of the structures in table
	word6       bool  // or Word 95, whose text is all in codePage
	codePage    int

	pieces    []piece
	runs      []run
	noteMarks map[int]bool // by position
	data      block        // the Data stream, once it is needed
}

func readDOC(s source) (content.Content, error) {
	d := &document{source: s, codePage: ole.Western}
	for _, step := range []func() error{d.readFIB, d.readPieces, d.readRuns} {
		if err := step(); err != nil {
			return content.Content{}, err
		}
	}
	w := &storyWriter{document: d}
	if err := w.writeAll(); err != nil {
		return content.Content{}, err
	}
	if len(w.out.Bytes()) == 0 && w.hasPictures {
		return content.Content{}, content.ErrNoText
	}
	return w.out.Content(s.summary.Properties), nil
}

func (d *document) readFIB() (err error) {
	const firstWord6, firstWord97 = 101, 106
	if d.main, err = d.stream("WordDocument"); err != nil {
		return err
	}
	version, flags := d.main.u16(2), d.main.u16(10)
	switch {
	case d.main.u8(1)&0xFC != 0xA4 && d.main.u8(1) != 0x80: // the makers' marks vary with the edition
		return content.Damaged("its header is not Word's")
	case flags&flagEncrypted != 0:
		return content.ErrEncrypted
	case version < firstWord6:
		return fmt.Errorf("a document from before Word 6 %w", content.ErrUnsupported)
	case version < firstWord97:
		d.word6, d.codePage = true, cmp.Or(d.summary.CodePage, ole.Western)
		d.table, d.lengths, d.locations = d.main, d.main.from(0x34), d.main.from(0x58)
		return nil
	}
	d.lengths, d.locations = d.main.from(0x4C), d.main.cut(0x9A, 8*d.main.u16(0x98))
	if flags&flagTable1 != 0 {
		d.table, err = d.stream("1Table")
	} else {
		d.table, err = d.stream("0Table")
	}
	return err
}

func (d *document) structure(number int) block {
	return d.table.cut(d.locations.u32(8*number), d.locations.u32(8*number+4))
}

// story returns the positions at which a story begins and ends.
func (d *document) story(number int) (start, end int) {
	for i := range number + 1 {
		start, end = end, end+d.lengths.u32(4*i)
	}
	return start, end
}

func (w *storyWriter) writeAll() error {
	for _, story := range []int{storyMain, storyTextboxes, storyFootnotes, storyEndnotes, storyComments} {
		if err := w.writeStory(story); err != nil {
			return err
		}
	}
	if err := w.writeWordArt(); err != nil {
		return err
	}
	for _, object := range w.Storage.Storage("ObjectPool").Storages() {
		if err := w.appendObject(&w.out, object); err != nil {
			return err
		}
	}
	w.out.BeginAside()
	defer w.out.EndAside()
	if err := w.writeStory(storyHeaders); err != nil {
		return err
	}
	return w.writeStory(storyHeaderTextboxes)
}

// writeWordArt reads the drawings of the body and of the headers, where the watermark is.
func (w *storyWriter) writeWordArt() error {
	if w.word6 {
		return nil
	}
	rest := w.structure(fibDrawings)
	for rest = rest.from(nodeAt(rest, 0).size()); len(rest) > 0; {
		inHeader, drawing := rest.u8(0) == 1, nodeAt(rest, 1)
		rest = rest.from(1 + drawing.size())
		err := eachShape(drawing, 0, func(shapes ...node) error {
			for _, shape := range shapes {
				writeParagraphs(&w.out, shape.wordArt(), inHeader)
			}
			return w.host.Check()
		})
		if err != nil {
			return err
		}
	}
	return nil
}
