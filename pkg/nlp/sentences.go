package nlp

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// shape is how a word is capitalised.
type shape uint8

const (
	shapeLower shape = iota
	shapeCapital
	shapeMixed // iPhone, McDonnell
	shapeUpper
)

// sentenceWord is a word with what phrases need to know of its place.
type sentenceWord struct {
	start, end int // without an elided article or a possessive
	word, term uint32
	stats      int32 // the place of its term in phraseTrie.terms
	traits
	gram  bool
	shape shape
	gap   gap

	// A phrase starts with a word that opens, goes on with those that continue, and ends with one that closes.
	opens, continues, closes bool
	// link says that the word can only link the other words of a phrase.
	link, startsRun, endsRun bool
}

const (
	// maxSentenceWords cuts up a text without punctuation.
	maxSentenceWords = 256
	// A line of fewer words was not ended by wrapping.
	shortLine = 6
)

// sentenceReader gathers a text's words into sentences. A heading is one too.
type sentenceReader struct {
	grammar *grammar
	words   []sentenceWord
	batch   []sentenceWord
	lastEnd int // of the last word's whole span

	wholeLine  bool // the sentence began its line
	hasLower   bool // a content word of the sentence has no capital
	possessive bool // the last word is one
}

// read calls use with each sentence that spans complete.
func (r *sentenceReader) read(lex *lexicon, text []byte, spans []span, use func()) {
	// As in resolveQuickly, the loop that may miss the cache is a tight one of its own.
	r.batch = slices.Grow(r.batch[:0], len(spans))
	batch := r.batch[:len(spans)]
	for i := range spans {
		w, id := &batch[i], spans[i].word
		*w = sentenceWord{}
		w.traits, w.word, w.term = lex.traitsOf(id, r.grammar), id, lex.entries[id].term
	}
	for i := range spans {
		s, w := &spans[i], &batch[i]
		w.start, w.end, w.gram = s.start, s.end, s.gram
		if s.word == noWord && classes[text[s.start]] == digit {
			w.class = classNumber
		}
		elided, possessive := gapSpace, false
		if s.end-s.start > int(lex.entries[s.word].length)+1 && s.word != noWord {
			elided, possessive = r.trimClitics(lex, text, w)
		}
		w.shape = shapeOf(text[w.start:w.end])
		newLine := false
		if s.start != r.lastEnd+1 || text[r.lastEnd] != ' ' {
			w.gap, newLine = r.readGap(text, s, w.shape)
		}
		switch {
		case w.gap == gapSentence || len(r.words) == maxSentenceWords || len(r.words) == 0 || r.lacksFullStop(w):
			r.flush(use)
			w.gap, r.wholeLine = gapSentence, newLine || r.lastEnd == 0
		case w.gap == gapSpace && r.possessive:
			w.gap = gapPossessive
		case w.gap == gapSpace:
			w.gap = elided
		}
		r.words = append(r.words, *w)
		r.hasLower = r.hasLower || w.shape == shapeLower && w.class <= classNever
		r.lastEnd, r.possessive = s.end, possessive
	}
}

// lacksFullStop reports whether a word such as "The" or "We" begins a sentence though the last has not
// ended, as after a title that was joined to its text.
func (r *sentenceReader) lacksFullStop(w *sentenceWord) bool {
	return w.shape == shapeCapital && w.class >= classStop && w.letters > 1 && w.gap == gapSpace && r.hasLower
}

func (r *sentenceReader) flush(use func()) {
	if len(r.words) > 0 {
		use()
	}
	r.words, r.hasLower = r.words[:0], false
}

// readGap returns what stands before a word, and whether that begins a line.
func (r *sentenceReader) readGap(text []byte, s *span, next shape) (found gap, newLine bool) {
	if s.start < r.lastEnd {
		return gapOverlap, false
	}
	between := text[r.lastEnd:s.start]
	if r.endsInAbbreviation(text) && bytes.HasPrefix(between, []byte(".")) && len(between) > 1 {
		between = between[1:]
		r.words[len(r.words)-1].end++
	}
	found = classifyGap(between)
	if bytes.IndexByte(between, '\n') < 0 {
		return found, false
	}
	if next != shapeLower && len(r.words) > 0 && (found == gapSpace || r.lineEnd() == gapSentence) {
		found = r.lineEnd()
	}
	r.wholeLine = false
	return found, true
}

// lineEnd judges a line break before a capital. Headings and the lines of a list or a table have no
// full stop, but unlike wrapped lines they do not end with "of" or "the".
func (r *sentenceReader) lineEnd() gap {
	switch last := &r.words[len(r.words)-1]; {
	case last.class >= classStop:
		return gapSpace
	case r.wholeLine && (!r.hasLower || len(r.words) < shortLine):
		return gapSentence
	case last.shape == shapeLower && !r.grammar.capitalNouns:
		return gapOther
	default:
		return gapSpace
	}
}

// endsInAbbreviation reports whether the last word is an initial, or like U.S, so that a dot after it is its own.
func (r *sentenceReader) endsInAbbreviation(text []byte) bool {
	if len(r.words) == 0 || r.possessive {
		return false
	}
	last := &r.words[len(r.words)-1]
	return last.letters == 1 && last.shape != shapeLower || last.end-last.start > 2 && text[last.end-2] == '.' && last.shape == shapeUpper
}

// trimClitics narrows a word to the part that gave its term, and says what it left out.
func (r *sentenceReader) trimClitics(lex *lexicon, text []byte, w *sentenceWord) (elided gap, possessive bool) {
	spelling := text[w.start:w.end]
	at := bytes.IndexAny(spelling, "'’")
	if at <= 0 || strings.Contains(lex.text(w.word), "'") {
		return gapSpace, false
	}
	_, size := utf8.DecodeRune(spelling[at:])
	if !r.grammar.elides || at+size == len(spelling) {
		w.end = w.start + at
		return gapSpace, true
	}
	w.start += at + size
	if spelling[0]|0x20 == 'd' {
		return gapElidedOf, false
	}
	return gapElidedArticle, false
}

func shapeOf(spelling []byte) shape {
	if spelling[0]-'a' < 26 {
		if second, _ := utf8.DecodeRune(spelling[1:]); uint32(second-'a') >= 26 && unicode.IsUpper(second) {
			return shapeMixed
		}
		return shapeLower
	}
	first, _ := utf8.DecodeRune(spelling)
	if first >= utf8.RuneSelf && (isCommonCJK(first) || !unicode.IsUpper(first)) {
		return shapeLower
	}
	capitals, small := 0, 0
	for rest := spelling; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		capitals, small, rest = capitals+int(oneIf(unicode.IsUpper(r))), small+int(oneIf(unicode.IsLower(r))), rest[size:]
	}
	switch {
	case capitals == 0:
		return shapeLower
	case capitals == 1 && unicode.IsUpper(first):
		return shapeCapital
	case small <= 1 && unicode.IsUpper(first): // CPUs
		return shapeUpper
	default:
		return shapeMixed
	}
}
