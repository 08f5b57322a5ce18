package nlp

import (
	"iter"
	"slices"
)

// Kind says whether a token counts as a term.
type Kind uint8

const (
	// Content tokens are the ones that [Analyzer.Analyze] counts.
	Content Kind = iota
	// Stop tokens are stop words.
	Stop
	// Noise tokens are bare numbers, single letters, and parts of URLs or markup.
	Noise
)

// Token is one word of a text.
type Token struct {
	// Term is the stem, or for a stop word its folded spelling. It is valid UTF-8 and never empty.
	Term string
	// Start and End are the word's byte range in the text. CJK bigrams overlap.
	Start, End int
	// Position numbers the text's tokens from 0, whatever their kind.
	Position int
	Kind     Kind
}

// Tokens yields every word of text in order, stop words and noise included, so that phrase queries
// and highlighting can be built on it. language is as for [Analyzer.Analyze]. The analyzer must not
// be used for anything else until the loop has ended.
func (a *Analyzer) Tokens(text []byte, language string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		defer a.boundCache()
		text := slices.Clip(text)
		lex := a.lexicon(a.language(text, language))
		position := 0
		a.scanner.scan(text, func(spans []span) bool {
			for _, s := range spans {
				id := lex.learn(text[s.start:s.end])
				if id == noWord {
					continue
				}
				word := &lex.entries[id]
				token := Token{Term: lex.text(word.term), Start: s.start, End: s.end, Position: position, Kind: word.kind}
				if s.markup {
					token.Kind = Noise
				}
				if !yield(token) {
					return false
				}
				position++
			}
			return true
		})
	}
}
