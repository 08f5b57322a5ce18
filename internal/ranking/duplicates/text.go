// Package duplicates groups copies and near-copies without comparing all pairs.
//
// It works on a text's words in their order, figures and stop words included, since term
// vectors cannot tell two invoices of one template apart. Small sketches name a few
// candidates for each text, and an alignment like diff's decides.
package duplicates

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/unicode/norm"
)

// Text is a text's tokens: its runs of letters and digits, each as a hash and two flags.
// A word is what stands between spaces, so os.path is one word of two tokens.
type Text []uint32

const (
	isFigure   = 1 << iota // it starts with a digit
	startsWord             // no other token stands between it and the last space
)

// spelling is what two tokens must share to be the same.
func spelling(token uint32) uint32 { return token &^ startsWord }

// Tokenize ignores what differs between formats: case, spacing, punctuation and ligatures.
// In scripts without spaces, each character is a word.
func Tokenize(text []byte) Text {
	text = norm.NFKC.Bytes(text)
	t := tokenizer{flags: startsWord}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		switch {
		case isUnspaced(r):
			t.endWord()
			t.add(r)
			t.endWord()
		case unicode.IsLetter(r), unicode.IsDigit(r), unicode.IsMark(r), t.joinsDigits(r, text):
			t.add(r)
		case unicode.IsSpace(r):
			t.endWord()
		case !unicode.Is(unicode.Cf, r): // such as a soft hyphen
			t.endToken()
		}
	}
	t.endToken()
	return t.tokens
}

func isUnspaced(r rune) bool {
	const firstThai = 0xe00
	return r >= firstThai && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

type tokenizer struct {
	tokens  Text
	letters []byte // of the token in hand
	flags   uint32
}

// joinsDigits keeps 1,234.50 and 2024-03-04 as one figure each.
func (t *tokenizer) joinsDigits(r rune, rest []byte) bool {
	return t.flags&isFigure != 0 && strings.ContainsRune(".,:/-", r) && bytes.IndexFunc(rest[:min(len(rest), utf8.UTFMax)], unicode.IsDigit) == 0
}

func (t *tokenizer) add(r rune) {
	if len(t.letters) == 0 && unicode.IsDigit(r) {
		t.flags |= isFigure
	}
	t.letters = utf8.AppendRune(t.letters, unicode.ToLower(r))
}

func (t *tokenizer) endToken() {
	if len(t.letters) > 0 {
		t.tokens = append(t.tokens, uint32(xxhash.Sum64(t.letters))&^(isFigure|startsWord)|t.flags)
		t.letters, t.flags = t.letters[:0], 0
	}
}

func (t *tokenizer) endWord() {
	t.endToken()
	t.flags = startsWord
}

// count returns how many tokens have a flag.
func (t Text) count(flag uint32) (n int) {
	for _, token := range t {
		if token&flag != 0 {
			n++
		}
	}
	return n
}

// hash identifies a run of tokens by their spellings and order.
func (t Text) hash() (sum uint64) {
	const golden = 0x9e3779b97f4a7c15
	for _, token := range t {
		sum = (sum + 1 + uint64(spelling(token))) * golden
		sum ^= sum >> 29
	}
	return sum
}
