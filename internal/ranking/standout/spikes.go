package standout

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	// Significant is the evidence that chance gives one term in ten thousand.
	Significant = 15.1
	// falseAlarms is how often a timeline on which nothing happens may show a spike.
	falseAlarms = 0.01

	// A spike of several steps has at most longestSpike of them, and one in largestSpike of all documents.
	longestSpike, largestSpike = 31, 4
)

// Step is an hour, a day or a longer part of a timeline, with the terms of its documents.
type Step struct {
	Number    int // counted along the timeline, empty steps too
	Documents int64
	Terms     []Term
}

// Spike is a run of steps, given by their places in the list.
type Spike struct{ First, Last int }

// Spikes finds the runs in which a term stands out beyond chance, given how many terms
// and steps were tried. They do not overlap, and the one with the highest score is first.
func Spikes(steps []Step, corpus int64) []Spike {
	t := timeline{steps: steps, corpus: corpus, before: make([]int64, len(steps)+1), scores: map[Spike]float64{}}
	histories, trials := map[string][]sighting{}, 1
	for i, step := range steps {
		t.before[i+1] = t.before[i] + step.Documents
		trials += len(step.Terms)
		for _, term := range step.Terms {
			histories[term.Term] = append(histories[term.Term], sighting{step: i, documents: term.Documents, corpus: term.Corpus})
		}
	}
	t.enough = max(Significant, 2*math.Log(float64(trials)/falseAlarms))
	for _, history := range histories {
		for i := range history {
			t.tryRuns(history[i:])
		}
	}
	return t.apart()
}

// sighting is a term in one step.
type sighting struct {
	step              int
	documents, corpus int64
}

type timeline struct {
	steps  []Step
	corpus int64
	before []int64 // the documents before each step
	enough float64 // evidence
	scores map[Spike]float64
}

// tryRuns scores each run that starts with a term's first sighting and ends with another.
func (t *timeline) tryRuns(history []sighting) {
	first, term := history[0].step, Term{Corpus: history[0].corpus}
	for _, seen := range history {
		sizes := Sizes{Documents: t.before[seen.step+1] - t.before[first], Corpus: t.corpus}
		if seen.step > first && (t.steps[seen.step].Number-t.steps[first].Number >= longestSpike || largestSpike*sizes.Documents > t.corpus) {
			return
		}
		term.Documents += seen.documents
		// A term must be about twice as common as usual. That also spares most logarithms.
		if sizes.excess(term) >= 0.5 && sizes.Evidence(term) >= t.enough {
			run := Spike{First: first, Last: seen.step}
			t.scores[run] = max(t.scores[run], sizes.Score(term))
		}
	}
}

// apart takes the runs best first, and leaves out each that overlaps one already taken.
func (t *timeline) apart() (spikes []Spike) {
	runs := slices.SortedFunc(maps.Keys(t.scores), func(a, b Spike) int {
		return cmp.Or(cmp.Compare(t.scores[b], t.scores[a]), cmp.Compare(a.First, b.First), cmp.Compare(a.Last, b.Last))
	})
	for _, run := range runs {
		if !slices.ContainsFunc(spikes, func(taken Spike) bool { return run.First <= taken.Last && taken.First <= run.Last }) {
			spikes = append(spikes, run)
		}
	}
	return spikes
}
