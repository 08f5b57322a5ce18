package fulltext

import (
	"strings"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

// MaxQueryTerms keeps a query, which is tried in every language, under
// Elasticsearch's smallest limit of 1,024 clauses.
const MaxQueryTerms = 48

// TitleBoost is the weight of a match in the title against one in the text.
const TitleBoost = 1.5

// Query is a search text taken apart, each piece as typed.
type Query struct {
	Words   []string
	Phrases []string
}

var plainQuotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "«", `"`, "»", `"`)

// Parse splits a text at white space and double quotes. A quote that is left
// open closes at the end, and a piece without a word in it is ignored. A name such
// as IL-6 is a phrase, or it would find a text with IL-2 and 6 patients.
func (a *Analyzers) Parse(text string) (Query, error) {
	var q Query
	terms := 0
	add := func(list *[]string, piece string) {
		if n := len(a.Terms("", piece)); n > 0 {
			*list, terms = append(*list, piece), terms+n
		}
	}
	for i, part := range strings.Split(plainQuotes.Replace(text), `"`) {
		if quoted := i%2 == 1; quoted {
			add(&q.Phrases, part)
			continue
		}
		for word := range strings.FieldsSeq(part) {
			at := 0
			for _, name := range a.numberedNames(word) {
				add(&q.Words, word[at:name.Start])
				add(&q.Phrases, word[name.Start:name.End])
				at = name.End
			}
			add(&q.Words, word[at:])
		}
	}
	if terms == 0 {
		return q, search.BadQuery("the query %q has no word to look for; punctuation and symbols are not searchable", text)
	}
	if terms > MaxQueryTerms {
		return q, search.BadQuery("the query has %d words and the limit is %d; shorten it", terms, MaxQueryTerms)
	}
	return q, nil
}

func (a *Analyzers) numberedNames(word string) []nlp.Token {
	analyzer := a.Take()
	defer a.Give(analyzer)
	var names []nlp.Token
	for token := range analyzer.Tokens(Bytes(word), explicitLanguage("")) {
		if strings.Contains(token.Term, "-") {
			names = append(names, token)
		}
	}
	return names
}

// Required returns the loose words that a text in the language must hold: all
// but its stop words, unless the query is nothing else. Capitals change nothing, since
// the index has one term for WHO and who.
func (a *Analyzers) Required(q Query, language string) []string {
	if len(q.Words)+len(q.Phrases) == 1 {
		return q.Words
	}
	var required []string
	for _, word := range q.Words {
		for token := range a.Tokens(language, strings.ToLower(word)) {
			if token.Kind != nlp.Stop {
				required = append(required, word)
				break
			}
		}
	}
	if len(required)+len(q.Phrases) == 0 {
		return q.Words
	}
	return required
}
