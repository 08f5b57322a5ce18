// Package nearcopy makes near-copies of texts, and look-alikes that are no copies, the same on every run.
package nearcopy

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"
)

// Change is a way to change a word, which is whatever stands between spaces.
type Change int

// A Common word is drawn from the running texts, and a Rare one from their vocabulary. Both may be figures.
const (
	Common Change = iota
	Rare
	Invented
	Inserted
	Deleted
	Mixed

	Changes = int(Mixed) + 1
)

// Planter changes texts with the words of a corpus.
type Planter struct {
	random              *rand.Rand
	running, vocabulary []string
}

// New needs at least one word.
func New(texts []string) *Planter {
	running := strings.Fields(strings.Join(texts, " "))
	return &Planter{random: rand.New(rand.NewPCG(1, 2)), running: running, vocabulary: slices.Compact(slices.Sorted(slices.Values(running)))}
}

// Copy changes a twentieth of a text's words, to the nearest whole number.
func (p *Planter) Copy(text string, change Change) string {
	words := strings.Fields(text)
	for _, i := range p.random.Perm(len(words))[:(len(words)+10)/20] {
		words[i] = p.changed(words[i], change)
	}
	return strings.Join(words, " ")
}

func (p *Planter) changed(word string, change Change) string {
	switch change {
	case Common:
		return p.running[p.random.IntN(len(p.running))]
	case Rare:
		return p.vocabulary[p.random.IntN(len(p.vocabulary))]
	case Invented:
		return strings.Map(func(rune) rune { return 'a' + p.random.Int32N(26) }, "1234567")
	case Inserted:
		return word + " " + p.changed(word, Common)
	case Deleted:
		return ""
	default:
		return p.changed(word, Change(p.random.IntN(int(Mixed))))
	}
}

// Refigured changes every digit, as if a template had been filled in again.
func (p *Planter) Refigured(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return r
		}
		return '0' + (r-'0'+1+p.random.Int32N(9))%10
	}, text)
}

// Figures counts the words that start with a digit.
func Figures(text string) int {
	return len(slices.DeleteFunc(strings.Fields(text), func(word string) bool { return strings.IndexFunc(word, unicode.IsDigit) != 0 }))
}
