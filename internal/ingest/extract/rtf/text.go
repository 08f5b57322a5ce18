package rtf

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// These are no font's number.
const (
	defaultFont = math.MinInt + iota // the one that \deff names
	noFont                           // text is in the document's code page
)

// symbolPage is the code page of fonts such as Wingdings.
const symbolPage = 42

// charsetPages gives the code page for a font's \fcharset.
var charsetPages = map[int]int{
	0: ole.Western, 2: symbolPage, 77: 10000, 78: 932, 79: 949, 80: 936, 81: 950, 89: 10007,
	128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255,
	178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850,
}

// characters gives the text of the controls that stand for some.
var characters = map[string]string{
	"emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”",
	"~": " ", "emspace": " ", "enspace": " ", "qmspace": " ", "_": "-", "zwnj": "\u200C", "zwj": "\u200D",
}

func (r *reader) setCodePage(t token) bool {
	switch string(t.data) {
	case "ansicpg":
		r.codePage = t.value
	case "mac":
		r.codePage = 10000
	case "pc":
		r.codePage = 437
	case "pca":
		r.codePage = 850
	case "deff":
		r.defaultFont = t.value
	case "fcharset":
		r.setFontPage(charsetPages[t.value])
	case "cpg":
		r.setFontPage(t.value)
	default:
		return false
	}
	return true
}

func (r *reader) setFontPage(page int) {
	if r.fontTable {
		r.fontPages[r.font] = page
	}
}

// flush decodes the pending letters in the code page of their font.
func (r *reader) flush() {
	text := r.pending
	r.pending = r.pending[:0]
	if !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf }) {
		r.write(text)
		return
	}
	font := r.font
	if font == defaultFont {
		font = r.defaultFont
	}
	if page := cmp.Or(r.fontPages[font], r.codePage); page != symbolPage {
		r.write(ole.Decode(text, page))
		return
	}
	r.write(bytes.Map(func(c rune) rune {
		if c >= utf8.RuneSelf {
			return ' '
		}
		return c
	}, text))
}

// writeSpecial writes the character or the break that a control stands for, if any.
func (r *reader) writeSpecial(t token) bool {
	switch string(t.data) {
	case "u":
		r.writeUnicode(t.value)
		r.toSkip = r.fallback
	case "par", "\n", "\r", "sect", "page", "column", "row", "nestrow":
		if r.fromText { // each line of the mail is a paragraph
			r.separate(endLine)
		} else {
			r.separate((*content.Builder).Paragraph)
		}
	case "line":
		r.separate((*content.Builder).Break)
	case "tab", "cell", "nestcell", "pmartabql", "pmartabqc", "pmartabqr":
		r.separate((*content.Builder).Tab)
	default:
		text, ok := characters[string(t.data)]
		r.write([]byte(text))
		return ok
	}
	return true
}

func endLine(out *content.Builder) { out.WriteVerbatim([]byte("\n")) }

// writeUnicode takes a unit of UTF-16, which most writers give as a signed number.
func (r *reader) writeUnicode(value int) {
	c := rune(value)
	if c < 0 {
		c += 1 << 16
	}
	switch {
	case c >= 0xD800 && c < 0xDC00:
		r.surrogate = c
		return
	case utf16.IsSurrogate(c):
		c = utf16.DecodeRune(r.surrogate, c)
	case c >= 0xF000 && c <= 0xF0FF, c == '\u2028': // a symbol font's picture, and the line break of macOS
		c = ' '
	}
	r.surrogate = 0
	r.write(utf8.AppendRune(nil, c))
}

func (r *reader) isShown() bool { return r.out != nil && !r.deleted && !r.rtfOnly }

func (r *reader) separate(with func(*content.Builder)) {
	if r.isShown() {
		with(r.out)
	}
}

func (r *reader) write(text []byte) {
	if len(text) == 0 || !r.isShown() {
		return
	}
	if r.raised != r.wasRaised && r.touchesNoteMark(text) {
		r.out.Space()
	}
	r.wasRaised = r.raised
	if r.fromHTML {
		r.out.WriteVerbatim(text)
	} else {
		r.out.Write(text)
	}
}

// touchesNoteMark reports whether a note's mark meets a word where text begins.
// Raised letters, as in "1st", belong to their word unless a note follows.
func (r *reader) touchesNoteMark(text []byte) bool {
	mark, _ := utf8.DecodeRune(text)
	word, _ := utf8.DecodeLastRune(r.out.Bytes())
	if r.wasRaised {
		mark, word = word, mark
	}
	const formatting = 200 // the most that writers put between a mark and its note
	beforeNote := r.raised && bytes.Contains(r.rest[:min(len(r.rest), formatting)], []byte(`\footnote`))
	return (beforeNote || unicode.IsDigit(mark)) && (unicode.IsLetter(word) || unicode.IsDigit(word))
}
