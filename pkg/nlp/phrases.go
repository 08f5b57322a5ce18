package nlp

import "strings"

const (
	minPhraseWords = 2
	maxPhraseWords = 4
	// maxReusedPhrases is the largest map worth clearing for the next text instead of replacing.
	maxReusedPhrases = 1 << 10
)

// phrase is one spelling of a run of words.
type phrase struct {
	words   [maxPhraseWords]uint32 // zero past the last word
	hyphens uint32                 // bit i: word i follows a hyphen, not a space
}

type countedPhrase struct {
	phrase
	count int
}

// phraseCounter counts runs of words that neither a stop word nor punctuation interrupts.
type phraseCounter struct {
	run     phrase
	length  int // of the current run, which may exceed maxPhraseWords
	lastEnd int

	seen   []countedPhrase // in order of first appearance
	places map[phrase]int
	tally  tally
}

func (c *phraseCounter) add(lex *lexicon, text []byte, spans []span) {
	for _, s := range spans {
		if s.gram || lex.entries[s.word].kind != Content {
			c.endRun()
			continue
		}
		if c.length > 0 {
			gap := text[c.lastEnd:s.start]
			if isHyphen(gap) {
				c.run.hyphens |= 1 << c.length
			} else if !isWordSpace(gap) {
				c.endRun()
			}
		}
		if c.length < maxPhraseWords {
			c.run.words[c.length] = s.word
		}
		c.length++
		c.lastEnd = s.end
	}
}

func isHyphen(gap []byte) bool {
	return string(gap) == "-" || string(gap) == "\u2010" || string(gap) == "\u2011"
}

// isWordSpace reports whether gap is the space between two words of a sentence: one or two spaces,
// or one line break with any indentation. Wider gaps separate columns, and blank lines paragraphs.
func isWordSpace(gap []byte) bool {
	if string(gap) == " " {
		return true
	}
	width, lineBreaks, previous := 0, 0, rune(0)
	for _, r := range string(gap) {
		switch r {
		case ' ', '\u00a0', '\u2009', '\u202f':
			width++
		case '\t':
			width += 8
		case '\r', '\n':
			if r == '\r' || previous != '\r' {
				lineBreaks++
			}
		default:
			return false
		}
		previous = r
	}
	return lineBreaks == 1 || lineBreaks == 0 && width <= 2
}

func (c *phraseCounter) endRun() {
	if c.length >= minPhraseWords && c.length <= maxPhraseWords {
		if c.places == nil {
			c.places = map[phrase]int{}
		}
		if i, ok := c.places[c.run]; ok {
			c.seen[i].count++
		} else {
			c.places[c.run] = len(c.seen)
			c.seen = append(c.seen, countedPhrase{c.run, 1})
		}
	}
	c.run, c.length = phrase{}, 0
}

// finish returns the phrases counted since it was last called, merged by their stems.
func (c *phraseCounter) finish(lex *lexicon) []Term {
	c.endRun()
	c.tally.reset(len(c.seen))
	clear(c.places) // From here on it finds stemmed phrases in the tally.
	var arena strings.Builder
	arena.Grow(32 * len(c.seen))
	for _, p := range c.seen {
		var stems phrase
		for i, id := range p.words {
			stems.words[i] = lex.entries[id].term
		}
		if i, ok := c.places[stems]; ok {
			c.tally.merge(i, p.spell(lex, &arena), p.count)
		} else if term := stems.spell(lex, &arena); len(term) <= MaxTermBytes {
			c.places[stems] = len(c.tally.terms)
			c.tally.start(term, p.spell(lex, &arena), p.count)
		}
	}
	if len(c.seen) > maxReusedPhrases {
		c.places, c.seen = nil, nil
	}
	clear(c.places)
	c.seen = c.seen[:0]
	return c.tally.terms
}

// spell appends the phrase to arena and returns that part of it.
func (p phrase) spell(lex *lexicon, arena *strings.Builder) string {
	start := arena.Len()
	for i, id := range p.words {
		switch {
		case id == unknown:
			continue
		case p.hyphens>>i&1 != 0:
			arena.WriteByte('-')
		case i > 0:
			arena.WriteByte(' ')
		}
		arena.WriteString(lex.text(id))
	}
	return arena.String()[start:]
}
