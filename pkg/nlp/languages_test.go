package nlp

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kljensen/snowball/english"
)

func TestEnglishShortcutsAgreeWithTheStemmer(t *testing.T) {
	pieces := strings.Fields("a e i o u y b ck l n r s s t w x ed ing er al ion ism ful ic ant new sky atla bia é")
	random := rand.New(rand.NewPCG(6, 6))
	for range 30_000 {
		word := ""
		for range 1 + random.IntN(4) {
			word += pieces[random.IntN(len(pieces))]
		}
		if got, want := stemEnglish(word+"s"), english.Stem(word+"s", true); got != want {
			t.Fatalf("%ss: got %s, want %s", word, got, want)
		}
	}
}
