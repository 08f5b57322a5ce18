package naive_test

import (
	"math"
	"testing"

	"github.com/termflow/termflow/internal/testkit/naive"
)

func TestCheckCatchesEachKindOfWrongResult(t *testing.T) {
	corpus := naive.New(map[string]string{"1": "foo bar", "2": "baz baz qux", "3": "Foo foo, foo bar bar quux!"})
	if third := corpus.Scores("3"); third[1].Term != "quux" || math.Abs(third[1].Score-math.Log(3)/3) > 1e-12 {
		t.Fatalf("got %v", third)
	}
	type result = map[string][]naive.Keyword
	right := func() result {
		return result{"1": corpus.Scores("1")[:2], "2": corpus.Scores("2")[:2], "3": corpus.Scores("3")[:2]}
	}
	if err := corpus.Check(right(), 2, 0); err != nil {
		t.Fatal(err)
	}
	for name, damage := range map[string]func(result){
		"lost":        func(r result) { delete(r, "1") },
		"resurrected": func(r result) { r["4"] = nil },
		"score":       func(r result) { r["2"][0].Score += 1e-6 },
		"df":          func(r result) { r["2"][0].DF++ },
		"count":       func(r result) { r["2"][0].Count++ },
		"short":       func(r result) { r["2"] = r["2"][:1] },
		"order":       func(r result) { r["2"][0], r["2"][1] = r["2"][1], r["2"][0] },
		"left out":    func(r result) { r["3"] = corpus.Scores("3")[1:] },
	} {
		wrong := right()
		if damage(wrong); corpus.Check(wrong, 2, 0) == nil {
			t.Errorf("%s went unnoticed", name)
		}
	}
}
