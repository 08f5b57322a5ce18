package scoring_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/internal/testkit/naive"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

type corpus struct{ *naive.Recount }

func (c corpus) Size() int64 { return int64(len(c.Documents)) }

func (c corpus) AppendDFs(dfs []int64, _ frequency.Unit, terms []nlp.Term) []int64 {
	for _, term := range terms {
		dfs = append(dfs, int64(c.DF[term.Term]))
	}
	return dfs
}

// As a corpus grows, republishing only what Drifted names keeps the guarantee,
// and spares most documents.
func TestDriftKeepsTheGuaranteeAndLittleMore(t *testing.T) {
	for _, options := range []scoring.Options{{Top: 3, Tolerance: 0.05}, {Top: 0, Tolerance: 0.05}, {Top: 3}} {
		random := rand.New(rand.NewPCG(1, 0))
		ranker, err := scoring.NewRanker(&pb.Analysis{}, options)
		if err != nil {
			t.Fatal(err)
		}
		texts, vectors, scores := map[string]string{}, map[string]*pb.TermCounts{}, map[string]*pb.Scores{}
		checked, republished := 0, 0
		for n := range 80 {
			added := fmt.Sprint(n)
			texts[added], vectors[added] = randomDocument(random, 30)
			now, published := corpus{naive.New(texts)}, map[string][]naive.Keyword{}
			for id, vector := range vectors {
				if checked++; scores[id] == nil || ranker.Drifted(scores[id], vector, now) {
					scores[id] = ranker.Score(vector, now)
					republished++
				}
				if ranker.Drifted(scores[id], vector, now) {
					t.Fatalf("%+v: fresh scores of %s have drifted", options, id)
				}
				for _, k := range scores[id].GetKeywords() {
					published[id] = append(published[id], naive.Keyword{Term: k.GetTerm(), Count: int(k.GetCount()), DF: int(k.GetDf()), Score: k.GetScore()})
				}
			}
			if err := now.Check(published, options.Top, options.Tolerance); err != nil {
				t.Fatalf("%+v, %d documents: %v", options, n+1, err)
			}
		}
		if options.Tolerance > 0 && republished > checked/2 {
			t.Errorf("%+v: %d of %d were republished", options, republished, checked)
		}
	}
}

// A long document's rare terms are passed over where they cannot make the top.
func TestTheTopIsTheStartOfTheWholeRanking(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	texts, vectors := map[string]string{}, map[string]*pb.TermCounts{}
	for n := range 60 {
		texts[fmt.Sprint(n)], vectors[fmt.Sprint(n)] = randomDocument(random, 10+random.IntN(1+random.IntN(600)))
	}
	now := corpus{naive.New(texts)}
	for _, formula := range []*pb.Analysis{{}, {Tf: "raw", Idf: "smooth"}, {Tf: "log"}, {Norm: "l2"}} {
		rank := func(vector *pb.TermCounts, top int) *pb.Scores {
			ranker, err := scoring.NewRanker(formula, scoring.Options{Top: top})
			if err != nil {
				t.Fatal(err)
			}
			return ranker.Score(vector, now)
		}
		for id, vector := range vectors {
			for top := 1; top <= 5; top++ {
				want := rank(vector, 0)
				want.Keywords = want.GetKeywords()[:top]
				if got := rank(vector, top); !proto.Equal(got, want) {
					t.Fatalf("%v, document %s: got %v, want %v", formula, id, got, want)
				}
			}
		}
	}
}

func TestPhrasesScoreByWeightOrElseAsTheReleaseDid(t *testing.T) {
	now := corpus{naive.New(map[string]string{"a": "", "b": "", "c": ""})}
	now.DF = map[string]int{"page cach": 1, "white whale": 3}
	ranker, err := scoring.NewRanker(&pb.Analysis{}, scoring.Options{Top: 1})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		weights []uint32
		best    string
		score   float64
	}{
		{nil, "page cach", math.Log(3) / 2},
		{[]uint32{1000, 2500}, "white whale", 0.25},
		{[]uint32{2000, 2500}, "page cach", 0.2 * math.Sqrt(math.Log(2)+1)},
	} {
		packed := &pb.Vector{Terms: "page cach\nwhite whale\n", Words: "\n\n", Counts: []uint32{1, 2}, Weights: c.weights}
		got := ranker.Score(&pb.TermCounts{Phrases: packed}, now).GetPhrases()
		if len(got) != 1 || got[0].GetTerm() != c.best || math.Abs(got[0].GetScore()-c.score) > 1e-12 {
			t.Errorf("weights %v: got %v, want %s at %v", c.weights, got, c.best, c.score)
		}
	}
}

func TestTopLooksPastPhrasesThatRepeatABetterOne(t *testing.T) {
	var phrases []nlp.Term
	for i := range 20 {
		phrases = append(phrases, nlp.Term{Term: fmt.Sprint("page cach w", i), Count: 1, Weight: 0.5})
	}
	phrases = append(phrases, nlp.Term{Term: "whale", Count: 1, Weight: 0.1})
	for k := range 4 {
		best, _ := scoring.Top(nlp.Scorer{}, frequency.Phrases, phrases, make([]int64, len(phrases)), 1, k)
		if want := min(cmp.Or(k, 2), 2); len(best) != want {
			t.Errorf("top %d: got %v, want %d phrases", k, best, want)
		}
	}
}

func randomDocument(random *rand.Rand, length int) (string, *pb.TermCounts) {
	words := make([]string, length)
	for i := range words {
		words[i] = fmt.Sprint("w", random.IntN(1+random.IntN(5*length)))
	}
	text := strings.Join(words, " ")
	var terms []nlp.Term
	for term, count := range naive.Plain(text) {
		terms = append(terms, nlp.Term{Term: term, Word: term, Count: count})
	}
	return text, &pb.TermCounts{Terms: vector.Pack(terms)}
}
