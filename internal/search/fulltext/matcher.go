package fulltext

import (
	"iter"
	"slices"
	"strings"
)

// Mark is the byte range of a match, and the number of the clause that it matches.
type Mark struct {
	Start, End int
	Clause     int
}

// Matcher finds clauses in texts of one language.
type Matcher struct {
	analyzers *Analyzers
	language  string

	slots    []slot // the clauses' words, one clause after another
	byTerm   map[string][]int
	prefixes []int
	// shapes has, for the first byte of each of byTerm's terms, a bit for its length.
	// It rules out most of a text's words without a lookup.
	shapes       [256]uint32
	prefixStarts [256]bool

	needles [][]byte // see addNeedles
	reach   int      // the most words that a clause has besides its longest
}

// slot is one word of a clause.
type slot struct {
	clause      int
	first, last bool
	spelling    string // empty if any form will do
}

// Matcher prepares the search for clauses. An empty clause keeps its number and matches nothing.
func (a *Analyzers) Matcher(language string, clauses []Clause) *Matcher {
	m := &Matcher{analyzers: a, language: language, byTerm: map[string][]int{}}
	for number, clause := range clauses {
		words := a.Sequence(language, clause.Text)
		if len(words) > 0 {
			m.addNeedles(words, clause.Mode)
		}
		for i, word := range words {
			s := slot{clause: number, first: i == 0, last: i == len(words)-1}
			if clause.Mode != AnyForm {
				s.spelling = word.Spelling
			}
			m.add(s, word.Terms, clause.Mode)
		}
	}
	return m
}

func (m *Matcher) add(s slot, terms []string, mode Mode) {
	number := len(m.slots)
	m.slots = append(m.slots, s)
	if mode == AsPrefix {
		m.prefixes, m.prefixStarts[s.spelling[0]|0x20] = append(m.prefixes, number), true
		return
	}
	for _, term := range terms {
		m.byTerm[term] = append(m.byTerm[term], number)
		m.shapes[term[0]|0x20] |= 1 << (len(term) % 32)
	}
}

func (m *Matcher) mayHave(first byte, length int) bool {
	return m.shapes[first|0x20]&(1<<(length%32)) != 0
}

// filledBy returns the slots that a word fills, last first, given those that its terms fill.
func (m *Matcher) filledBy(written string, byTerms []int) []int {
	if len(byTerms)+len(m.prefixes) == 0 {
		return nil
	}
	var slots []int
	spelling := Spelling(written)
	for _, number := range byTerms {
		if wanted := m.slots[number].spelling; wanted == "" || wanted == spelling {
			slots = append(slots, number)
		}
	}
	for _, number := range m.prefixes {
		if strings.HasPrefix(spelling, m.slots[number].spelling) {
			slots = append(slots, number)
		}
	}
	slices.Sort(slots)
	slices.Reverse(slots)
	return slices.Compact(slots)
}

// Marks yields every occurrence of each clause, in order of where they end. Without the
// text's layout, it analyzes the text.
func (m *Matcher) Marks(text string, layout Layout) iter.Seq[Mark] {
	return func(yield func(Mark) bool) {
		if layout == nil {
			layout = m.layOut(text)
		}
		// For each slot, the latest run of its clause's words that reached it.
		type run struct{ next, start int }
		runs := make([]run, len(m.slots))
		layout.walk(text, m, func(u use) bool {
			for _, number := range u.slots {
				s, start := m.slots[number], u.start
				if !s.first {
					if u.position == 0 || runs[number-1].next != u.position {
						continue
					}
					start = runs[number-1].start
				}
				runs[number] = run{next: u.position + 1, start: start}
				if s.last && !yield(Mark{Start: start, End: u.end, Clause: s.clause}) {
					return false
				}
			}
			return true
		})
	}
}

// Outreaches reports whether a stretch that was cut from a text, perhaps within a word,
// has so many words that no match can span it.
func (m *Matcher) Outreaches(stretch string) bool {
	words := 0
	for range m.analyzers.searchTokens(m.language, stretch) {
		words++
		if words > m.reach+3 { // either end may be a word's stump
			return true
		}
	}
	return false
}

// Merged yields the marks in order with those that overlap made one.
func Merged(marks iter.Seq[Mark]) iter.Seq[Mark] {
	// A phrase ends after the words in it, so it may swallow marks from before. No query has this many words.
	const reach = 1 << 14
	return func(yield func(Mark) bool) {
		var held []Mark
		for mark := range marks {
			for len(held) > 0 && held[len(held)-1].End > mark.Start {
				last := held[len(held)-1]
				mark.Start, mark.End, held = min(mark.Start, last.Start), max(mark.End, last.End), held[:len(held)-1]
			}
			held = append(held, mark)
			if len(held) < 2*reach {
				continue
			}
			for _, settled := range held[:reach] {
				if !yield(settled) {
					return
				}
			}
			held = slices.Delete(held, 0, reach)
		}
		slices.Values(held)(yield)
	}
}
