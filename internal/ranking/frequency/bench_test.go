package frequency_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// BenchmarkLoad counts, publishes and looks up 3,000 documents of up to 600 terms each.
func BenchmarkLoad(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 0))
	zipf := rand.NewZipf(random, 1.05, 10, 1_000_000)
	terms, documents := make([][]nlp.Term, 3000), make([]*pb.TermCounts, 3000)
	for i := range documents {
		for range random.IntN(600) {
			terms[i] = append(terms[i], nlp.Term{Term: "term" + strconv.FormatUint(zipf.Uint64(), 36), Count: 1})
		}
		documents[i] = &pb.TermCounts{Terms: vector.Pack(terms[i])}
	}
	var dfs []int64
	for b.Loop() {
		table := frequency.NewTable(1)
		tally := table.NewTally(0)
		for i, document := range documents {
			tally.Add(document)
			tally.View(func(view frequency.View) { dfs = view.AppendDFs(dfs[:0], frequency.Terms, terms[i]) })
			if i%100 != 99 {
				continue
			}
			if err := table.Apply(0, tally.Next()); err != nil {
				b.Fatal(err)
			}
		}
	}
}
