package fulltext

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Spelling is a word without its capitals and accents. Prefixes, suggestions and
// the ranking of quoted phrases go by it, and all else by stems.
func Spelling(word string) string {
	if isASCII(word) {
		return strings.ToLower(word)
	}
	if isCommonCJK(word) {
		return word
	}
	return Unaccented(cases.Fold().String(norm.NFKC.String(word)))
}

// Unaccented drops the marks that people leave out when they type, unless a word is nothing else.
func Unaccented(word string) string {
	if isASCII(word) || isCommonCJK(word) {
		return word
	}
	var plain []byte
	var base rune
	for _, r := range norm.NFD.String(word) {
		if !unicode.IsMark(r) {
			base = r
		}
		if !isOptional(r, base) {
			plain = utf8.AppendRune(plain, r)
		}
	}
	return cmp.Or(plainLetters.Replace(string(norm.NFC.Bytes(plain))), word)
}

// plainLetters has the letters that Unicode does not take apart.
var plainLetters = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe", "þ", "th", "’", "'")

// isOptional reports whether r is an accent or an Arabic vowel sign. The marks of
// й and ї, of Japanese and of Indian scripts make other letters.
func isOptional(r, base rune) bool {
	if r >= 0x300 && r <= 0x36f {
		return !unicode.Is(unicode.Cyrillic, base) || base == 'е' || base == 'Е' || r == 0x301
	}
	return r >= 0x64b && r <= 0x655 || r == 0x640
}

// ArabicPrefixes match a word that starts with the article, a conjunction or a
// preposition, and capture the rest. The stemmer leaves most of those on.
var ArabicPrefixes = []string{`^[وف]?(?:[بك]?ال|لل)(.{2,})$`, `^[وبل](.{3,})$`}

var (
	arabicPrefixes = []*regexp.Regexp{regexp.MustCompile(ArabicPrefixes[0]), regexp.MustCompile(ArabicPrefixes[1])}
	typedUmlauts   = strings.NewReplacer("ae", "a", "oe", "o", "ue", "u")
)

func hasVariants(language, word string) bool { return language == "de" || !isASCII(word) }

// variants lists the other ways to write a word whose stems must find it. Stemmers go
// by accents, so informação and informacao have different stems, and a text gets both.
func variants(language, word, spelling string) []string {
	if !hasVariants(language, word) {
		return nil
	}
	var list []string
	add := func(variant string) {
		if !strings.EqualFold(variant, word) && !slices.Contains(list, variant) {
			list = append(list, variant)
		}
	}
	add(spelling)
	switch language {
	case "de":
		add(typedUmlauts.Replace(spelling))
	case "ar":
		for _, prefix := range arabicPrefixes {
			add(prefix.ReplaceAllString(spelling, "$1"))
		}
	}
	return list
}

// isCommonCJK reports whether a word has only characters that have no other form, which spares normalising most of such a text.
func isCommonCJK(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return (r < 0x4e00 || r > 0x9fff) && (r < 0xac00 || r > 0xd7a3) })
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// IsCJK reports whether a word is Chinese, Japanese or Korean, and so is found by its characters.
func IsCJK(word string) bool {
	return !isASCII(word) && strings.ContainsFunc(word, func(r rune) bool {
		return r >= 0x1100 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
	})
}
