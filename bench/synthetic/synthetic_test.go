package synthetic

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func zipfTexts() []string {
	ranks := rand.NewZipf(seeded(7), 1.4, 1, 1<<30)
	texts := make([]string, 200)
	for i := range texts {
		var text strings.Builder
		for range 200 {
			fmt.Fprintf(&text, "w%d ", ranks.Uint64())
		}
		texts[i] = text.String()
	}
	return texts
}

func TestVocabularyFollowsHeapsLaw(t *testing.T) {
	texts := zipfTexts()
	grower := NewGrower(texts)
	// Zipf's law with exponent s gives Heaps' law with exponent 1/s.
	if math.Abs(grower.Exponent-1/1.4) > 0.05 {
		t.Errorf("fitted an exponent of %.3f, want about %.3f", grower.Exponent, 1/1.4)
	}
	grown := Take(grower.Texts(), 10*len(texts))
	before, tokensBefore := countWords(texts)
	after, tokensAfter := countWords(grown)
	growth, want := float64(len(after))/float64(len(before)), math.Pow(10, grower.Exponent)
	if math.Abs(growth/want-1) > 0.01 || tokensAfter != 10*tokensBefore {
		t.Errorf("%d tokens became %d and the vocabulary grew %.2f times, want %.2f", tokensBefore, tokensAfter, growth, want)
	}
	if !slices.Equal(grown, Take(NewGrower(texts).Texts(), len(grown))) {
		t.Error("a second run gave other texts")
	}
}

func TestSnippetsAreShort(t *testing.T) {
	for _, snippet := range Take(Snippets(NewGrower(zipfTexts()).Texts()), 2000) {
		if length := len(strings.Fields(snippet)); length < 20 || length > 60 {
			t.Fatalf("a snippet has %d words", length)
		}
	}
}
