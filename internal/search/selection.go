package search

import (
	"strings"
	"time"
)

// Selection is an optional query with filters. Every filter that is set must hold.
type Selection struct {
	// Text is in the query language of package syntax.
	Text  string
	Match Match

	// Language and Type each list Choices, of which a document must have one.
	Language string
	Type     string
	// Sources are prefixes, of which a document's id must start with one.
	Sources  []string
	Metadata []Field
	// Keywords are published keywords or phrases, each as its word or its term.
	Keywords []string
	// Terms are stems, of words or phrases, that a document's vector must hold.
	Terms []string
	// A document's own time must be Since or later and before Until. Zero sets no bound.
	Since, Until time.Time
	// Among names the only documents that count, unless it is nil.
	Among *Selected
}

// IsEverything reports whether it has neither a query nor a filter.
func (s Selection) IsEverything() bool {
	return strings.TrimSpace(s.Text+s.Language+s.Type) == "" && len(s.Sources)+len(s.Metadata)+len(s.Keywords)+len(s.Terms) == 0 &&
		s.Since.IsZero() && s.Until.IsZero() && s.Among == nil
}

// Selected is every document of a selection.
type Selected struct {
	IDs []string // in order
	// Notes are as in Results.
	Notes []string
}

// Choices splits a list of languages or types as people write it, such as
// "de,en" or ".PDF, .docx".
func Choices(list string) []string {
	var choices []string
	seen := map[string]bool{}
	for choice := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(list), ",", " ")) {
		if choice = strings.TrimPrefix(choice, "."); !seen[choice] {
			choices, seen[choice] = append(choices, choice), true
		}
	}
	return choices
}

// Field is a metadata name and one value, both in any letter case and spacing.
// Nested names are joined with dots, a list matches by any element, and numbers
// and booleans are written as in the JSON.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
