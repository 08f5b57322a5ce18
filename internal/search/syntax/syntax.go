// Package syntax parses the query language. It has no syntax errors, since
// whatever is not one of these stays text:
//
//	word "a phrase" prefix* field:value field:"two words"
//	this OR that
//	-word -"a phrase" -field:value
package syntax

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Query is what a document must and must not have.
type Query struct {
	// Wanted lists groups of alternatives, which OR has joined.
	Wanted   [][]Atom
	Excluded []Atom
}

// Or is the one word whose capitals matter.
const Or = "OR"

// Atom is a run of text between spaces, or between quotes.
type Atom struct {
	Field string // as typed, or empty for the whole document
	Text  string
	Form  Form
}

// Form says how an atom was written.
type Form int

// The forms.
const (
	Bare Form = iota
	Quoted
	Prefix
)

const quotes = `"“”„«»`

// Parse takes a query apart. isField says which names make a field of what is before a colon.
func Parse(text string, isField func(name string) bool) Query { return group(scan(text, isField)) }

// ParseProse is Parse for a pasted text, in whose midst -1 and type:int are its author's and no
// instructions. Exclusions and fields count only before its first word and after its last.
func ParseProse(text string, isField func(name string) bool) Query {
	items := scan(text, isField)
	first, last := slices.IndexFunc(items, item.isPlain), len(items)-1
	for last > first && !items[last].isPlain() {
		last--
	}
	for i := first + 1; i < last; i++ {
		items[i] = item{Atom: Atom{Text: strings.TrimSpace(items[i].Field + " " + items[i].Text), Form: items[i].Form}}
	}
	return group(items)
}

func group(items []item) Query {
	var q Query
	for i := 0; i < len(items); i++ {
		switch {
		case items[i].excluded:
			q.Excluded = append(q.Excluded, items[i].Atom)
		case joins(items, i):
			last := len(q.Wanted) - 1
			i++
			q.Wanted[last] = append(q.Wanted[last], items[i].Atom)
		default:
			q.Wanted = append(q.Wanted, []Atom{items[i].Atom})
		}
	}
	return q
}

type item struct {
	Atom
	excluded bool
}

func (i item) isPlain() bool { return !i.excluded && i.Field == "" }

// joins reports whether an item is an OR with something wanted on both sides. Any other is a word, as in "Portland OR".
func joins(items []item, i int) bool {
	return items[i].Atom == Atom{Text: Or} && i > 0 && i+1 < len(items) && !items[i-1].excluded && !items[i+1].excluded
}

// scan returns the atoms that have a letter or a digit, or are a field's value.
func scan(text string, isField func(string) bool) []item {
	var items []item
	for text != "" {
		var next item
		startsRun := len(items) == 0 || startsWith(text, unicode.IsSpace) // not so the hyphen of "new"-ish
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		if rest, minus := strings.CutPrefix(text, "-"); minus && startsRun && (startsWith(rest, isWordChar) || startsWith(rest, isQuote)) {
			next.excluded, text = true, rest
		}
		next.Field, text = cutField(text, isField)
		next.Text, next.Form, text = cutValue(text)
		if next.Field != "" || strings.ContainsFunc(next.Text, isWordChar) {
			items = append(items, next)
		}
	}
	return items
}

func cutField(text string, isField func(string) bool) (field, rest string) {
	name, _, colon := strings.Cut(text[:runLength(text)], ":")
	if !colon || !isField(name) {
		return "", text
	}
	value := text[len(name)+1:]
	if value == "" || value[0] == ':' || startsWith(value, unicode.IsSpace) { // "type: see below", or type::value
		return "", text
	}
	return name, value
}

func cutValue(text string) (value string, form Form, rest string) {
	if startsWith(text, isQuote) {
		value = dropFirst(text)
		end := strings.IndexFunc(value, isQuote)
		if end < 0 {
			return value, Quoted, ""
		}
		return value[:end], Quoted, dropFirst(value[end:])
	}
	end := runLength(text)
	value, rest = text[:end], text[end:]
	// Only a star that ends a word counts, and not that of *emphasis*.
	stem, starred := strings.CutSuffix(value, "*")
	if last, _ := utf8.DecodeLastRuneInString(stem); starred && isWordChar(last) && !strings.Contains(stem, "*") {
		return stem, Prefix, rest
	}
	return value, Bare, rest
}

// runLength counts the bytes before the first space or quote.
func runLength(text string) int {
	if end := strings.IndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || isQuote(r) }); end >= 0 {
		return end
	}
	return len(text)
}

func startsWith(text string, is func(rune) bool) bool {
	r, size := utf8.DecodeRuneInString(text)
	return size > 0 && is(r)
}

func dropFirst(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return text[size:]
}

func isQuote(r rune) bool    { return strings.ContainsRune(quotes, r) }
func isWordChar(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
