package intern_test

import (
	"math/rand/v2"
	"testing"

	"github.com/termflow/termflow/internal/platform/intern"
)

// The strings differ in few bytes, at every place of every length.
func TestTableAgreesWithAMap(t *testing.T) {
	var table intern.Table
	random, want := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for range 50_000 {
		text := make([]byte, random.IntN(20))
		for i := 0; i < 2 && len(text) > 0; i++ {
			text[random.IntN(len(text))] = "\x00\x01a\xff"[random.IntN(4)]
		}
		s := string(text)
		number, known := want[s]
		if got, found := table.Find(s); found != known || known && got != number {
			t.Fatalf("Find(%q) gives %d, %v; want %d, %v", s, got, found, number, known)
		}
		if !known {
			number, want[s] = len(want), len(want)
		}
		if got, added := table.Add(s); added == known || got != number || table.Strings[got] != s {
			t.Fatalf("Add(%q) gives %d, %v; want %d", s, got, added, number)
		}
	}
}
