package phrases_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/termflow/termflow/bench/phrases"
	"github.com/termflow/termflow/pkg/nlp/phrasemodel"
)

func TestF1CountsEachGoldPhraseOnceByItsStems(t *testing.T) {
	set := phrases.Set{Documents: []phrases.Document{{Phrases: []string{"page caches", "real-time systems", "absent"}}, {Phrases: []string{"whale"}}}}
	found := [][]string{{"Page Cache", "page caching", "real time system"}, append(make([]string, phrases.Top), "whale")}
	if got, want := set.F1(found), 100*(2.0*2/13)/2; math.Abs(got-want) > 1e-9 {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The two sets have the same texts and opposite judgments, so a model shows which it was fitted to.
func TestFitLearnsOnlyFromTheDocumentsItIsGiven(t *testing.T) {
	sets := make([]phrases.Set, 2)
	for i := range 200 {
		first, last := fmt.Sprint("alpha", i), fmt.Sprint("omega", i)
		text := fmt.Sprintf("the %s is with a thing%d and it is near the %s", first, i, last)
		for s, chosen := range []string{first, last} {
			sets[s].Documents = append(sets[s].Documents, phrases.Document{Text: text, Phrases: []string{chosen}})
		}
	}
	examples := phrases.NewExamples(sets)
	for s, set := range sets {
		use := func(set, document int) bool { return set == s && document > 0 }
		numbers := examples.Fit(use)
		model := phrasemodel.New(numbers)
		if best := set.Find(func(int) *phrasemodel.Model { return model })[0][:1]; !slices.Equal(best, set.Documents[0].Phrases) {
			t.Errorf("the best phrase is %q, want %q", best, set.Documents[0].Phrases)
		}
		if *examples.Fit(use) != *numbers {
			t.Error("a second fit gave other numbers")
		}
	}
}
