package nlp

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// joinName makes one span of a name at spans[i] that the rules of Unicode take apart: C++, .NET,
// COVID-19. It returns the spans that are left, and the place of the one that holds spans[i].
func joinName(text []byte, spans []span, i int) ([]span, int) {
	s, next := &spans[i], byte(0)
	if s.end < len(text) {
		next = text[s.end]
	}
	switch {
	case next == '+' || next == '#':
		if signs := signsAfter(s.in(text), text[s.end:]); signs > 0 {
			s.end, s.name = s.end+signs, true
			s.markup = s.markup || isIncrement(text, *s)
		}
	case i+1 < len(spans) && classes[text[spans[i+1].start]] == digit && classes[text[s.start]] != digit:
		if first, last := numberedName(text, spans, i); first < last {
			spans[first].end, spans[first].name = spans[last].end, true
			return slices.Delete(spans, first+1, last+1), first
		}
	}
	if text[s.start]|0x20 == 'n' && isDotNet(text, *s) {
		s.start, s.name = s.start-1, true
	}
	return spans, i
}

// The words that ++ and # make names of. Only a list tells C++ from i++.
var (
	plusNames  = []string{"c", "g", "vc", "clang", "libc", "libstdc", "notepad"}
	sharpNames = []string{"c", "f", "j", "q"}
)

// signsAfter returns how many bytes of after belong to the word.
func signsAfter(word, after []byte) int {
	switch {
	case bytes.HasPrefix(after, []byte("++")) && isOneOf(word, plusNames...):
		return len("++")
	case bytes.HasPrefix(after, []byte("#")) && isOneOf(word, sharpNames...) && (len(after) == 1 || classes[after[1]] != letter):
		return len("#")
	default:
		return 0
	}
}

// isIncrement reports whether c++ stands as it does in a program: "c++;", "a[c++]" or "; c++)".
func isIncrement(text []byte, s span) bool {
	if s.end == len(text) || !isOneOf(s.in(text), "c++", "g++") || text[s.start] < 'a' {
		return false
	}
	return text[s.end] == ';' || text[s.end] == ']' || text[s.end] == ')' && bytes.HasSuffix(text[:s.start], []byte("; "))
}

// isDotNet reports whether the word is the NET of .NET, whose dot ends no sentence or expression.
func isDotNet(text []byte, s span) bool {
	before, dotted := bytes.CutSuffix(text[:s.start], []byte("."))
	if !dotted || !isOneOf(s.in(text), "net", "net's", "net’s") {
		return false
	}
	r, _ := utf8.DecodeLastRune(before)
	return !strings.ContainsRune(".)]", r) && (!startsWord(r) || isUnspaced(r))
}

func isOneOf(word []byte, choices ...string) bool {
	return slices.ContainsFunc(choices, func(choice string) bool {
		return len(word) == len(choice) && strings.EqualFold(string(word), choice)
	})
}

const (
	maxNameDigits = 6 // in each number
	maxNameSuffix = 2 // letters after a number, as in GPT-4o
	maxNamePrefix = 4 // letters in each of the two words of SARS-CoV-2
)

// numberedName returns the first and last span of a name such as COVID-19, SARS-CoV-2 or ISO-8859-1
// whose last word is spans[i]. They are equal if there is none.
func numberedName(text []byte, spans []span, i int) (first, last int) {
	hyphenated := func(left int) bool {
		return left >= 0 && left+1 < len(spans) && !spans[left].gram && isNameHyphen(text, spans[left], spans[left+1])
	}
	last = i
	for hyphenated(last) && isNameNumber(spans[last+1].in(text)) {
		last++
	}
	if last == i || !takesNumber(string(spans[i].in(text)), text[spans[i+1].start:spans[last].end]) {
		return i, i
	}
	if !hyphenated(i - 1) {
		return i, last
	}
	switch previous := spans[i-1]; {
	case classes[text[previous.start]] == digit: // 12-Okt-20, or the middle of a serial number
		return i, i
	case !previous.name && isShortNameWord(previous.in(text)) && isShortNameWord(spans[i].in(text)):
		return i - 1, last
	default:
		return i, last
	}
}

