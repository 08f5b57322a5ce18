package find

import (
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

const fieldTitle = "title"

// isField reports whether name:value is a field in a query, and not text.
func (c *corpus) isField(name string) bool {
	name = search.Fold(name)
	return name == fieldTitle || name == search.FacetType || name == search.FacetLanguage || c.hasName(strings.TrimPrefix(name, search.MetadataPrefix))
}

func (c *corpus) hasName(name string) bool { return c.Names[search.Fold(name)] > 0 }

// fieldFilter is the condition of name:value, for any field but the title.
func (c *corpus) fieldFilter(name, value string) Node {
	switch name = search.Fold(name); name {
	case search.FacetType:
		return has(FieldType, search.Choices(value)...)
	case search.FacetLanguage:
		return has(FieldLanguage, search.Choices(value)...)
	default:
		return c.metadataFilter(search.Field{Name: c.metadataName(name), Value: value})
	}
}

// metadataName drops the prefix that tells a metadata name from a built-in one, unless only a name with it exists.
func (c *corpus) metadataName(name string) string {
	bare := strings.TrimPrefix(name, search.MetadataPrefix)
	if c.hasName(name) && !c.hasName(bare) {
		return name
	}
	return bare
}

// recut takes a field that was cut from NAME=VALUE at the first sign, and cuts it at the first that ends one of the corpus's names.
func (c *corpus) recut(field search.Field) search.Field {
	const mostSigns = 8
	longer := field
	for range mostSigns {
		if c.hasName(longer.Name) {
			return longer
		}
		more, value, found := strings.Cut(longer.Value, "=")
		if !found {
			break
		}
		longer = search.Field{Name: longer.Name + "=" + more, Value: value}
	}
	return field
}

// canFilter reports whether NAME=VALUE is read as that metadata name.
func (c *corpus) canFilter(name string) bool {
	first, rest, _ := strings.Cut(name+"=", "=")
	return first != "" && c.recut(search.Field{Name: first, Value: rest}).Name == name
}

func (c *corpus) metadataFilter(field search.Field) Node {
	if c.Outdated {
		return has(FieldMetadata, field.FilterTerm())
	}
	return has(FieldFacet, field.FacetTerm())
}

// filters returns the conditions of a selection, apart from its text.
func (c *corpus) filters(s search.Selection) All {
	var filters All
	if languages := search.Choices(s.Language); len(languages) > 0 {
		filters = append(filters, has(FieldLanguage, languages...))
	}
	if types := search.Choices(s.Type); len(types) > 0 {
		filters = append(filters, has(FieldType, types...))
	}
	for _, field := range s.Metadata {
		filters = append(filters, c.metadataFilter(c.recut(field)))
	}
	if len(s.Sources) > 0 && !slices.Contains(s.Sources, "") {
		filters = append(filters, Under(s.Sources))
	}
	if !s.Since.IsZero() || !s.Until.IsZero() {
		filters = append(filters, During{Since: s.Since, Until: s.Until})
	}
	if s.Among != nil {
		filters = append(filters, has(FieldID, s.Among.IDs...))
	}
	for _, term := range s.Terms {
		filters = append(filters, Holds{Term: term})
	}
	var keywords All
	for _, keyword := range s.Keywords {
		keywords = append(keywords, c.keywordFilter(keyword))
	}
	if len(keywords) > 0 {
		filters = append(filters, Scored{keywords})
	}
	return filters
}

// keywordFilter takes a keyword as its term, or as a word to be stemmed in each document's language.
func (c *corpus) keywordFilter(keyword string) Any {
	asTerm := slices.Compact([]string{keyword, search.Fold(keyword)})
	readings := Any{termFilter(asTerm...)}
	for _, language := range c.languages {
		var stems []string
		tokens := slices.Collect(c.analyzers.Tokens(language, keyword))
		for _, token := range tokens {
			if token.Kind != nlp.Stop {
				stems = append(stems, token.Term)
			}
		}
		terms := slices.Compact(append(search.PhraseReadings(tokens), strings.Join(stems, " ")))
		terms = slices.DeleteFunc(terms, func(term string) bool { return term == "" || slices.Contains(asTerm, term) })
		if len(terms) > 0 {
			readings = append(readings, All{has(FieldLanguage, language), termFilter(terms...)})
		}
	}
	return readings
}

// termFilter asks both lists, since a single word can be a key phrase without being a keyword.
func termFilter(terms ...string) Any {
	return Any{has(FieldKeyword, terms...), has(FieldPhrase, terms...)}
}
