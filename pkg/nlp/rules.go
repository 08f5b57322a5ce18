package nlp

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	textlanguage "golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// rules say what word a spelling stands for and what term a word counts as, in one language.
// They are pure functions, so a result never depends on what the lexicon has cached.
type rules struct {
	plain        bool
	dropsNumbers bool
	keepsNumbers bool // as asked; the plain analyzer keeps them anyway
	hasStopWords bool
	distant      languageSet
	language     *language // nil for none
	lower        cases.Caser
	userStops    map[string]bool // terms
}

// newRules returns the rules for a code of Languages, for "none", or for "": any other language.
func newRules(options Options, code string) *rules {
	r := &rules{plain: options.Analyzer == "plain", language: languages[code], lower: cases.Lower(textlanguage.Und)}
	r.dropsNumbers = !r.plain && !options.KeepNumbers
	r.keepsNumbers = options.KeepNumbers
	r.hasStopWords = !r.plain && languages[code] != nil
	r.distant = distantFrom(r.language)
	switch code {
	case "":
		r.language = &language{}
	case "tr":
		r.lower = cases.Lower(textlanguage.Turkish)
	}
	r.userStops = map[string]bool{}
	splitter := scanner{plain: r.plain}
	for _, stop := range options.StopWords {
		splitter.scan([]byte(stop), func(spans []span) bool {
			for _, s := range spans {
				if word := r.word(stop[s.start:s.end]); word != "" {
					term, _ := r.term(word)
					r.userStops[term] = true
				}
			}
			return true
		})
	}
	return r
}

// word returns the normalised, lower-cased form of a spelling, or "" if it is no word.
func (r *rules) word(spelling string) string {
	if r.plain {
		return strings.ToLower(spelling)
	}
	var word string
	switch {
	case isASCII(spelling) && (r.language == nil || !r.language.dotlessI || strings.Contains(spelling, "-")):
		word = strings.ToLower(spelling)
	case isAllCommonCJK(spelling):
		return spelling
	default:
		word = r.lower.String(norm.NFKC.String(strings.Map(plainRune, spelling)))
		// Lower-casing leaves İ a dot of its own, and compatibility forms may expand to spaces.
		word = norm.NFKC.String(strings.ReplaceAll(strings.ReplaceAll(word, "i\u0307", "i"), " ", ""))
	}
	word = trimWord(word)
	if r.language != nil && strings.Contains(word, "'") {
		if withoutClitics := r.language.forWord(word).clitics; withoutClitics != nil {
			word = trimWord(withoutClitics(word))
		}
	}
	return word
}

// trimWord removes quotes, and the underscores of _emphasis_, from both ends.
func trimWord(word string) string { return strings.Trim(word, "_'") }

// term returns what a word counts as, and whether it counts.
func (r *rules) term(word string) (string, Kind) {
	term, kind := word, Content
	if !r.plain {
		term, kind = r.standardTerm(word)
	}
	if kind == Content && r.userStops[term] {
		kind = Stop
	}
	return term, kind
}

// doubt says whether a spelling of word may count as another kind than the word's own.
func (r *rules) doubt(spelling, word string, kind Kind) doubt {
	switch {
	case kind == Stop && !r.plain && looksLikeAcronym(spelling, word) && r.isBuiltInStop(word):
		return maybeAcronym
	case kind != Stop && r.isTelltale(spelling, word):
		return maybeForeign
	default:
		return noDoubt
	}
}

func (r *rules) isBuiltInStop(word string) bool {
	term, kind := r.standardTerm(word)
	return kind == Stop && !r.userStops[term]
}

func (r *rules) standardTerm(word string) (string, Kind) {
	term := fold(word)
	switch number := isNumber(term); {
	case number && r.dropsNumbers:
		return term, Noise
	case number || r.language == nil:
		return term, Content
	}
	lang := r.language.forWord(term)
	switch {
	case lang.isStopWord(term):
		return term, Stop
	case isDebris(term), lang.isForeignAnywhere(term):
		return term, Noise
	case lang.stem != nil && isStemmable(term):
		if stem := lang.stem(term); stem != "" && utf8.ValidString(stem) {
			term = stem
		}
	}
	return singularName(term), Content
}

// fold removes the differences that lower-casing keeps, as between ß and ss or ς and σ.
func fold(word string) string {
	if isASCII(word) || isAllCommonCJK(word) {
		return word
	}
	return norm.NFKC.String(cases.Fold().String(word))
}

// plainRune maps the variants of the apostrophe and the hyphen to ' and -, and drops what is invisible.
func plainRune(r rune) rune {
	switch {
	case r == '’' || r == '‘' || r == 'ʼ':
		return '\''
	case r == '\u2010' || r == '\u2011' || r == '\u2013' || r == '\u2212':
		return '-'
	case isIgnorable(r):
		return -1
	default:
		return r
	}
}

// isIgnorable reports whether r only guides layout: soft hyphens, joiners, direction marks,
// variation selectors and the Arabic tatweel. The zero-width space does separate words.
func isIgnorable(r rune) bool {
	return r >= '\u00ad' && r != '\u200b' && !isCommonCJK(r) && (r == '\u0640' ||
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point))
}

// isASCII is asked several times about each new word, so it decodes no runes.
func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// isAllCommonCJK reports whether s has only characters without case or other forms.
func isAllCommonCJK(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !isCommonCJK(r) })
}

// isStemmable leaves identifiers such as page_tables, os.files and ext4s as they are.
func isStemmable(word string) bool {
	for i := range len(word) {
		if classes[word[i]]&(letter|nonASCII) == 0 && word[i] != '\'' {
			return false
		}
	}
	return true
}

func isNumber(word string) bool {
	if isASCII(word) {
		return isASCIINumber(word)
	}
	return !strings.ContainsFunc(word, func(r rune) bool { return isCommonCJK(r) || unicode.IsLetter(r) })
}

// A mix of digits and a-f is taken for a number from these lengths on, which spare 3d and ed25519.
const (
	minHexAfterDigit  = 4
	minHexAfterLetter = 8
)

// isASCIINumber reports whether s is a number in decimal or hexadecimal, or a hash.
func isASCIINumber[S string | []byte](s S) bool {
	first := 0
	if len(s) > 2 && s[0] == '0' && s[1]|0x20 == 'x' {
		first = 2
	}
	digits, letters := 0, 0
	for i := first; i < len(s); i++ {
		switch class := classes[s[i]]; {
		case class == digit:
			digits++
		case class == nonASCII || class == letter && s[i]|0x20 > 'f':
			return false
		case class == letter:
			letters++
		}
	}
	if letters == 0 || first > 0 {
		return true
	}
	return digits > 0 && digits+letters == len(s) && (len(s) >= minHexAfterLetter || len(s) >= minHexAfterDigit && classes[s[0]] == digit)
}

// isDebris reports whether word is a lone letter of an alphabet, or the remains of a link.
func isDebris(word string) bool {
	if r, size := utf8.DecodeRuneInString(word); size == len(word) {
		return !isUnspaced(r)
	}
	return word == "http" || word == "https" || word == "www" || word == "nbsp" || strings.HasPrefix(word, "www.")
}
