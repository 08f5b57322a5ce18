package elastic

import (
	"strings"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// The highlighter's marks are runs of code points that Unicode keeps out of
// interchanged text.
const (
	matchStart = "\ufdd0\ufde7\ufdd0"
	matchEnd   = "\ufdd1\ufde7\ufdd1"
)

// highlight asks for the snippets of a search.
func (x *Index) highlight(text fulltext.Query, language string) object {
	fields := object{}
	for _, language := range fieldsToSearch(language) {
		field, options := "text."+language, object{}
		// Since 8.10, Elasticsearch marks a phrase as a whole, and fails the search if one runs from
		// a passage into the next. Without require_field_match it marks word by word, like the other
		// servers. It would then mark other fields' words too, so each field gets its own query.
		if len(text.Phrases) > 0 {
			words := strings.Join(x.analyzers.Required(text, language), " ")
			options = object{"require_field_match": false, "highlight_query": matchEvery(words, text.Phrases, []string{field}, 1)}
		}
		fields[field] = options
	}
	return object{
		"fields": fields, "pre_tags": []string{matchStart}, "post_tags": []string{matchEnd}, "order": "score",
		"number_of_fragments": search.MaxSnippets, "fragment_size": fulltext.SnippetBytes, "no_match_size": fulltext.SnippetBytes,
	}
}

func (h *hit) fragments() []string { return h.Highlight["text."+textField(h.Source.Language)] }

func parseFragment(fragment string) search.Snippet {
	var segments []search.Segment
	for fragment != "" {
		var plain, match string
		plain, fragment, _ = strings.Cut(fragment, matchStart)
		match, fragment, _ = strings.Cut(fragment, matchEnd)
		segments = append(segments, search.Segment{Text: plain}, search.Segment{Text: match, Match: true})
	}
	return fulltext.Tidy(segments)
}
