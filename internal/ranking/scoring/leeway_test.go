package scoring_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// counted is frequencies that a test sets at will.
type counted struct {
	n  int64
	df map[string]int64
}

func (c counted) Size() int64 { return c.n }

func (c counted) AppendDFs(dfs []int64, unit frequency.Unit, terms []nlp.Term) []int64 {
	for _, term := range terms {
		dfs = append(dfs, c.df[fmt.Sprint(unit, term.Term)])
	}
	return dfs
}

// crowdedDocument has many ties, near ties and overlapping phrases, and terms from the rarest to the commonest.
func crowdedDocument(random *rand.Rand) (*pb.TermCounts, counted) {
	now := counted{int64(math.Pow(10, 6*random.Float64())), map[string]int64{}}
	dfs := []int64{1, now.n, 1 + random.Int64N(now.n), int64(math.Pow(float64(now.n), random.Float64()))}
	var terms, phrases []nlp.Term
	add := func(list *[]nlp.Term, unit frequency.Unit, term nlp.Term) {
		if key := fmt.Sprint(unit, term.Term); now.df[key] == 0 {
			df := dfs[random.IntN(len(dfs))]
			now.df[key], *list = df-random.Int64N(1+df/50)*random.Int64N(2), append(*list, term)
		}
	}
	word := func() string { return string(rune('a' + random.IntN(7))) }
	for range 1 + random.IntN(12) {
		add(&terms, frequency.Terms, nlp.Term{Term: word() + word(), Count: 1 + random.IntN(3)})
		phrase := strings.Join([]string{word(), word(), word()}[:1+random.IntN(3)], " ")
		add(&phrases, frequency.Phrases, nlp.Term{Term: phrase, Count: 1 + random.IntN(2), Weight: float64(100+random.IntN(6)) / 200})
	}
	if random.IntN(2) == 0 {
		phrases = nil
	}
	return &pb.TermCounts{Terms: vector.Pack(terms), Phrases: vector.Pack(phrases)}, now
}

// corner moves N and every df to an end of what the leeway allows.
func corner(random *rand.Rand, from counted, leeway scoring.Leeway) counted {
	to := counted{max(1, from.n+leeway.Documents*(2*random.Int64N(2)-1)), map[string]int64{}}
	limits := map[string]scoring.Range{}
	for _, limit := range leeway.Limits {
		limits[fmt.Sprint(limit.Unit, limit.Term)] = limit.Range
	}
	for _, key := range slices.Sorted(maps.Keys(from.df)) {
		limit, limited := limits[key]
		if !limited {
			limit = scoring.Unbounded
		}
		to.df[key] = []int64{max(limit.Low, 1), min(limit.High, max(to.n, limit.Low))}[random.IntN(2)]
	}
	return to
}

// Each corner is the start of the next leeway, so the scores come ever closer to the tolerance.
func TestNothingDriftsWithinItsLeeway(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	formulas := []*pb.Analysis{{}, {Tf: "raw", Idf: "smooth"}, {Tf: "log"}}
	for round := range 3000 {
		options := scoring.Options{Top: random.IntN(5), Tolerance: []float64{0.01, 0.2, 1}[random.IntN(3)]}
		ranker, err := scoring.NewRanker(formulas[round%len(formulas)], options)
		if err != nil {
			t.Fatal(err)
		}
		document, now := crowdedDocument(random)
		published := ranker.Score(document, now)
		for range 8 {
			next := corner(random, now, ranker.Leeway(published, document, now))
			if ranker.Drifted(published, document, next) {
				t.Fatalf("round %d, %+v: %v\nhas drifted from %v\nto %v", round, options, published, now, next)
			}
			now = next
		}
	}
}

func TestLeewayIsWideAndNamesFewTerms(t *testing.T) {
	ranker, err := scoring.NewRanker(&pb.Analysis{}, scoring.Options{Top: 1, Tolerance: 0.01})
	if err != nil {
		t.Fatal(err)
	}
	now := counted{1_000_000, map[string]int64{"0whale": 1000, "0ship": 100_000, "0sea": 100_000}}
	document := &pb.TermCounts{Terms: vector.Pack([]nlp.Term{{Term: "whale", Count: 9}, {Term: "ship", Count: 9}, {Term: "sea", Count: 1}})}
	got := ranker.Leeway(ranker.Score(document, now), document, now)
	// The slack is 0.069 in ln N/df, and half of it lets a count move by 3.4%. A single "sea" could never win.
	want := []scoring.Limit{
		{Term: "whale", Range: scoring.Range{Low: 967, High: 1034}},
		{Term: "ship", Range: scoring.Range{Low: 1040, High: math.MaxInt64}},
	}
	if got.Documents/1000 != 33 || !slices.Equal(got.Limits, want) {
		t.Errorf("got %+v, want about 33,600 documents and %+v", got, want)
	}
}