// isNameHyphen reports whether only a hyphen parts two words. Typesetters also put a dash or a minus
// sign in COVID–19, but after an ordinary word those mean something else.
func isNameHyphen(text []byte, left, right span) bool {
	if right.start <= left.end {
		return false
	}
	gap := text[left.end:right.start]
	return isHyphen(gap) || (string(gap) == "\u2013" || string(gap) == "\u2212") && isUpper(rune(text[left.end-1]))
}

func isUpper(r rune) bool { return 'A' <= r && r <= 'Z' }

// isNameNumber accepts 19, 3.5, 4o and 52s, but not 1,000, 64bit or 19th.
func isNameNumber(word []byte) bool {
	if classes[word[0]] != digit {
		return false
	}
	suffix := bytes.TrimLeft(word, "0123456789.")
	digits := len(word) - len(suffix)
	suffix = bytes.TrimSuffix(bytes.TrimSuffix(suffix, []byte("'s")), []byte("’s"))
	return digits <= maxNameDigits && len(suffix) <= maxNameSuffix && isASCIILetters(suffix) && !isOneOf(suffix, "st", "nd", "rd", "th")
}

func isASCIILetters(word []byte) bool {
	return !slices.ContainsFunc(word, func(b byte) bool { return classes[b] != letter })
}

func isShortNameWord(word []byte) bool {
	return len(word) <= maxNamePrefix && isASCIILetters(word) && !noNames()[strings.ToLower(string(word))]
}

// takesNumber reports whether a word and the numbers after it make a name rather than a date, a
// range or a subtraction.
func takesNumber(word string, numbers []byte) bool {
	if strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }) || noNames()[strings.ToLower(word)] {
		return false
	}
	if len(word) == 1 && len(numbers) == 1 { // n-1, but B-2
		return isUpper(rune(word[0])) && word != "N"
	}
	rest := bytes.TrimLeft(numbers, "0123456789")
	if isYear := len(numbers)-len(rest) == 4 && isOneOf(numbers[:2], "18", "19", "20"); !isYear {
		return true
	}
	// RFC-2045 and CVE-2021-44228, but neither summer-2020 nor IMG-2024-01-31.
	_, serial, _ := bytes.Cut(bytes.Map(plainRune, rest), []byte("-"))
	return len(rest) == 0 && word == strings.ToUpper(word) || len(serial) >= 4 && !bytes.Contains(serial, []byte("-"))
}

// noNames are the words that qualify a number, or a name that follows, without being part of a name.
var noNames = sync.OnceValue(func() map[string]bool {
	return setOf(`mid pre post anti non pro ex sub semi early late end over under top plus minus circa then near all
		an and at by for from in of on or per the to up vs
		page pages pp vol no nr fig line lines seite seiten tel fax utc gmt
		jan feb mar apr may jun jul aug sep sept oct nov dec mai okt dez ene abr ago dic
		january february march april june july august september october november december`)
})

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// nameWords returns the words of a name, unresolved and flagged so that they do not count.
func nameWords(text []byte, name span) []span {
	var words []span
	at := name.start
	for word := range bytes.FieldsFuncSeq(name.in(text), func(r rune) bool { return plainRune(r) == '-' || r == '+' || r == '#' }) {
		word = bytes.TrimPrefix(word, []byte("."))
		start := at + bytes.Index(text[at:name.end], word)
		at = start + len(word)
		words = append(words, span{start: start, end: at, word: noWord, markup: true})
	}
	return words
}

// singularName makes F-16s count as F-16.
func singularName(word string) string {
	if name, plural := strings.CutSuffix(word, "s"); plural && strings.Contains(name, "-") && classes[name[len(name)-1]] == digit {
		return name
	}
	return word
}
