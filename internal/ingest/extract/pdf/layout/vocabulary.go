package layout

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// hyphenKind is what a hyphen at the end of a line is there for.
type hyphenKind int

const (
	unknown     hyphenKind = iota
	breaking               // eco-system
	compounding            // cost-effective
	suspended              // Garten- und Landschaftspflege
)

// These lists have a space on both sides of each word.
const (
	// conjunctions follow a suspended hyphen, and hardly ever end a word.
	conjunctions = " und oder bzw sowie beziehungsweise and och eller og és vagy или "
	// shortConjunctions are common last syllables too, as in col-or and pho-to.
	shortConjunctions = " or nor to bis als wie noch en of ja tai и "
	// firstElements and lastElements are written with a hyphen in English compounds.
	firstElements = " self well ill long short high low half full cross real large small first second third two three four five open non "
	lastElements  = " based related specific oriented driven friendly dependent independent effective efficient intensive sensitive" +
		" known defined owned called making free term scale level purpose party quality income risk "
	// verbPrefixes are words that a participle follows without a hyphen.
	verbPrefixes = " over under inter super counter back down fore with "
	// closedEndings follow a first element without a hyphen.
	closedEndings = " ness ening ances ages ings hand hands light lights lighted lighting land lands ways time word words road roads" +
		" cuts coming comings fall falls list listed itude itudes istic ized ised izes izing ization isation ities arily teen teenth fold sense less "
)

func listed(list, word string) bool { return strings.Contains(list, " "+word+" ") }

// vocabulary is how a document spells its words where no line end interferes, in lower case.
type vocabulary struct {
	counts map[string]int // of words, of pairs such as "cost-effective", and of "- und"
	sorted []string
	// A pair's elements, such as "cost-" and "-effective", count once for each different pair.
	elements map[string]int
	// unhyphenated means that the typesetter broke no words, as word processors by default do not.
	unhyphenated bool
}

func newVocabulary(lines []placed) *vocabulary {
	v := &vocabulary{counts: map[string]int{}, elements: map[string]int{}}
	var breaks [][2]string
	var previous string
	for _, line := range lines {
		atStart := true
		for token := range strings.FieldsSeq(line.Text) {
			switch {
			case !endsInHyphen(previous):
				v.add(strings.ToLower(token))
			case atStart:
				breaks = append(breaks, [2]string{trailingWord(strings.TrimRight(previous, hyphens)), leadingWord(token)})
			default:
				v.counts["- "+token]++
			}
			previous, atStart = token, false
		}
	}
	v.sorted = slices.Sorted(maps.Keys(v.counts))
	kinds := map[hyphenKind]int{}
	for _, parts := range breaks {
		kinds[v.attested(parts[0], parts[1])]++
	}
	v.unhyphenated = kinds[compounding] >= 4*(kinds[breaking]+1)
	return v
}

func (v *vocabulary) add(token string) {
	if endsInHyphen(token) {
		return
	}
	var previous string
	for token != "" {
		word := leadingWord(token)
		if word != "" {
			v.counts[word]++
		}
		if word != "" && previous != "" {
			pair := previous + "-" + word
			if v.counts[pair]++; v.counts[pair] == 1 {
				v.elements[previous+"-"]++
				v.elements["-"+word]++
			}
		}
		separator, size := utf8.DecodeRuneInString(token[len(word):])
		previous, token = "", token[len(word)+size:]
		if strings.ContainsRune(hyphens, separator) {
			previous = word
		}
	}
}

// attested goes by the spelling that the document prefers elsewhere.
func (v *vocabulary) attested(left, right string) hyphenKind {
	closed, open := v.counts[strings.ToLower(left+right)], v.counts[strings.ToLower(left+"-"+right)]
	switch {
	case open > closed:
		return compounding
	case closed > 0:
		return breaking
	}
	return unknown
}

// judge weighs the hyphen between the tokens head and tail, after which the line goes on with rest.
func (v *vocabulary) judge(head, tail, rest string) hyphenKind {
	left, right := trailingWord(head), leadingWord(tail)
	if kind := v.attested(left, right); kind != unknown {
		return kind
	}
	nextToken, _, _ := strings.Cut(rest, " ")
	switch {
	case listed(conjunctions, right) && !strings.HasSuffix(tail, ","),
		listed(shortConjunctions, tail) && (strings.Contains(nextToken, "-") || v.counts["- "+tail] > 0 || tail == "en" && v.counts["het"] > 0):
		return suspended
	case v.unhyphenated, changesCase(left, right), strings.Contains(head, "://"), v.isCompound(head, tail):
		return compounding
	}
	return breaking
}

// changesCase reports a seam that no plain word has: Franco-German, PDF-file, 12-month or e-mail.
func changesCase(left, right string) bool {
	last, size := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	if size == len(left) || unicode.IsDigit(last) || unicode.IsDigit(first) {
		return true
	}
	if unicode.IsUpper(last) {
		return strings.ContainsFunc(right, unicode.IsLower)
	}
	return unicode.IsUpper(first)
}

// isCompound guesses about a word that the document has nowhere else.
func (v *vocabulary) isCompound(head, tail string) bool {
	left, right := strings.ToLower(trailingWord(head)), strings.ToLower(leadingWord(tail))
	if v.hasPrefix(left + right[:min(len(right), max(len(right)-2, 4))]) {
		return false // it has another form of the word
	}
	if listed(firstElements, left) && len(right) > 3 && !listed(closedEndings, right) || listed(lastElements, right) && len(left) > 2 {
		return true
	}
	// German and its neighbours join words freely, so that only English ones tell by being words.
	if v.counts["the"] <= v.counts["der"]+v.counts["het"]+v.counts["och"]+v.counts["og"] {
		return false
	}
	isWord := func(w string) bool { return v.counts[w] > 0 }
	if len(right) > 6 && strings.HasSuffix(right, "ed") && len(left) > 3 && isWord(left) && !listed(verbPrefixes, left) {
		return true // comma-separated
	}
	inChain := strings.HasSuffix(strings.TrimSuffix(head, trailingWord(head)), "-") || strings.HasPrefix(tail[len(leadingWord(tail)):], "-")
	return inChain && (isWord(left) || isWord(right)) ||
		len(left) > 3 && len(right) > 3 && isWord(left) && isWord(right) && v.elements[left+"-"]+v.elements["-"+right] > 0
}

func (v *vocabulary) hasPrefix(prefix string) bool {
	i, _ := slices.BinarySearch(v.sorted, prefix)
	return i < len(v.sorted) && strings.HasPrefix(v.sorted[i], prefix)
}
