// Package fulltext is the text handling that the search back ends share: which
// words a text has, where a query's words are in it, and how a snippet looks.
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

// String is the reverse of Bytes.
func String(text []byte) string {
	return unsafe.String(unsafe.SliceData(text), len(text)) //nolint:gosec // as above
}

// Tokens yields every word of the text as the keywords count it, as [nlp.Analyzer.Tokens] does.
func (a *Analyzers) Tokens(language, text string) iter.Seq[nlp.Token] {
	return func(yield func(nlp.Token) bool) {
		analyzer := a.Take()
		defer a.Give(analyzer)
		analyzer.Tokens(Bytes(text), explicitLanguage(language))(yield)
	}
}

// searchTokens is Tokens with names such as COVID-19 taken apart.
func (a *Analyzers) searchTokens(language, text string) iter.Seq[nlp.Token] {
	return func(yield func(nlp.Token) bool) {
		analyzer := a.Take()
		defer a.Give(analyzer)
		for token := range analyzer.SearchTokens(Bytes(text), explicitLanguage(language)) {
			if token.Start < token.End && !yield(token) { // the others are the whole names
				return
			}
		}
	}
}

// stem returns the term of one word.
func (a *Analyzers) stem(language, word string) string {
	for token := range a.Tokens(language, word) {
		return token.Term
	}
	return word
}

// Vocabulary yields the distinct terms that can trend in an index of format 1: neither stop words nor noise.
func (a *Analyzers) Vocabulary(language, text string) iter.Seq[nlp.Term] {
	return func(yield func(nlp.Term) bool) {
		analyzer := a.Take()
		defer a.Give(analyzer)
		slices.Values(analyzer.Analyze(Bytes(text), explicitLanguage(language)).Terms)(yield)
	}
}

// Terms returns the terms by which an index of format 1 holds a short text.
func (a *Analyzers) Terms(language, text string) []string {
	var terms []string
	for token := range a.searchTokens(language, text) {
		terms = append(terms, token.Term)
	}
	return terms
}
