package find

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/search"
)

// fieldLike matches name:value, but not a URL, std::vector or 12:30.
var fieldLike = regexp.MustCompile(`(?:^|\s)-?(\pL[\pL\pN_.-]*):[^\s:/\\]`)

// notes explains what in a query may not have done what was meant.
func (c *corpus) notes(q search.Query, total int64) []string {
	if c.Outdated {
		if len(q.FacetFields) > 0 {
			return []string{"Fields are not counted until `termflow run` or `termflow rebuild` has upgraded the index."}
		}
		return nil
	}
	var notes []string
	for _, field := range q.Metadata {
		if !c.hasName(field.Name) {
			notes = append(notes, fmt.Sprintf("No document has the metadata field %.80q; %s.", field.Name, c.listNames()))
		}
	}
	for _, found := range fieldLike.FindAllStringSubmatch(q.Text, search.MaxQueryWords) {
		if total == 0 && !c.isField(found[1]) {
			notes = append(notes, fmt.Sprintf("%.80q is not a field, so it was searched for as text; %s.",
				found[1], c.listNames(fieldTitle, search.FacetType, search.FacetLanguage)))
		}
	}
	return slices.Compact(notes)
}

// listNames words the built-in fields given and the metadata names.
func (c *corpus) listNames(builtIn ...string) string {
	const most = 30
	switch names := slices.Concat(builtIn, c.Names); {
	case len(names) == 0:
		return "the corpus has no metadata"
	case len(names) > most:
		return fmt.Sprintf("the fields are %s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	default:
		return "the fields are " + strings.Join(names, ", ")
	}
}
