// Package fulltext is the text handling that the search back ends share: what
// a query means, which terms a document has, and how a snippet looks.
//
// It always uses the standard analyzer in the document's language, so that
// search behaves the same whichever settings score the keywords.
package fulltext

import (
	"cmp"
	"iter"
	"sync"
	"unsafe"

	"github.com/termflow/termflow/pkg/nlp"
)

// maxIdle bounds the memory held in the analyzers' stem caches.
const maxIdle = 4

// Analyzers lends out analyzers to concurrent callers. The zero value is ready.
// It is not a sync.Pool, which would drop the stem caches at every collection.
type Analyzers struct {
	mu   sync.Mutex
	idle []*nlp.Analyzer
}

func (a *Analyzers) take() *nlp.Analyzer {
	a.mu.Lock()
	defer a.mu.Unlock()
	if last := len(a.idle) - 1; last >= 0 {
		analyzer := a.idle[last]
		a.idle = a.idle[:last]
		return analyzer
	}
	analyzer, err := nlp.New(nlp.Options{})
	if err != nil {
		panic(err) // the default options are valid
	}
	return analyzer
}

func (a *Analyzers) give(analyzer *nlp.Analyzer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.idle) < maxIdle {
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

// Tokens yields every word of the text, stop words too.
func (a *Analyzers) Tokens(language, text string) iter.Seq[nlp.Token] {
	return func(yield func(nlp.Token) bool) {
		analyzer := a.take()
		defer a.give(analyzer)
		analyzer.Tokens(Bytes(text), explicitLanguage(language))(yield)
	}
}

// Terms returns the term of every word of a short text.
func (a *Analyzers) Terms(language, text string) []string {
	var terms []string
	for token := range a.Tokens(language, text) {
		terms = append(terms, token.Term)
	}
	return terms
}

// Vocabulary yields the distinct terms that can trend: neither stop words nor noise.
func (a *Analyzers) Vocabulary(language, text string) iter.Seq[nlp.Term] {
	return func(yield func(nlp.Term) bool) {
		analyzer := a.take()
		defer a.give(analyzer)
		for _, term := range analyzer.Analyze(Bytes(text), explicitLanguage(language)).Terms {
			if !yield(term) {
				return
			}
		}
	}
}

// Spelling returns the text's commonest word for the term, or else the term.
func (a *Analyzers) Spelling(language, text, term string) string {
	for found := range a.Vocabulary(language, text) {
		if found.Term == term {
			return found.Word
		}
	}
	return term
}
