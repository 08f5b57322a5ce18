// Package synthetic makes larger corpora out of a real one, the same on every run.
//
// Plain copies would flatter anything that caches or interns words. So each copy respells
// enough rare words to keep the vocabulary on the original's own Heaps curve, V = K·n^β.
package synthetic

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// Grower yields copies of a corpus.
type Grower struct {
	// Exponent is Heaps' β, fitted to a random quarter of the texts and to all of them.
	Exponent float64

	texts      []string
	rarestLast []string
}

func seeded(stream int) *rand.Rand { return rand.New(rand.NewPCG(1, uint64(stream))) }

// Shuffled returns the texts in a random order that never changes.
func Shuffled(texts []string) []string {
	texts = slices.Clone(texts)
	seeded(0).Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	return texts
}

// NewGrower needs at least four texts.
func NewGrower(texts []string) *Grower {
	some, someTokens := countWords(Shuffled(texts)[:len(texts)/4])
	all, allTokens := countWords(texts)
	return &Grower{
		Exponent: math.Log(float64(len(all))/float64(len(some))) / math.Log(float64(allTokens)/float64(someTokens)),
		texts:    texts,
		rarestLast: slices.SortedFunc(maps.Keys(all), func(a, b string) int {
			return cmp.Or(cmp.Compare(all[b], all[a]), cmp.Compare(a, b))
		}),
	}
}

func countWords(texts []string) (counts map[string]int, tokens int) {
	counts = map[string]int{}
	for _, text := range texts {
		for _, word := range words(text) {
			counts[word]++
			tokens++
		}
	}
	return counts, tokens
}

// words yields the offset and lower-cased spelling of each run of ASCII letters, digits and
// underscores that starts with a letter.
func words(text string) iter.Seq2[int, string] {
	letter := func(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
	return func(yield func(int, string) bool) {
		for end := 0; end < len(text); end++ {
			start := end
			for end < len(text) && (letter(text[end]) || text[end] == '_' || '0' <= text[end] && text[end] <= '9') {
				end++
			}
			if end > start && letter(text[start]) && !yield(start, strings.ToLower(text[start:end])) {
				return
			}
		}
	}
}

// Texts yields the original texts and then copy after copy, without end.
func (g *Grower) Texts() iter.Seq[string] {
	return func(yield func(string) bool) {
		for round := 0; ; round++ {
			respelt := g.newWords(round)
			// A prefix, unlike a suffix, leaves the stemmer its work.
			prefix := "q" + string(rune('a'+round/26%26)) + string(rune('a'+round%26))
			for _, text := range g.texts {
				if !yield(respell(text, respelt, prefix)) {
					return
				}
			}
		}
	}
}

// newWords draws a copy's new words from twice as many of the rarest.
func (g *Grower) newWords(round int) map[string]bool {
	if round == 0 {
		return nil
	}
	size := len(g.rarestLast)
	growth := math.Pow(float64(round+1), g.Exponent) - math.Pow(float64(round), g.Exponent)
	count := min(size, int(growth*float64(size)))
	pool := g.rarestLast[max(0, size-2*count):]
	chosen := make(map[string]bool, count)
	for _, i := range seeded(round).Perm(len(pool))[:count] {
		chosen[pool[i]] = true
	}
	return chosen
}

func respell(text string, chosen map[string]bool, prefix string) string {
	var result strings.Builder
	copied := 0
	for start, word := range words(text) {
		if chosen[word] {
			result.WriteString(text[copied:start])
			result.WriteString(prefix)
			copied = start
		}
	}
	result.WriteString(text[copied:])
	return result.String()
}

// Snippets cuts texts into pieces of 20 to 60 words.
func Snippets(texts iter.Seq[string]) iter.Seq[string] {
	const fewest, most = 20, 60
	return func(yield func(string) bool) {
		random := seeded(0)
		var fields []string
		for text := range texts {
			for fields = append(fields, strings.Fields(text)...); len(fields) >= most; {
				length := fewest + random.IntN(most-fewest+1)
				if !yield(strings.Join(fields[:length], " ")) {
					return
				}
				fields = fields[length:]
			}
		}
	}
}

// Take returns the first texts of a sequence.
func Take(texts iter.Seq[string], count int) []string {
	taken := make([]string, 0, count)
	for text := range texts {
		if len(taken) == count {
			break
		}
		taken = append(taken, text)
	}
	return taken
}
