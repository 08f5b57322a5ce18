package scoring_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/frequency"
	"github.com/termflow/termflow/internal/message"
	"github.com/termflow/termflow/internal/scoring"
	"github.com/termflow/termflow/internal/testkit/naive"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

type corpus struct{ *naive.Corpus }

func (c corpus) Size() int64 { return int64(len(c.Documents)) }

func (c corpus) DF(_ frequency.Kind, term string) int64 { return int64(c.Corpus.DF[term]) }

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
			texts[added], vectors[added] = randomDocument(random)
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

func randomDocument(random *rand.Rand) (string, *pb.TermCounts) {
	words := make([]string, 30)
	for i := range words {
		words[i] = fmt.Sprint("w", random.IntN(1+random.IntN(150)))
	}
	text := strings.Join(words, " ")
	var terms []nlp.Term
	for term, count := range naive.Plain(text) {
		terms = append(terms, nlp.Term{Term: term, Word: term, Count: count})
	}
	return text, &pb.TermCounts{Terms: message.Pack(terms)}
}
