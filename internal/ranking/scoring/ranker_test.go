package scoring_test

import (
	"fmt"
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
