package rows

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// AllOthers is a name for metadata that stands for every field that has no other use.
const AllOthers = "*"

// Names says which fields of a row make its document. Only Text must be set.
type Names struct {
	Text            []string
	ID, Title, Time string
	Metadata        []string
}

// All lists the names, without AllOthers.
func (n Names) All() []string {
	all := slices.Concat(n.Text, []string{n.ID, n.Title, n.Time}, n.Metadata)
	return slices.DeleteFunc(all, func(name string) bool { return name == "" || name == AllOthers })
}

// Wanted describes a header that has these fields.
func (n Names) Wanted() Wanted { return Wanted{Any: n.Text, Others: []string{n.ID, n.Title, n.Time}} }

// Rejoin returns the names with the function Rejoin applied to their lists.
func (n Names) Rejoin(columns []string) Names {
	n.Text, n.Metadata = Rejoin(n.Text, columns), Rejoin(n.Metadata, columns)
	return n
}

// Rejoin undoes the split of a flag's value at its commas, where a column's own name has them.
func Rejoin(names, columns []string) []string {
	for _, column := range columns {
		if len(names) < 2 || !strings.Contains(column, ",") {
			continue
		}
		pieces := Split(column)
		for at := 0; len(pieces) > 0 && at+len(pieces) <= len(names); at++ {
			if slices.EqualFunc(pieces, names[at:at+len(pieces)], strings.EqualFold) {
				names = slices.Concat(names[:at], []string{strings.TrimSpace(column)}, names[at+len(pieces):])
			}
		}
	}
	return names
}

// Split takes a list of names apart at its commas.
func Split(list string) []string {
	var names []string
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Others lists the fields that are not named. An object that a name leads into
// gives its other fields, by their dotted paths.
func Others(fields []Field, names []string) []Field {
	var others []Field
	for _, field := range fields {
		var paths []string
		for _, name := range names {
			if rest, leadsIn := below(field.Name, name); leadsIn && field.JSON != "" {
				paths = append(paths, rest)
			}
		}
		switch {
		case slices.ContainsFunc(names, func(name string) bool { return sameName(field.Name, name) }):
		case paths == nil:
			others = append(others, field)
		case strings.HasPrefix(field.JSON, "{"):
			for _, inner := range Others(JSONFields(field.JSON), paths) {
				inner.Name = field.Name + "." + inner.Name
				others = append(others, inner)
			}
		}
	}
	return others
}

// JoinText makes one text of a row's texts. The title comes first, so that it
// counts towards keywords, unless one of them starts with it. A blank line
// keeps key phrases from running from one into the next.
func JoinText(title string, texts []string) string {
	title = strings.TrimSpace(title)
	if title != "" && !slices.ContainsFunc(texts, func(text string) bool { return startsWith(text, title) }) {
		texts = append([]string{strings.Join(strings.Fields(title), " ")}, texts...)
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// startsWith goes by whole words, whatever their case and the signs between them.
func startsWith(text, title string) bool {
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	for word := range strings.FieldsFuncSeq(title, isGap) {
		text = strings.TrimLeftFunc(text, isGap)
		if len(text) < len(word) || !strings.EqualFold(text[:len(word)], word) {
			return false
		}
		text = text[len(word):]
	}
	next, _ := utf8.DecodeRuneInString(text)
	return isGap(next) || unicode.In(next, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) // these have no spaces
}
