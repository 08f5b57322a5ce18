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
	// Noise tokens are bare numbers, single letters, parts of URLs or markup, and the function
	// words of another language than the text's.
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
		a.tokenize(slices.Clip(text), language, false, yield)
	}
}

// SearchTokens is [Analyzer.Tokens] for a search index, in which "covid" and the phrase "covid 19"
// must find COVID-19. The words of a name take its place, as noise. The name itself comes once, after
// the text's last word and with an empty range, where it interrupts no phrase. C++, C# and .NET, which
// only their signs tell from other words, stay in place.
func (a *Analyzer) SearchTokens(text []byte, language string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		a.tokenize(slices.Clip(text), language, true, yield)
	}
}

func (a *Analyzer) tokenize(text []byte, language string, splitsNames bool, yield func(Token) bool) {
	defer a.boundCache()
	lex := a.lexicon(a.language(text, language))
	position := 0
	emit := func(spans []span) bool {
		for i := range spans {
			s := &spans[i]
			// Numbers and markup are not worth resolving for a count, but can be searched for.
			if s.word == noWord {
				s.word, _ = lex.learn(s.in(text))
				if s.word == noWord {
					continue
				}
			}
			word := &lex.entries[s.word]
			kind := word.kind
			if s.markup {
				kind = Noise
			}
			if !yield(Token{Term: lex.text(word.term), Start: s.start, End: s.end, Position: position, Kind: kind}) {
				return false
			}
			position++
		}
		return true
	}
	splitter := nameSplitter{text: text, lex: lex, seen: map[uint32]bool{}}
	a.scanner.scan(text, func(spans []span) bool {
		lex.resolve(text, spans)
		if splitsNames {
			return splitter.split(spans, emit)
		}
		return emit(spans)
	})
	if !a.scanner.stopped {
		emit(splitter.whole)
	}
}

// nameSplitter takes the names of one text apart, and remembers them.
type nameSplitter struct {
	text  []byte
	lex   *lexicon
	seen  map[uint32]bool
	whole []span // each distinct name, at the end of the text
}

// split passes spans on to emit, with each name's words in its place, until emit returns false.
func (n *nameSplitter) split(spans []span, emit func([]span) bool) bool {
	done := 0
	for i := range spans {
		if !spans[i].name {
			continue
		}
		name, end := spans[i], i
		switch spelling := name.in(n.text); {
		case spelling[1] == '+' || spelling[1] == '#':
			continue
		case spelling[0] == '.': // .NET stays, and "net" still finds it.
			end++
		case n.lex.entries[name.word].kind == Content && !n.seen[name.word]:
			n.seen[name.word] = true
			n.whole = append(n.whole, span{start: len(n.text), end: len(n.text), word: name.word})
		}
		if !emit(spans[done:end]) || !emit(nameWords(n.text, name)) {
			return false
		}
		done = i + 1
	}
	return emit(spans[done:])
}
