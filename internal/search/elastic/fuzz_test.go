package elastic

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/searchtest"
)

// ourKeys are all the names that a search's requests may use. None is that of a query type that parses its text.
var ourKeys = strings.Fields(`query from size sort track_total_hits track_scores stored_fields docvalue_fields order missing docs _index
	bool must should must_not filter match_all match_none constant_score boost terms prefix value rewrite exists field
	multi_match fields type operator tie_breaker match_phrase aggs filters each languages names current first top_hits
	shard_size collect_mode include suggest text term max_edits prefix_length min_word_length suggest_mode
	ids values nested path ignore_unmapped inner_hits _source range gte lt blocks.n
	_id id time title language spellings facets keywords.term phrases.term`)

var (
	// These keys hold names of fields, or in the last case a regular expression: escaped text, and then any.
	ourValues = map[string]*regexp.Regexp{
		"field":   regexp.MustCompile(`^[a-z_.]+$`),
		"fields":  regexp.MustCompile(`^(text|title_words|path_words)\.[a-z]+\^[\d.]+$`),
		"include": regexp.MustCompile(`^([^[:punct:]]|\\[[:punct:]])+\.\*$`),
	}
	position = regexp.MustCompile(`^\d+$`)
)

// syntaxIn returns a part of a request in which the engine could take a user's text for syntax.
func syntaxIn(key string, value any) (found []string) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			if !slices.Contains(ourKeys, name) && !position.MatchString(name) {
				found = append(found, name)
			}
			found = append(found, syntaxIn(name, member)...)
		}
	case []any:
		for _, element := range value {
			found = append(found, syntaxIn(key, element)...)
		}
	case string:
		if form := ourValues[key]; form != nil && !form.MatchString(value) {
			found = append(found, value)
		}
	}
	return found
}

func FuzzNoTextIsSyntax(f *testing.F) {
	for _, text := range searchtest.OddTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name, err := json.Marshal(search.Fold(text)) // so that the text is a field too
		must(t, err)
		corpus := strings.Replace(schema, `"n"`, string(name), 1)
		index := served(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			var request any
			if r.Method == http.MethodPost && (json.Unmarshal(body, &request) != nil || len(syntaxIn("", request)) > 0) {
				t.Errorf("%q in %.2000s", syntaxIn("", request), body)
			}
			if strings.Contains(string(body), `"field":"field_names"`) {
				_, _ = io.WriteString(w, corpus)
			} else {
				_, _ = io.WriteString(w, idHits)
			}
		})
		for _, err := range searchtest.AskEverywhere(t.Context(), index, "a", text) {
			if _, refused := errors.AsType[*search.QueryError](err); err != nil && !refused && !errors.Is(err, search.ErrNotFound) {
				t.Errorf("%q: %v", text, err)
			}
		}
	})
}
