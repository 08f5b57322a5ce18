package standout

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func held(term string, documents, corpus int64) Term {
	return Term{Term: term, Documents: documents, Corpus: corpus}
}

func names(terms []Term) (names []string) {
	for _, term := range terms {
		names = append(names, term.Term)
	}
	return names
}

func TestScoreOfAWorkedExample(t *testing.T) {
	// The table is 30, 70; 20, 880. Two times the sum of O × ln(O / E) over its cells gives G².
	sizes, term := Sizes{Documents: 100, Corpus: 1000}, held("flood", 30, 50)
	evidence := 2 * (30*math.Log(30.0/5) + 70*math.Log(70.0/95) + 20*math.Log(20.0/45) + 880*math.Log(880.0/855))
	const excess = (30 - 20.0/9) / 31
	score := math.Sqrt(evidence) * excess * excess * excess
	if math.Abs(sizes.Evidence(term)-evidence) > 1e-9 || math.Abs(sizes.Score(term)-score) > 1e-9 {
		t.Errorf("evidence %v and score %v, want %v and %v", sizes.Evidence(term), sizes.Score(term), evidence, score)
	}
}

func TestNeitherCommonNorOneOffWordsWin(t *testing.T) {
	sizes := Sizes{Documents: 2000, Corpus: 20_000}
	said, flood := held("said", 1800, 15_000), held("flood", 40, 70)
	if sizes.Evidence(said) < 2*sizes.Evidence(flood) {
		t.Fatal("the example needs a common word with more evidence")
	}
	got := names(sizes.Rank([]Term{said, held("once", 1, 1), held("twice", 2, 2), flood, held("rarer", 10, 500)}, 10))
	if want := []string{"flood", "twice", "said"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAPhraseReplacesOnlyThePartsThatItAccountsFor(t *testing.T) {
	terms := []Term{
		held("dow", 21, 24), held("jone", 20, 25), held("dow jone", 19, 21), held("do", 18, 22),
		held("market", 80, 100), held("stock market", 15, 16), held("world stock market", 9, 9),
	}
	got := names(Sizes{Documents: 100, Corpus: 1000}.Rank(terms, 5))
	if want := []string{"market", "dow jone", "stock market", "do"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnyCountsGiveAFiniteScore(t *testing.T) {
	for n := range int64(6 * 6 * 6 * 6) {
		sizes, term := Sizes{Documents: n % 6, Corpus: n / 6 % 6}, held("a", n/36%6, n/216)
		commoner := sizes.possible(term) && term.Documents*sizes.Corpus > term.Corpus*sizes.Documents && term.Documents >= sizes.MinDocuments()
		if score := sizes.Score(term); math.IsNaN(score) || math.IsInf(score, 0) || score > 0 != commoner {
			t.Errorf("%+v in %+v scores %v", term, sizes, score)
		}
	}
}

// days draws a timeline of forty documents a day, in which word i is in one of i + 2 documents, and those planted in half.
func days(seed uint64, count int, planted map[int]string) (steps []Step, corpus int64) {
	const daily = 40
	random, totals := rand.New(rand.NewPCG(seed, 1)), map[string]int64{}
	for day := range count {
		step := Step{Number: day, Documents: daily}
		for i := range 200 {
			term := held(fmt.Sprint("w", i), 0, 0)
			for range daily {
				if random.IntN(i+2) == 0 || planted[day] == term.Term && random.IntN(2) == 0 {
					term.Documents++
				}
			}
			if term.Documents > 0 {
				step.Terms, totals[term.Term] = append(step.Terms, term), totals[term.Term]+term.Documents
			}
		}
		steps = append(steps, step)
	}
	for _, step := range steps {
		for i, term := range step.Terms {
			step.Terms[i].Corpus = totals[term.Term]
		}
	}
	return steps, int64(count * daily)
}

func TestChanceMakesNoSpikes(t *testing.T) {
	for seed := range uint64(10) {
		if spikes := Spikes(days(seed, 90, nil)); len(spikes) > 0 {
			t.Errorf("seed %d: %v", seed, spikes)
		}
	}
}

func TestSpikesHaveTheirOwnLengthsAndTheStrongestIsFirst(t *testing.T) {
	planted := map[int]string{5: "w150", 40: "w190", 41: "w190", 42: "w190", 43: "w190", 70: "w150", 71: "w150"}
	if got, want := Spikes(days(1, 90, planted)), []Spike{{40, 43}, {70, 71}, {5, 5}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestASpikeDoesNotBridgeALongGap(t *testing.T) {
	steps, corpus := days(1, 90, map[int]string{44: "w190", 45: "w190"})
	for i := 45; i < len(steps); i++ {
		steps[i].Number += 200
	}
	if got := Spikes(steps, corpus); len(got) != 2 || got[0].First != got[0].Last {
		t.Errorf("got %v, want a spike on either side", got)
	}
}
