package fulltext

import (
	"slices"
	"strings"

	"github.com/termflow/termflow/pkg/nlp"
)

// Clause is a word, or words that must follow each other, as typed.
type Clause struct {
	Text string
	Mode Mode
}

// Mode says which words of a text match those of a clause.
type Mode int

const (
	// AnyForm matches words with the same stem.
	AnyForm Mode = iota
	// AsSpelt matches words with the same Spelling.
	AsSpelt
	// AsPrefix matches words whose Spelling starts so. The clause is one word.
	AsPrefix
)

// Split cuts what was typed between two spaces into the words that can be looked for
// apart. A name such as IL-6 or os.path stays whole, or it would find a text with
// IL-2 and 6 patients. CJK text gives overlapping pairs of characters.
func (a *Analyzers) Split(text string) []string {
	var words []string
	for token := range a.Tokens("", text) {
		words = append(words, text[token.Start:token.End])
	}
	return words
}

// IsStopWord ignores capitals, since the index has one term for WHO and who.
func (a *Analyzers) IsStopWord(language, word string) bool {
	for token := range a.Tokens(language, strings.ToLower(word)) {
		return token.Kind == nlp.Stop
	}
	return false
}

// Sequence lists a short text's words in order, with their repeats.
func (a *Analyzers) Sequence(language, text string) []Word {
	return a.inOrder(language, text).sequence
}

// Lookups lists what a text's postings must have if it holds the words: for each
// entry, one of its terms. With one entry that is proof, and with more their order is still open.
func (a *Analyzers) Lookups(language, text string) [][]string {
	var lookups [][]string
	r := a.inOrder(language, text)
	pairs := slices.Sorted(slices.Values(r.analysis.Pairs))
	for _, pair := range pairs {
		lookups = append(lookups, []string{pair})
	}
	paired := strings.Join(slices.Compact(pairs), "")
	for _, word := range r.sequence {
		if !strings.Contains(paired, word.Terms[0]) {
			lookups = append(lookups, word.Terms)
		}
	}
	return lookups
}
