// Package fulltext is the text handling that the search back ends share: what
// a query means, which terms a document has, and how a snippet looks.
//
// The back ends use the standard analyzer in the document's language, so that
// search behaves the same whichever settings score the keywords.
package fulltext

import (
	"cmp"
	"iter"
	"slices"
	"sync"
	"unsafe"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

// Analyzers lends out analyzers to concurrent callers. The zero value is ready.
// It is not a sync.Pool, which would drop the stem caches at every collection.
type Analyzers struct {
	Options nlp.Options // must be valid
	MaxIdle int         // bounds the memory held in stem caches; 0 means 4

	mu   sync.Mutex
	idle []*nlp.Analyzer
}

// Take returns an analyzer that nobody else is using.
func (a *Analyzers) Take() *nlp.Analyzer {
	a.mu.Lock()
	defer a.mu.Unlock()
	if last := len(a.idle) - 1; last >= 0 {
		analyzer := a.idle[last]
		a.idle = slices.Delete(a.idle, last, last+1)
		return analyzer
	}
	analyzer, err := nlp.New(a.Options)
	if err != nil {
		panic(err)
	}
	return analyzer
}

// Give keeps an analyzer for the next caller.
func (a *Analyzers) Give(analyzer *nlp.Analyzer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.idle) < cmp.Or(a.MaxIdle, 4) {
		a.idle = append(a.idle, analyzer)
	}
}

// explicitLanguage keeps the analyzer from guessing: a query is too short to guess from,
// and must be read the way the document was.
func explicitLanguage(language string) string { return cmp.Or(language, "none") }

// Bytes returns a text's bytes without copying them. They must not be changed.
func Bytes(text string) []byte {
	return unsafe.Slice(unsafe.StringData(text), len(text)) //nolint:gosec // a text can have 100 MB
}

// Tokens yields every word of the text, stop words too, as [nlp.Analyzer.SearchTokens] does.
func (a *Analyzers) Tokens(language, text string) iter.Seq[nlp.Token] {
	return func(yield func(nlp.Token) bool) {
		analyzer := a.Take()
		defer a.Give(analyzer)
		analyzer.SearchTokens(Bytes(text), explicitLanguage(language))(yield)
	}
}

// Terms returns the term of every word of a short text.
func (a *Analyzers) Terms(language, text string) []string {
	var terms []string
	for token := range a.Tokens(language, text) {
		if token.Start < token.End { // The others are whole names, which only trends need.
			terms = append(terms, token.Term)
		}
	}
	return terms
}

// Vocabulary yields the distinct terms that can trend: neither stop words nor noise.
func (a *Analyzers) Vocabulary(language, text string) iter.Seq[nlp.Term] {
	return func(yield func(nlp.Term) bool) {
		analyzer := a.Take()
		defer a.Give(analyzer)
		slices.Values(analyzer.Analyze(Bytes(text), explicitLanguage(language)).Terms)(yield)
	}
}

// GroupTrends lists the trends, by term, under the document that is to give them
// their words, so that each text is read once. Until then a word is its term.
func GroupTrends(trends []search.Trend, exampleOf func(term string) string) map[string]map[string]*search.Trend {
	groups := map[string]map[string]*search.Trend{}
	for i, trend := range trends {
		id := exampleOf(trend.Term)
		if groups[id] == nil {
			groups[id] = map[string]*search.Trend{}
		}
		groups[id][trend.Term] = &trends[i]
		trends[i].Word = trend.Term
	}
	return groups
}

// SetWords gives each of a group's trends the text's commonest word for its term.
func (a *Analyzers) SetWords(group map[string]*search.Trend, language, text string) {
	for term := range a.Vocabulary(language, text) {
		if trend := group[term.Term]; trend != nil {
			trend.Word = term.Word
		}
	}
}
