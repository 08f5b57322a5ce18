package find

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/search"
)

var (
	// fieldLike matches name:value, but not a URL, std::vector or 12:30.
	fieldLike = regexp.MustCompile(`(?:^|\s)-?(\pL[\pL\pN_.-]*):[^\s:/\\]`)
	// notLike matches the way to exclude a word elsewhere, before any quotes.
	notLike = regexp.MustCompile(`^[^"]*\sNOT\s+(\pL{1,40})`)
)

// notes explains what in a query may not have done what was meant.
func (p *plan) notes(q search.Query, total int64) (notes []string) {
	notes = carriedNotes(q.Selection)
	if found := notLike.FindStringSubmatch(q.Text); found != nil && !p.paragraph {
		notes = append(notes, "NOT was taken for a word; to leave a word out, write -"+found[1]+".")
	}
	switch {
	case p.Outdated && len(q.FacetFields) > 0:
		notes = append(notes, "Fields are not counted until `termflow run` or `termflow rebuild` has upgraded the index.")
	case !p.Outdated && total == 0:
		notes = append(notes, p.fieldNotes(q)...)
	}
	return slices.Compact(notes)
}

// carriedNotes are those that came with a selection's list of documents.
func carriedNotes(s search.Selection) []string {
	if s.Among == nil {
		return nil
	}
	return slices.Clone(s.Among.Notes)
}

// unknownNames explains the metadata filters that no document can pass. An outdated index does not know its names.
func (c *corpus) unknownNames(s search.Selection) (notes []string) {
	for _, field := range s.Metadata {
		if !c.hasName(c.recut(field).Name) && !c.Outdated {
			notes = append(notes, fmt.Sprintf("No document has the metadata field %.80q; %s.", field.Name, c.listNames()))
		}
	}
	return notes
}

// fieldNotes gives the reasons for which a field may have matched nothing.
func (c *corpus) fieldNotes(q search.Query) []string {
	notes := c.unknownNames(q.Selection)
	for _, found := range fieldLike.FindAllStringSubmatch(q.Text, search.MaxQueryWords) {
		switch name := found[1]; {
		case !c.isField(name):
			notes = append(notes, fmt.Sprintf("%.80q is not a field, so it was searched for as text; %s.",
				name, c.listNames(fieldTitle, search.FacetType, search.FacetLanguage)))
		case c.hasName(name):
			notes = append(notes, fmt.Sprintf("A value of %.80q must be given whole, in quotes if it has spaces; counting that field as a facet lists them.", name))
		}
	}
	return notes
}

// listNames words the built-in fields given and the metadata names.
func (c *corpus) listNames(builtIn ...string) string {
	const most = 30
	switch names := slices.Concat(builtIn, slices.Sorted(maps.Keys(c.Names))); {
	case len(names) == 0:
		return "the corpus has no metadata"
	case len(names) > most:
		return fmt.Sprintf("the fields are %s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	default:
		return "the fields are " + strings.Join(names, ", ")
	}
}
