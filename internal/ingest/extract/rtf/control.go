package rtf

import "github.com/termflow/termflow/internal/ingest/extract/content"

// control acts on a control word. Most are formatting, and change nothing here.
func (r *reader) control(t token) error {
	if r.toSkip > 0 && len(t.data) == 1 && !isLetter(t.data[0]) { // a symbol can be the fallback of a \u
		r.toSkip--
		return nil
	}
	r.flush()
	r.toSkip = 0
	if r.setState(t) || r.setCodePage(t) || r.writeSpecial(t) {
		return nil
	}
	_, err := r.destination(t.data)
	return err
}

func (r *reader) setState(t token) bool {
	on := t.value != 0
	switch string(t.data) {
	case "plain":
		r.font, r.deleted, r.raised = defaultFont, false, false
	case "f":
		r.font = t.value
	case "uc":
		r.fallback = max(t.value, 0)
	case "deleted", "mvf": // the second is where moved text came from
		r.deleted = on
	case "super", "up":
		r.raised = on
	case "nosupersub", "sub":
		r.raised = false
	case "fromhtml":
		r.fromHTML = on
	case "fromtext":
		r.fromText = true
	case "htmlrtf":
		r.rtfOnly = on && r.fromHTML
	default:
		return false
	}
	return true
}

// destination directs the text of the open group, if it knows the name.
func (r *reader) destination(name []byte) (known bool, err error) {
	switch string(name) {
	case "fonttbl":
		r.out, r.fontTable = nil, true
	case "info":
		r.out, r.font = nil, noFont
	case "title":
		r.restart(&r.title)
	case "author":
		r.restart(&r.author)
	case "creatim":
		err = r.readTime(&r.created)
	case "revtim":
		err = r.readTime(&r.saved)

	case "header", "headerl", "headerr", "headerf", "footer", "footerl", "footerr", "footerf":
		r.out = &r.margins
		r.out.Paragraph()
	case "footnote", "annotation", "shptxt", "dptxbxtext":
		r.beginNote()
	case "htmltag":
		r.rtfOnly, r.font = false, noFont
	case "upr": // holds its text twice, the second time in Unicode
		r.out, r.outer = nil, r.out
	case "ud":
		r.out = r.outer

	case "shpinst", "do", "shppict": // hold text boxes and pictures
	case "sn":
		r.restart(&r.property)
	case "sv":
		err = r.readShapeProperty()
	case "pict":
		r.hasPicture = true
		r.separate((*content.Builder).Space)
		err = r.skipGroup(nil)
	case "object":
		r.objectHadText = false
	case "objdata":
		err = r.readObject()
	case "result": // shows the object to readers that cannot open it
		if r.objectHadText {
			err = r.skipGroup(nil)
		}

	// Writers may leave out the star on these. shprslt repeats a shape for older readers.
	case "colortbl", "stylesheet", "listtable", "listoverridetable", "revtbl", "filetbl", "fldinst",
		"listtext", "pntext", "pn", "xe", "tc", "tcn", "shprslt", "nonshppict", "template", "NeXTGraphic":
		err = r.skipGroup(nil)
	default:
		return false, nil
	}
	return true, err
}

// restart directs the text to a value that replaces any earlier one.
func (r *reader) restart(value *content.Builder) {
	*value = content.Builder{}
	r.out = value
}

// beginNote directs text that stands outside the flow. In a header it stays an aside.
func (r *reader) beginNote() {
	switch {
	case r.deleted:
		r.out = nil
	case r.out == &r.body:
		r.out = &r.notes
	}
	r.raised = false
	r.separate((*content.Builder).Paragraph)
}

// readShapeProperty keeps the text of WordArt. Other values are numbers, names and pictures.
func (r *reader) readShapeProperty() error {
	switch string(r.property.Bytes()) {
	case "gtextUNICODE":
		r.beginNote()
		return nil
	case "pib":
		r.hasPicture = true
	}
	return r.skipGroup(nil)
}
