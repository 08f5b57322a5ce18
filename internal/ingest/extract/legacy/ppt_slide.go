package legacy

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// The records inside a slide.
const (
	rtSlideAtom         = 1007
	rtDrawing           = 1036
	rtFooterPlaceholder = 1056
	rtObjectRefAtom     = 3009
	rtPlaceholderAtom   = 3011
	rtOutlineRefAtom    = 3998
	rtTextHeaderAtom    = 3999
	rtTextCharsAtom     = 4000
	rtTextBytesAtom     = 4008
	rtString            = 4026
	rtFooters           = 4057
	rtTags              = 5000
	rtBinaryTag         = 5002
	rtBinaryTagData     = 5003
	rtComment           = 12000
)

// The records that mark a field in a text.
const (
	rtSlideNumberField = 4056
	rtDateField        = 4087
	rtGenericDateField = 4088
	rtHeaderField      = 4089
	rtFooterField      = 4090
	rtRTFDateField     = 4117
)

// The roles of a text body.
const (
	roleTitle       = 0
	roleOther       = 4
	roleCentreTitle = 6
)

// textBody is the text of one shape.
type textBody struct {
	role  int
	chars block
	width int // of a character, in bytes
}

// addText gathers text bodies from a row of records, in which a header begins each.
func addText(bodies []textBody, record node) []textBody {
	if record.kind == rtTextHeaderAtom {
		return append(bodies, textBody{role: record.u32(0)})
	}
	if len(bodies) == 0 {
		return nil
	}
	body := &bodies[len(bodies)-1]
	switch record.kind {
	case rtTextCharsAtom:
		body.chars, body.width = record.block, 2
	case rtTextBytesAtom:
		body.chars, body.width = record.block, 1
	case rtSlideNumberField, rtDateField, rtGenericDateField, rtHeaderField, rtFooterField, rtRTFDateField:
		// The text has a "*" where the field's value is shown.
		if star := body.chars.cut(record.u32(0)*body.width, body.width); star.u16(0) == '*' {
			star[0] = ' '
		}
	}
	return bodies
}

func (b textBody) text() []byte {
	if b.width == 2 {
		return b.chars.utf16()
	}
	return b.chars.latin1()
}

// pageWriter writes a slide, its notes or its master.
type pageWriter struct {
	*presentation
	*slide

	givesTitle, isMaster bool
}

func (p *presentation) writeSlide(s *slide, first bool) error {
	const showsMaster = 1
	record, err := pageWriter{presentation: p, slide: s, givesTitle: first}.write()
	if err != nil {
		return err
	}
	if record.kind == 0 {
		p.host.Lose("a slide", content.Damaged("it is missing"))
	}
	atom := record.child(rtSlideAtom)
	if notes := p.notes[atom.u32(16)]; notes != nil {
		delete(p.notes, notes.id)
		if _, err := (pageWriter{presentation: p, slide: notes}).write(); err != nil {
			return err
		}
	}
	p.writeComments(record)
	if master := p.masters[atom.u32(12)]; master != nil && atom.u16(20)&showsMaster != 0 {
		delete(p.masters, master.id)
		p.out.BeginAside()
		defer p.out.EndAside()
		_, err = pageWriter{presentation: p, slide: master, isMaster: true}.write()
	}
	return err
}

func (w pageWriter) write() (node, error) {
	record, err := w.live(w.persistID)
	if err != nil {
		return record, err
	}
	if err := eachShape(record.child(rtDrawing).child(artDrawing), 0, w.writeShapes); err != nil {
		return record, err
	}
	for _, body := range w.outline { // what no shape has claimed
		w.writeBody(body, node{})
		w.out.Paragraph()
	}
	w.writeFooters(record)
	return record, nil
}

// writeShapes takes one shape, or the cells of a table, which are stored in any order.
func (w pageWriter) writeShapes(shapes ...node) error {
	type cell struct {
		shape     node
		left, top int32
	}
	cells := make([]cell, len(shapes))
	for i, shape := range shapes {
		anchor := shape.child(artChildAnchor)
		cells[i] = cell{shape, int32(anchor.u32(0)), int32(anchor.u32(4))}
	}
	slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Or(cmp.Compare(a.top, b.top), cmp.Compare(a.left, b.left)) })
	for i, cell := range cells {
		if i > 0 && cell.top != cells[i-1].top {
			w.out.Break()
		}
		if err := w.writeShape(cell.shape); err != nil {
			return err
		}
		w.out.Tab()
	}
	w.out.Paragraph()
	return nil
}

func (w pageWriter) writeShape(shape node) error {
	var bodies []textBody
	for record := range shape.child(artClientTextbox).children() {
		bodies = addText(bodies, record)
		if i := record.u32(0); record.kind == rtOutlineRefAtom && i >= 0 && i < len(w.outline) {
			bodies = append(bodies, w.outline[i])
			w.outline[i] = textBody{}
		}
	}
	client := shape.child(artClientData)
	for _, body := range bodies {
		w.writeBody(body, client)
	}
	writeParagraphs(&w.out, shape.wordArt(), false)
	if picture, _ := shape.child(artOptions).option(optionPicture); picture != 0 && !w.isMaster {
		w.hasPictures = true
	}
	if object := client.child(rtObjectRefAtom); object.kind != 0 {
		return w.writeObject(object.u32(0))
	}
	return w.host.Check()
}

func (w pageWriter) writeBody(body textBody, client node) {
	const firstFooter, lastFooter = 7, 10 // the date, the slide's number, the footer and the header
	text, placeholder := body.text(), client.child(rtPlaceholderAtom).u8(4)
	if placeholder >= firstFooter && placeholder <= lastFooter || client.child(rtFooterPlaceholder).kind != 0 {
		writeParagraphs(&w.out, text, true)
		return
	}
	if w.isMaster && (placeholder != 0 || body.role != roleOther) { // "Click to edit Master title style"
		return
	}
	if w.givesTitle && w.title == "" && (body.role == roleTitle || body.role == roleCentreTitle) {
		w.title = string(bytes.Join(bytes.Fields(text), []byte{' '}))
	}
	writeText(&w.out, text)
}

// writeFooters adds the header, the footer and the typed date of a slide or of the whole document.
func (p *presentation) writeFooters(parent node) {
	for footers := range parent.all(rtFooters) {
		for text := range footers.all(rtString) {
			writeParagraphs(&p.out, text.utf16(), true)
		}
	}
}

func (p *presentation) writeComments(slide node) {
	const author, text = 0, 1
	for tag := range slide.child(rtTags).all(rtBinaryTag) {
		for comment := range tag.child(rtBinaryTagData).all(rtComment) {
			for part := range comment.all(rtString) {
				if part.instance == author || part.instance == text {
					writeParagraphs(&p.out, part.utf16(), part.instance == author)
				}
			}
		}
	}
}
