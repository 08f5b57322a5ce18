package extract

import "strings"

const (
	siblingsBytes = 4 << 10
	// One long row must not be the whole sample, and empty ones must not hold up the rest.
	siblingBytes = 512
	mostSiblings = 500
)

// siblings holds back a collection's first documents until it has the sample
// of their texts that every document gets.
type siblings struct {
	emit   emitFunc
	count  int
	held   []Document
	sample []byte
	full   bool
}

func (s *siblings) add(doc Document) error {
	s.count++
	if s.full {
		doc.Siblings = s.sample
		return s.emit(doc)
	}
	s.held = append(s.held, doc)
	if len(doc.Text) > 0 {
		start := strings.ToValidUTF8(string(doc.Text[:min(len(doc.Text), siblingBytes)]), "")
		s.sample = append(append(s.sample, start...), '\n')
	}
	if len(s.sample) < siblingsBytes && len(s.held) < mostSiblings {
		return nil
	}
	return s.flush()
}

func (s *siblings) flush() error {
	held := s.held
	s.held, s.full = nil, true
	for _, doc := range held {
		doc.Siblings = s.sample
		if err := s.emit(doc); err != nil {
			return err
		}
	}
	return nil
}
