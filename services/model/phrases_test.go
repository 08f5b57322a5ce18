package model

import (
	"math"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/testkit/naive"
	"github.com/termflow/termflow/pkg/nlp"
)

// phraseRecount has each document's phrases, with their weights.
type phraseRecount struct {
	*naive.Recount
	weights map[string]map[string]float64
}

// phrasesOf takes from an analyzer of its own which phrases a text has and what they weigh, since
// that depends on nothing else. It counts and scores them itself.
func (w *world) phrasesOf(texts map[string]string) phraseRecount {
	analyzer, err := nlp.New(settings.AnalyzerOptions(w.epoch.Analysis))
	w.must(err)
	recount := phraseRecount{naive.New(nil), map[string]map[string]float64{}}
	recount.Norm = w.epoch.Analysis.GetNorm()
	for id, text := range texts {
		recount.Documents[id], recount.weights[id] = map[string]int{}, map[string]float64{}
		for _, phrase := range analyzer.Analyze([]byte(text), "").Phrases {
			recount.Documents[id][phrase.Term], recount.weights[id][phrase.Term] = occurrences(text, phrase.Term), phrase.Weight
			recount.DF[phrase.Term]++
		}
	}
	return recount
}

func occurrences(text, phrase string) (count int) {
	wanted := strings.Fields(phrase)
	for run := range strings.SplitSeq(text, ",") {
		for words := strings.Fields(run); len(words) >= len(wanted); words = words[1:] {
			if slices.Equal(words[:len(wanted)], wanted) {
				count++
			}
		}
	}
	return count
}

// scores returns all of a document's phrases, best first.
func (r phraseRecount) scores(id string) []nlp.Keyword {
	var phrases []nlp.Keyword
	var squares float64
	for term, weight := range r.weights[id] {
		score := weight * math.Sqrt(math.Log(float64(1+len(r.Documents))/float64(1+r.DF[term]))+1)
		phrases = append(phrases, nlp.Keyword{Term: term, Count: r.Documents[id][term], Score: score, Weight: weight})
		squares += score * score
	}
	if r.Norm == "l2" {
		for i := range phrases {
			phrases[i].Score /= math.Sqrt(squares)
		}
	}
	slices.SortFunc(phrases, nlp.Keyword.Compare)
	return phrases
}

// checkPhrases holds the published phrases to the tolerance: in their scores, and against those left out.
func (w *world) checkPhrases(where string, published map[string][]search.Keyword, want phraseRecount) {
	for id := range want.Documents {
		exact := want.scores(id)
		best := nlp.DistinctPhrases(exact, w.scoring.Top)
		if len(published[id]) != len(best) {
			w.t.Errorf("phrases of %s in the %s: got %v, want as many as %v", id, where, published[id], best)
			continue
		}
		slack, weakest := 1e-9, math.Inf(1)
		if len(exact) > 0 {
			slack += w.scoring.Tolerance * exact[0].Score
		}
		for _, got := range published[id] {
			i := slices.IndexFunc(exact, func(k nlp.Keyword) bool { return k.Term == got.Term })
			if i < 0 || int(got.Count) != exact[i].Count || math.Abs(got.Score-exact[i].Score) > slack {
				w.t.Errorf("phrases of %s in the %s: got %+v, want one of %v", id, where, got, exact)
				continue
			}
			weakest = min(weakest, exact[i].Score)
			best = slices.DeleteFunc(best, func(k nlp.Keyword) bool { return k.Term == got.Term })
		}
		if len(best) > 0 && best[0].Score-weakest > slack {
			w.t.Errorf("phrases of %s in the %s: %+v is left out of %v", id, where, best[0], published[id])
		}
	}
}
