package nlp

// span is the byte range of one word, as it is spelt in the text.
type span struct {
	start, end int
	word       uint32 // set by lexicon.resolve
	gram       bool   // a bigram of a script without spaces
	markup     bool   // part of a URL, of markup or of code, and so never counted
	name       bool   // more than one word of Unicode, as C++ and COVID-19 are
}

func (s span) in(text []byte) []byte { return text[s.start:s.end] }

// batchSpans is how many spans are found before they are looked up. Keeping the two loops apart
// lets the processor overlap the cache misses of many lookups.
const batchSpans = 512

// scanner splits a text into words and hands them over in batches.
type scanner struct {
	plain bool

	text      []byte
	spans     []span
	consume   func([]span) bool
	stopped   bool
	markupEnd int // of the last markup found, which may reach into the next batch
}

// scan calls consume with each batch of text's words until it returns false.
func (s *scanner) scan(text []byte, consume func([]span) bool) {
	if s.spans == nil {
		s.spans = make([]span, 0, batchSpans)
	}
	*s = scanner{plain: s.plain, spans: s.spans[:0], text: text, consume: consume}
	if s.plain {
		s.splitPlain()
	} else {
		s.splitStandard()
	}
	s.flush()
	s.text, s.consume = nil, nil
}

func (s *scanner) emit(start, end int, gram bool) {
	if s.add(start, end, gram) {
		s.flushFull()
	}
}

// add is the part of emit that is small enough to be inlined in the loop over ASCII words.
func (s *scanner) add(start, end int, gram bool) (full bool) {
	// Field by field, because copying a freshly built struct stalls the processor.
	n := len(s.spans)
	s.spans = s.spans[:n+1]
	found := &s.spans[n]
	found.start, found.end, found.gram, found.markup, found.name = start, end, gram, false, false
	return n+1 == batchSpans
}

// flushFull hands over most of a full batch. Names, acronyms and foreign words are told by their
// neighbours, so a batch ends with a sentence if it can, or else at a space.
func (s *scanner) flushFull() {
	const maxHeldBack = 64
	for _, stop := range []byte(".\n ") {
		for i := len(s.spans) - 1; i >= len(s.spans)-maxHeldBack; i-- {
			if end := s.spans[i].end; end < len(s.text) && s.text[end] == stop {
				s.handOver(i + 1)
				return
			}
		}
	}
	s.flush()
}

func (s *scanner) flush() { s.handOver(len(s.spans)) }

// handOver consumes the first n spans, and keeps the rest for the next batch.
func (s *scanner) handOver(n int) {
	batch := s.spans[:n]
	if !s.plain {
		batch = s.readPunctuation(batch)
	}
	s.stopped = s.stopped || !s.consume(batch)
	s.spans = append(s.spans[:0], s.spans[n:]...)
}

// readPunctuation joins names and flags markup, and returns the spans that are left.
func (s *scanner) readPunctuation(spans []span) []span {
	flagMarkup(spans, s.markupEnd)
	for i := nextPunctuated(s.text, spans, 0); i < len(spans); i = nextPunctuated(s.text, spans, i+1) {
		spans, i = joinName(s.text, spans, i)
		if spans[i].start >= s.markupEnd {
			s.markupEnd = markupEnd(s.text, spans[i].start, spans[i].end)
			flagMarkup(spans[i:], s.markupEnd)
		}
	}
	return spans
}

// nextPunctuated passes over the many words that can begin neither a name nor markup.
func nextPunctuated(text []byte, spans []span, from int) int {
	for i := uint(from); i < uint(len(spans)); i++ {
		before, after := uint(spans[i].start-1), uint(spans[i].end)
		if before < uint(len(text)) && text[before] == '.' || after < uint(len(text)) && punctuates[text[after]] {
			return int(i)
		}
	}
	return len(spans)
}

// punctuates has what follows the first word of markup or of a name. Unicode's hyphens start with 0xe2.
var punctuates = [256]bool{':': true, ';': true, '-': true, '+': true, '#': true, 0xe2: true}
