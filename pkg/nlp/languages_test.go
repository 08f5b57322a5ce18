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
		var word strings.Builder
		for range 1 + random.IntN(4) {
			word.WriteString(pieces[random.IntN(len(pieces))])
		}
		plural := word.String() + "s"
		if got, want := stemEnglish(plural), english.Stem(plural, true); got != want {
			t.Fatalf("%s: got %s, want %s", plural, got, want)
		}
	}
}
