package measure_test

import (
	"math"
	"strings"
	"testing"

	"github.com/termflow/termflow/bench/quality/measure"
)

func wantClose(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.IsNaN(got) || math.Abs(got-want) > 1e-4 {
		t.Errorf("%s is %.4f, want %.4f", what, got, want)
	}
}

// The discounts of the ranks 1 to 5 are 1, 0.6309, 0.5, 0.4307 and 0.3869.
func TestRankingsScoreAsWorkedOut(t *testing.T) {
	for _, c := range []struct {
		name, ranking, relevant string
		depth                   int
		precision, gain         float64
	}{
		{"a perfect ranking", "a b x", "b a", 10, 1, 1},
		{"ranks 1, 3 and 5", "a x b y c", "a b c", 10, (1 + 2./3 + 3./5) / 3, 1.8869 / 2.1309},
		{"one never found", "x a", "a b", 10, (1. / 2) / 2, 0.6309 / 1.6309},
		{"one past the depth", "a x b", "a b", 2, 1. / 2, 1 / 1.6309},
		{"more relevant than the depth", "a b", "a b c d", 2, 2. / 4, 1},
		{"repeats", "a a", "a a b", 10, 1. / 2, 1 / 1.6309},
		{"an empty answer", "", "a", 10, 0, 0},
		{"nothing relevant", "a", "", 10, 0, 0},
	} {
		ranking, relevant := strings.Fields(c.ranking), strings.Fields(c.relevant)
		wantClose(t, "the average precision of "+c.name, measure.AveragePrecision(ranking, relevant, c.depth), c.precision)
		wantClose(t, "the nDCG of "+c.name, measure.NDCG(ranking, relevant, c.depth), c.gain)
	}
}

func TestNeighborsScoreByTheirTopics(t *testing.T) {
	topics := map[string][]string{"a": {"corn", "wheat"}, "b": {"wheat"}, "c": {"ship", "corn", "wheat"}, "d": {"ship"}}
	for neighbors, want := range map[string]float64{"b c": 1, "b d": 0.5, "c": 0.5, "d unknown b": 0, "a b": 0.5, "": 0} {
		wantClose(t, "the share of "+neighbors, measure.SharedTopic("a", strings.Fields(neighbors), topics, 2), want)
	}
}

func TestMeanWeighsQuestionsAlike(t *testing.T) {
	scores := []float64{1, 0, 0.5, 0}
	wantClose(t, "the mean", measure.Mean(len(scores), func(i int) float64 { return scores[i] }), 0.375)
}
