package legacy

import (
	"bytes"
	"unicode"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// The control characters in Word's text.
const (
	markPicture        = 0x01
	markNote           = 0x02
	markComment        = 0x05
	markCell           = 0x07
	markShape          = 0x08
	markFieldBegin     = 0x13
	markFieldResult    = 0x14
	markFieldEnd       = 0x15
	markColumn         = 0x0E
	markFixedHyphen    = 0x1E
	markOptionalHyphen = 0x1F
)

// storyWriter turns a document's characters into text.
type storyWriter struct {
	*document

	out         content.Builder
	hasPictures bool
	afterCell   bool

	// A field is its instruction and then its result, and either may hold more fields.
	depth       int    // how many fields are open
	hiddenFrom  int    // the depth of the outermost that is still in its instruction, or 0
	instruction []byte // of that field
	settings    int    // of that field, as an offset in the Data stream
}

func (w *storyWriter) writeStory(number int) error {
	w.depth, w.hiddenFrom = 0, 0
	w.out.Paragraph()
	wasRaised := false
	for position, end := w.story(number); position < end; {
		if err := w.host.Check(); err != nil {
			return err
		}
		text, length, format := w.textAt(position, end)
		if length == 0 && number == storyMain {
			return content.Damaged("its text is cut short")
		}
		if length == 0 {
			break
		}
		// A note's mark that was typed in is ordinary text, and would join the word before it.
		first := rune(block(text).u8(0))
		if w.noteMarks[position] && first != markNote || format.superscript && !wasRaised && unicode.IsDigit(first) {
			text = append([]byte{' '}, text...)
		}
		if err := w.write(text, format); err != nil {
			return err
		}
		position, wasRaised = position+length, format.superscript
	}
	if w.hiddenFrom > 0 { // a stray mark, and no field
		writeText(&w.out, w.instruction)
	}
	return nil
}

func (w *storyWriter) write(text []byte, f format) error {
	for len(text) > 0 {
		n := 0
		for n < len(text) && text[n] >= ' ' {
			n++
		}
		switch {
		case n == 0:
			n = 1
			if err := w.writeMark(text[0], f); err != nil {
				return err
			}
		case f.deleted:
		case w.hiddenFrom > 0:
			w.instruction = append(w.instruction, text[:n]...)
		default:
			w.out.Write(text[:n])
			w.afterCell = false
		}
		text = text[n:]
	}
	return nil
}

func (w *storyWriter) writeMark(mark byte, f format) error {
	switch {
	case mark == markFieldBegin:
		w.depth++
		if w.hiddenFrom == 0 {
			w.hiddenFrom, w.instruction, w.settings = w.depth, w.instruction[:0], -1
		}
	case mark == markFieldResult, mark == markFieldEnd:
		ended := w.hiddenFrom > 0 && w.hiddenFrom == w.depth
		if mark == markFieldEnd {
			w.depth = max(w.depth-1, 0)
		}
		if ended {
			w.hiddenFrom = 0
		}
		if ended && !f.deleted {
			return w.endInstruction(mark == markFieldResult)
		}
	case w.hiddenFrom > 0 && mark == markPicture:
		w.settings = f.dataOffset
	case w.hiddenFrom > 0:
		w.instruction = append(w.instruction, mark)
	case !f.deleted, mark == markCell:
		w.writeLayout(mark)
	}
	return nil
}

func (w *storyWriter) writeLayout(mark byte) {
	switch mark {
	case markNote, markComment, markOptionalHyphen:
	case markShape: // its anchor may be anywhere, even inside a word
		w.hasPictures = true
	case markPicture:
		w.hasPictures = true
		w.out.Space()
	case markFixedHyphen:
		w.out.Write([]byte{'-'})
	case markCell:
		w.out.Tab()
		if w.afterCell { // a row ends with one more
			w.out.Break()
		}
	case '\t':
		w.out.Tab()
	case '\v', '\n':
		w.out.Break()
	case '\r', '\f', markColumn:
		w.out.Paragraph()
	default:
		w.out.Space()
	}
	w.afterCell = mark == markCell
}

// endInstruction deals with the few fields that do not simply show their result.
func (w *storyWriter) endInstruction(hasResult bool) error {
	name, arguments, _ := bytes.Cut(bytes.TrimSpace(w.instruction), []byte{' '})
	switch string(bytes.ToUpper(name)) {
	case "NOTEREF": // repeats a note's mark
		w.out.Space()
	case "EQ": // a reading aid above its word: \o\ad(\s\up 9(aid),word)
		if at := bytes.LastIndex(arguments, []byte(`\s\up`)); at >= 0 && !hasResult {
			_, word, _ := bytes.Cut(arguments[at:], []byte{')'})
			w.out.Write(bytes.Trim(word, ",;) "))
		}
	case "FORMDROPDOWN":
		return w.writeChoice()
	}
	return nil
}

// writeChoice adds the chosen entry of a form's list, which is in the field's settings (FFData).
func (w *storyWriter) writeChoice() (err error) {
	const headerSize, unchosen, textsBeforeList = 0x44, 25, 5
	if w.data == nil {
		if w.data, err = w.Read("Data"); err != nil {
			return err
		}
	}
	afterText := func(b block) block { return b.from(2 + 2*b.u16(0)) }
	settings := w.data.from(w.settings).from(headerSize)
	choice := settings.u16(4) >> 2 & 0x1F
	rest := afterText(settings.from(10)).from(2) // the field's name
	if choice == unchosen {
		choice = min(rest.u16(0), unchosen)
	}
	rest = rest.from(2)
	for range textsBeforeList {
		rest = afterText(rest).from(2)
	}
	if choice >= rest.u16(2) {
		return nil
	}
	rest = rest.from(6)
	for range choice {
		rest = afterText(rest)
	}
	entry := rest.cut(2, 2*rest.u16(0))
	if err := w.host.Spend(int64(len(entry))); err != nil { // many fields can share it
		return err
	}
	w.out.Space()
	w.out.Write(entry.utf16())
	w.out.Space()
	return nil
}
