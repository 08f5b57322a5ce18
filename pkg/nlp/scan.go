package nlp

// span is the byte range of one word, as it is spelt in the text.
type span struct {
	start, end int
	word       uint32 // set by lexicon.resolve
	gram       bool   // a bigram of a script without spaces
	markup     bool   // part of a URL or of markup
}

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
	markupEnd int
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
	// Field by field, because copying a freshly built struct stalls the processor.
	n := len(s.spans)
	s.spans = s.spans[:n+1]
	found := &s.spans[n]
	found.start, found.end, found.gram, found.markup = start, end, gram, false
	if n+1 == batchSpans {
		s.flush()
	}
}

func (s *scanner) flush() {
	if !s.plain {
		s.markupEnd = flagMarkup(s.text, s.spans, s.markupEnd)
	}
	s.stopped = s.stopped || !s.consume(s.spans)
	s.spans = s.spans[:0]
}
