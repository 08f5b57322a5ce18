// Package charset tells text from binary data and turns it into clean UTF-8.
package charset

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
)

// HeadSize is how many leading bytes decide whether data is text.
const HeadSize = 8 << 10

const bom = "\uFEFF"

// Lookup finds an encoding by its web or IANA name, or by the spellings that
// Windows and Python use. It returns nil for an unknown name.
func Lookup(name string) encoding.Encoding {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "" {
		return nil
	}
	aliases := strings.NewReplacer("_", "-", "latin-", "latin", "cp932", "sjis", "cp936", "gbk",
		"cp949", "euc-kr", "cp950", "big5", "mac-roman", "mac", "macroman", "mac", "utf-16-", "utf-16")
	for _, label := range []string{name, aliases.Replace(name)} {
		if enc, err := htmlindex.Get(label); err == nil && enc != encoding.Replacement {
			return enc
		}
		if enc, err := ianaindex.IANA.Encoding(label); err == nil && enc != nil {
			return enc
		}
	}
	return nil
}

// Decode returns data as clean UTF-8 (see Clean), reusing its memory where it
// can. Unicode is recognised by content. Anything else is read in the declared
// encoding, else in the fallback, else in the likeliest; both may be empty or nil.
func Decode(data []byte, declared string, fallback encoding.Encoding) []byte {
	if wide := wideEncoding(data); wide != nil {
		return Clean(transcode(data, wide))
	}
	if utf8.Valid(data) {
		if isISO2022JP(data) {
			return Clean(transcode(data, japanese.ISO2022JP))
		}
		return Clean(data)
	}
	valid, stray := countSequences(data)
	if valid >= 4*stray || bytes.HasPrefix(data, []byte(bom)) {
		return Clean(widen(data, charmap.Windows1252, true))
	}
	enc := Lookup(declared)
	if enc == nil || isUnicode(enc) { // the content has disproved that declaration
		enc = fallback
	}
	if enc == nil {
		enc = guess(data)
	}
	// Logs and concatenated files mix UTF-8 with Windows text.
	if enc == charmap.Windows1252 && 4*valid >= stray {
		return Clean(widen(data, charmap.Windows1252, true))
	}
	return Clean(transcode(data, enc))
}

func isUnicode(enc encoding.Encoding) bool {
	name, _ := htmlindex.Name(enc)
	return enc == unicode.UTF8 || strings.HasPrefix(name, "utf-")
}

// isISO2022JP spots the seven-bit encoding of Japanese mail, which is also
// valid UTF-8.
func isISO2022JP(data []byte) bool {
	return bytes.IndexByte(data, esc) >= 0 && bytes.Contains(data, []byte("\x1b$B")) &&
		!bytes.ContainsFunc(data, func(r rune) bool { return r >= utf8.RuneSelf })
}

// countSequences counts the multi-byte UTF-8 characters and the bytes that
// belong to none.
func countSequences(data []byte) (valid, stray int) {
	for i := 0; i < len(data); {
		if data[i] < utf8.RuneSelf {
			i++
			continue
		}
		// In Windows text, ß“ and É» happen to spell characters that hardly anyone uses.
		_, size := utf8.DecodeRune(data[i:])
		if size == 1 || data[i] == 0xDF || data[i] == 0xC9 {
			stray++
		} else {
			valid++
		}
		i += size
	}
	return valid, stray
}

func transcode(data []byte, enc encoding.Encoding) []byte {
	if table, ok := enc.(*charmap.Charmap); ok {
		return widen(data, table, false)
	}
	// Decoders replace what they cannot read, so there is no error to handle.
	text, _ := enc.NewDecoder().Bytes(data)
	return text
}

// widen decodes a single-byte encoding into a buffer of the right size, where
// the general decoder would grow and copy one several times.
func widen(data []byte, table *charmap.Charmap, keepUTF8 bool) []byte {
	size := len(data)
	for _, b := range data {
		if b >= utf8.RuneSelf {
			size += utf8.RuneLen(table.DecodeByte(b)) - 1
		}
	}
	text := make([]byte, 0, size)
	for i := 0; i < len(data); i++ {
		if keepUTF8 && data[i] >= utf8.RuneSelf {
			if _, n := utf8.DecodeRune(data[i:]); n > 1 {
				text = append(text, data[i:i+n]...)
				i += n - 1
				continue
			}
		}
		text = utf8.AppendRune(text, table.DecodeByte(data[i]))
	}
	return text
}
