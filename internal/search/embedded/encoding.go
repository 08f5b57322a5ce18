package embedded

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded/segment"
	"github.com/termflow/termflow/internal/search/fulltext"
	"github.com/termflow/termflow/pkg/nlp"
)

// An entry's stored value is a row of varints, and of strings and lists after their lengths.
// encoder.stored and decodeStored have them in the same order.

type encoder []byte

func (e *encoder) stored(s *stored) {
	e.flagged(s.LongText, s.Deleted)
	for _, n := range []int64{s.Version, s.words, s.N, s.Time.Unix(), int64(s.Time.Nanosecond())} {
		e.number(n)
	}
	for _, text := range []string{s.Type, s.Language, s.Path, s.Metadata, s.Revision, s.Title} {
		e.text(text)
	}
	encodeList(e, s.Pages, (*encoder).number)
	encodeList(e, s.Keywords, (*encoder).keyword)
	encodeList(e, s.Phrases, (*encoder).keyword)
	encodeList(e, s.terms, (*encoder).term)
	encodeList(e, s.phrases, (*encoder).term)
	e.text(s.text)
	e.text(fulltext.String(s.layout))
}

// decodeStored shares memory with the value, but for the header, which may outlive a long text.
// What follows damage is empty, so that verify reports the entry and does not stop at it.
func decodeStored(value []byte) *stored {
	d, s := decoder(fulltext.String(value)), &stored{}
	s.LongText, s.Deleted = d.flagged(search.MaxRequestBytes)
	s.Version, s.words, s.N = d.number(), d.number(), d.number()
	s.Time = time.Unix(d.number(), d.number()).UTC()
	for _, text := range []*string{&s.Type, &s.Language, &s.Path, &s.Metadata, &s.Revision, &s.Title} {
		*text = strings.Clone(d.text())
	}
	s.Pages = decodeList(&d, (*decoder).number)
	s.Keywords, s.Phrases = decodeList(&d, (*decoder).keyword), decodeList(&d, (*decoder).keyword)
	s.terms, s.phrases = decodeList(&d, (*decoder).term), decodeList(&d, (*decoder).term)
	s.text = d.text()
	if layout := d.text(); layout != "" {
		s.layout = fulltext.Bytes(layout)
	}
	return s
}

func (e *encoder) number(n int64) { *e = binary.AppendUvarint(*e, uint64(n)) }

// flagged writes a number with a flag in its lowest bit.
func (e *encoder) flagged(n int, flag bool) {
	n *= 2
	if flag {
		n++
	}
	e.number(int64(n))
}

func (e *encoder) text(text string) {
	e.number(int64(len(text)))
	*e = append(*e, text...)
}

func encodeList[T any](e *encoder, list []T, encode func(*encoder, T)) {
	e.number(int64(len(list)))
	for _, item := range list {
		encode(e, item)
	}
}

// termAndWord writes the word, and the term as how much of the word it starts with and what follows.
// Most terms are the start of their word, so that reading both takes no copy.
func (e *encoder) termAndWord(term, word string) {
	shared := segment.SharedBytes(term, word)
	e.text(word)
	e.flagged(len(word)-shared, shared < len(term))
	if shared < len(term) {
		e.text(term[shared:])
	}
}

func (e *encoder) keyword(k search.Keyword) {
	e.termAndWord(k.Term, k.Word)
	e.number(k.Count)
	e.number(k.DF)
	*e = binary.LittleEndian.AppendUint64(*e, math.Float64bits(k.Score))
}

func (e *encoder) term(t nlp.Term) {
	e.termAndWord(t.Term, cmp.Or(t.Word, t.Term))
	e.flagged(t.Count, t.Weight > 0)
	if t.Weight > 0 {
		e.number(int64(vector.PackWeight(t.Weight)))
	}
}

// decoder is what is left of a value.
type decoder string

func (d *decoder) number() int64 {
	n, size := binary.Uvarint(fulltext.Bytes(string(*d)))
	if size <= 0 {
		*d = ""
		return 0
	}
	*d = (*d)[size:]
	return int64(n)
}

// within reads a number that cannot be over a limit.
func (d *decoder) within(limit int) int { return int(min(uint64(d.number()), uint64(limit))) }

func (d *decoder) flagged(limit int) (n int, flag bool) {
	n = d.within(2*limit + 1)
	return n / 2, n%2 == 1
}

func (d *decoder) take(size int) string {
	taken := (*d)[:min(size, len(*d))]
	*d = (*d)[len(taken):]
	return string(taken)
}

func (d *decoder) text() string { return d.take(d.within(len(*d))) }

func decodeList[T any](d *decoder, decode func(*decoder) T) []T {
	count := d.within(len(*d))
	list := slices.Grow([]T(nil), count)
	for range count {
		list = append(list, decode(d))
	}
	return list
}

func (d *decoder) termAndWord() (term, word string) {
	word = d.text()
	cut, differs := d.flagged(len(word))
	term = word[:len(word)-cut]
	if differs {
		term += d.text()
	}
	return term, word
}

func (d *decoder) keyword() (k search.Keyword) {
	k.Term, k.Word = d.termAndWord()
	k.Count, k.DF = d.number(), d.number()
	var score [8]byte
	copy(score[:], d.take(len(score)))
	k.Score = math.Float64frombits(binary.LittleEndian.Uint64(score[:]))
	return k
}

func (d *decoder) term() (t nlp.Term) {
	t.Term, t.Word = d.termAndWord()
	var weighted bool
	t.Count, weighted = d.flagged(math.MaxInt / 2)
	if weighted {
		t.Weight = vector.UnpackWeight(uint32(d.number()))
	}
	return t
}
