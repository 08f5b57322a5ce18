package ole

import (
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
)

// Code pages that the formats name.
const (
	UTF16   = 1200
	Western = 1252
	UTF8    = 65001
)

// Charset returns the name of a Windows code page, or "" for an unknown one.
func Charset(codePage int) string {
	switch {
	case codePage == 874, codePage >= 1250 && codePage <= 1258:
		return "windows-" + strconv.Itoa(codePage)
	case codePage >= 28591 && codePage <= 28599, codePage == 28603, codePage == 28605:
		return "iso-8859-" + strconv.Itoa(codePage-28590)
	}
	return charsets[codePage]
}

var charsets = map[int]string{
	437: "ibm437", 850: "ibm850", 852: "ibm852", 855: "ibm855", 866: "ibm866",
	932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", UTF16: "utf-16le",
	10000: "macintosh", 10007: "x-mac-cyrillic", 20866: "koi8-r", 21866: "koi8-u",
	50220: "iso-2022-jp", 50221: "iso-2022-jp", 50222: "iso-2022-jp",
	51932: "euc-jp", 51949: "euc-kr", 54936: "gb18030", UTF8: "utf-8",
}

// Decode returns text in a Windows code page as UTF-8, control characters and all.
// An unknown code page is read as Western.
func Decode(data []byte, codePage int) []byte {
	if codePage == UTF16 {
		return decodeUTF16(data)
	}
	encoding := charset.Lookup(Charset(codePage))
	if encoding == nil {
		encoding = charmap.Windows1252
	}
	text, _ := encoding.NewDecoder().Bytes(data) // decoders replace what they cannot read
	return text
}

// decodeUTF16 sets up no decoder, as a workbook has a short string for every cell.
func decodeUTF16(data []byte) []byte {
	text := make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(le.Uint16(data))
		if utf16.IsSurrogate(r) && len(data) >= 4 {
			if r = utf16.DecodeRune(r, rune(le.Uint16(data[2:]))); r != utf8.RuneError {
				data = data[2:]
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text
}
