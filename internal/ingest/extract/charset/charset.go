// Package charset tells text from binary data and turns it into clean UTF-8.
package charset

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/lookup"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/transform"
)

const (
	// HeadSize is how many leading bytes decide whether data is text.
	HeadSize = 8 << 10
	// sampleSize bounds what chardet reads: at its 8 MB/s, a large file would take half a minute.
	sampleSize = 64 << 10

	esc = 0x1b
)

// ErrUnknown reports text whose encoding is neither stated nor recognised.
var ErrUnknown = errors.New("it is not UTF-8, and its encoding cannot be guessed")

// aliases turns the spellings of Windows and Python into web names.
var aliases = strings.NewReplacer("latin-", "latin", "cp932", "sjis", "cp949", "euc-kr", "cp950", "big5",
	"mac-roman", "mac", "macroman", "mac", "utf-16-", "utf-16", "utf-8-sig", "utf-8")

// Lookup finds an encoding by name, and returns nil for an unknown one. The
// web's meaning comes first, by which Latin-1 is Windows-1252.
func Lookup(name string) encoding.Encoding {
	if name == "" {
		return nil
	}
	name = strings.ToLower(strings.TrimSpace(name))
	for _, label := range []string{name, aliases.Replace(strings.ReplaceAll(name, "_", "-"))} {
		if enc, err := htmlindex.Get(label); err == nil && enc != encoding.Replacement {
			return enc
		}
		if enc, _ := lookup.LookupEncoding(label); enc != nil {
			return enc
		}
	}
	return nil
}

// Decode returns data as clean UTF-8 (see Clean), reusing its memory where it
// can. What is not Unicode is read in the encoding that it declares, else in
// the one that the user chose, else in the one that chardet guesses, which is returned.
func Decode(data []byte, declared, chosen string) (text []byte, guessed string, err error) {
	if strings.Contains(strings.ToLower(declared), "utf") {
		declared = "" // Unicode shows in the bytes, and editors leave its label on text that they convert
	}
	enc := cmp.Or(Lookup(declared), Lookup(chosen))
	switch wide := wideEncoding(data); {
	case wide != nil:
		enc = wide
	case enc == japanese.ISO2022JP && !chardet.HighByteDetector(data): // its seven bits pass for UTF-8
	case utf8.Valid(data):
		return Clean(data), "", nil
	case enc == nil:
		guessed = chardet.Detect(sample(data)).Charset
		enc = Lookup(guessed)
	}
	if enc == nil {
		return nil, "", ErrUnknown
	}
	// The spare room saves most Western texts a second copy.
	text, _, err = transform.Append(enc.NewDecoder(), make([]byte, 0, len(data)+len(data)/8), data)
	return Clean(text), guessed, err
}

// Settled reports whether Decode will read data the same way however many lines are added
// to it, and names that way for DecodeMore. It holds for UTF-8, and for encodings of one byte a character.
func Settled(data []byte, chosen string) (name string, settled bool) {
	switch {
	case IsWide(data) || Lookup(chosen) == japanese.ISO2022JP:
		return "", false
	case utf8.Valid(data):
		return "", true
	case chosen == "" && len(sample(data)) == sampleSize:
		chosen = chardet.Detect(sample(data)).Charset
	}
	_, settled = Lookup(chosen).(*charmap.Charmap)
	return chosen, settled
}

// DecodeMore decodes what was added to a Settled text. It reports false if that makes UTF-8 invalid.
func DecodeMore(data []byte, name string) ([]byte, bool) {
	if enc := Lookup(name); enc != nil {
		data, _ = enc.NewDecoder().Bytes(data) // decoders replace what they cannot read
	}
	if !utf8.Valid(data) {
		return nil, false
	}
	return Clean(data), true
}

// sample starts shortly before the first byte that says something about the encoding.
func sample(data []byte) []byte {
	first := bytes.IndexFunc(data, func(r rune) bool { return r >= utf8.RuneSelf })
	data = data[max(first-HeadSize, 0):]
	return data[:min(len(data), sampleSize)]
}

// IsWide reports whether data is UTF-16 or UTF-32, in which ASCII marks cannot
// be seen before decoding.
func IsWide(data []byte) bool { return wideEncoding(data) != nil }

func wideEncoding(data []byte) encoding.Encoding {
	head := data[:min(len(data), 1024)]
	// Without a NUL or a byte-order mark, there is no need to ask the detector.
	if bytes.IndexByte(head, 0) < 0 && !bytes.HasPrefix(head, []byte("\xff\xfe")) && !bytes.HasPrefix(head, []byte("\xfe\xff")) {
		return nil
	}
	if name := chardet.Detect(head).Charset; strings.HasPrefix(name, "UTF-16") || strings.HasPrefix(name, "UTF-32") {
		return Lookup(name)
	}
	return nil
}

// IsText judges by the first HeadSize bytes whether data is text in some
// encoding. Exports and logs hold stray control characters, so unlike mimetype
// it allows a few. In random bytes, a tenth are.
func IsText(data []byte) bool {
	head := data[:min(len(data), HeadSize)]
	if wide := wideEncoding(head); wide != nil {
		head, _ = wide.NewDecoder().Bytes(head) // decoders replace what they cannot read
	}
	if unpadded := bytes.TrimRight(head, "\x00"); bytes.HasSuffix(unpadded, []byte("\n")) {
		head = unpadded
	}
	controls := 0
	for _, b := range head {
		if b < '\b' || b > '\r' && b < ' ' && b != esc {
			controls++
		}
	}
	// Valid UTF-8 is evidence enough to allow more. The last character may be cut.
	if controls > 0 && len(bytes.ToValidUTF8(head, nil)) > len(head)-utf8.UTFMax {
		return controls*12 <= len(head)
	}
	return controls*50 <= len(head)
}

var (
	colourCode = regexp.MustCompile(`^\x1b(?:\[[0-?]*[@-~])?`)
	// A file converted twice ends its lines in CR CR LF. No replacement is longer than what it replaces.
	replacements = [][2]string{{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\x00", " "}, {"\uFEFF", ""}}
)

// Clean edits valid UTF-8: line ends become LF, NULs become spaces, and byte-order
// marks and terminal colour codes go. It works in place, as a text may take 256 MB.
func Clean(text []byte) []byte {
	for _, pair := range replacements {
		old := []byte(pair[0])
		text = replace(text, pair[1], func(rest []byte) (at, size int) { return bytes.Index(rest, old), len(old) })
	}
	return replace(text, "", func(rest []byte) (at, size int) {
		at = bytes.IndexByte(rest, esc)
		return at, len(colourCode.Find(rest[max(at, 0):]))
	})
}

// replace leaves a text without a match untouched.
func replace(text []byte, replacement string, find func([]byte) (at, size int)) []byte {
	at, size := find(text)
	if at < 0 {
		return text
	}
	out := text[:0]
	for ; at >= 0; at, size = find(text) {
		out = append(append(out, text[:at]...), replacement...)
		text = text[at+size:]
	}
	return append(out, text...)
}
