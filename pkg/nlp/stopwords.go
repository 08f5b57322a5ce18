package nlp

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/lookup"
	"golang.org/x/text/unicode/norm"
)

// ParseStopWords reads a stop-word file for [Options.StopWords]. Words are separated by white space
// or commas, and # or | starts a comment. Lines may end in any way. The encoding of a file that is
// not UTF-8 is detected, which for a short list without a byte order mark is a guess.
func ParseStopWords(file []byte) ([]string, error) {
	if !utf8.Valid(file) {
		if detected, _ := lookup.LookupEncoding(chardet.Detect(file).Charset); detected != nil {
			file, _ = detected.NewDecoder().Bytes(file) // What it cannot read becomes U+FFFD.
		}
	}
	list := strings.TrimSuffix(string(file), "\x1a") // DOS marks the end of a file.
	if !utf8.ValidString(list) || strings.ContainsAny(list, "\x00\ufffd") {
		return nil, errors.New("stop words are not text in a known encoding: save them as UTF-8, one word a line")
	}
	return listedWords(list), nil
}

func listedWords(list string) []string {
	var words []string
	for line := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = line[:commentStart(line)]
		words = append(words, strings.FieldsFunc(line, separatesStopWords)...)
	}
	return words
}

func separatesStopWords(r rune) bool { return r == ',' || r == '\ufeff' || unicode.IsSpace(r) }

// commentStart returns the place of a line's first # or |, or its length. The # of C# starts no comment.
func commentStart(line string) int {
	word := 0
	for i, r := range line {
		switch {
		case r == '|' || r == '#' && !isOneOf([]byte(line[word:i]), sharpNames...):
			return i
		case separatesStopWords(r):
			word = i + utf8.RuneLen(r)
		}
	}
	return len(line)
}

// Snowball's lists leave out function words that can also be nouns, and common adverbs. Kept in,
// these would top the keywords of a small corpus and glue unrelated words into phrases.
const (
	moreEnglish = `can will shall may might must also just now yet thus hence however therefore although though
		whether either neither unless since upon within without via per among onto toward towards whose
		every another much many even still already rather quite ever never always often else us like
		e.g i.e etc mr mrs thou thee thy ye`
	moreFrench = `être avoir été sont est où dont donc alors ainsi aussi comme si ni car plus très tout tous toute
		toutes peut peuvent doit doivent fait faire entre sous chez vers après avant lors lorsque puis
		cela ça celui celle ceux celles autre autres chaque aucun aucune déjà encore`
	moreGerman = `dass wurde wurden worden sowie bzw z.b d.h usw beim sollten müssen kannst sowohl jedoch
		bereits dabei dafür darauf daher mehr schon immer`
	moreItalian = `essere avere può possono deve devono già così ogni quando dopo senza tra fra però quindi
		poi solo molto altri altro altre tutte tutta cui ciò sempre ancora`
	morePortuguese = `é ser ter estar pode podem deve devem sobre cada todo todos toda todas outro outros outra
		outras onde assim então ainda porque após`
	moreRussian = `это эта её ещё также который которая которое которые которых которого которой своё свои
		своих является могут должен`
	moreSpanish = `ser haber si así aunque pues tan cada toda todas puede pueden debe deben según tras aquí allí
		aquel aquella aquello aquellos aquellas cómo dónde cuál después luego`
)

// withoutAccents is for the Greek list, which has none.
func withoutAccents(word string) string {
	return strings.ReplaceAll(norm.NFD.String(word), "\u0301", "")
}

// The Persian list is written with the Arabic forms of yeh and kaf.
var arabicForms = strings.NewReplacer("ی", "ي", "ک", "ك")

// isJapaneseGrammar reports whether a bigram has hiragana, which mostly spells particles and endings.
func isJapaneseGrammar(bigram string) bool {
	return strings.ContainsFunc(bigram, func(r rune) bool { return (r < 0x4e00 || r > 0xffff) && unicode.Is(unicode.Hiragana, r) })
}

// isChineseGrammar reports whether a bigram straddles the commonest particle.
func isChineseGrammar(bigram string) bool {
	return strings.Contains(bigram, "的") && bigram != "目的"
}
