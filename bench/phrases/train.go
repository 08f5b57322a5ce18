package phrases

import (
	"math"
	"math/rand/v2"

	"github.com/termflow/termflow/pkg/nlp"
	"github.com/termflow/termflow/pkg/nlp/phrasemodel"
)

const (
	epochs       = 16
	learningRate = 0.01
	// decay pulls the rows towards 0 as they are used, against fitting noise.
	decay = 0.002
	// Most candidates are misses, so each epoch takes one in missStride of those, and counts it as many.
	missStride = 4
	// withoutGrammar is the share of the steps that hide what only some languages have lists for,
	// so that the model learns to do without.
	withoutGrammar = 0.2
)

// example is a candidate, and whether people chose it.
type example struct {
	features      phrasemodel.Features
	chosen        bool
	set, document int
	weight        float32
}

// Examples are the candidates of all documents of some sets.
type Examples []example

// documentWeight is less for a document of a large set, so that no set decides the model, and for one
// with many phrases, where each hit adds less to F1 and people have chosen less strictly.
func documentWeight(setSize, phrases int) float64 {
	const typicalSet = 500
	return math.Pow(typicalSet/float64(setSize), 0.3) * math.Pow(2*Top/float64(Top+phrases), 1.5)
}

// NewExamples analyses the sets.
func NewExamples(sets []Set) Examples {
	var examples Examples
	analyzer := newAnalyzer(nil)
	for s, set := range sets {
		for d, document := range set.Documents {
			gold := document.gold()
			weight := documentWeight(len(set.Documents), len(gold))
			for _, candidate := range analyzer.PhraseCandidates([]byte(document.Text), "") {
				examples = append(examples, example{candidate.Features, gold[stems(candidate.Word)], s, d, float32(weight)})
			}
		}
	}
	return examples
}

// Fit fits a model to the documents that use accepts, by stochastic gradient descent on the log loss.
// The same examples give the same numbers.
func (e Examples) Fit(use func(set, document int) bool) *phrasemodel.Numbers {
	random := rand.New(rand.NewPCG(1, 1))
	net := newNetwork(random)
	for epoch := range epochs {
		var drawn []example
		for i, x := range e {
			if use(x.set, x.document) && (x.chosen || (i+epoch)%missStride == 0) {
				drawn = append(drawn, x)
			}
		}
		random.Shuffle(len(drawn), func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
		for i, x := range drawn {
			if !x.chosen {
				x.weight *= missStride
			}
			if random.Float64() < withoutGrammar {
				clear(x.features[:nlp.PhraseGrammarFeatures])
			}
			progress := (float32(epoch) + float32(i)/float32(len(drawn))) / epochs
			net.step(&x, learningRate*(1-progress))
		}
	}
	return net.round(e)
}

type units = [phrasemodel.Units]float32

// network is a model in floating point.
type network struct {
	rows   [phrasemodel.MaxFeatures][phrasemodel.MaxValues]units
	output units
}

func newNetwork(random *rand.Rand) *network {
	net := &network{}
	for unit := range net.output {
		net.output[unit] = float32(unit%2) - 0.5
		for feature := range net.rows {
			for value := range net.rows[feature] {
				net.rows[feature][value][unit] = float32(random.NormFloat64() * 0.03)
			}
		}
	}
	return net
}

func (n *network) step(x *example, rate float32) {
	var hidden, change units
	for feature, value := range x.features {
		for unit, number := range &n.rows[feature][value] {
			hidden[unit] += number
		}
	}
	var logOdds float32
	for unit, sum := range hidden {
		logOdds += n.output[unit] * max(sum, 0)
	}
	slope := float32(1 / (1 + math.Exp(-float64(logOdds))))
	if x.chosen {
		slope--
	}
	slope *= rate * x.weight
	for unit, sum := range hidden {
		if sum > 0 {
			change[unit] = slope * n.output[unit]
		}
	}
	kept := 1 - rate*decay
	for feature, value := range x.features {
		row := &n.rows[feature][value]
		for unit := range row {
			row[unit] = row[unit]*kept - change[unit]
		}
	}
}

// round leaves out the rows of values that no example has, which hold only their random start.
func (n *network) round(examples Examples) *phrasemodel.Numbers {
	var seen [phrasemodel.MaxFeatures][phrasemodel.MaxValues]bool
	for i := range examples {
		for feature, value := range examples[i].features {
			seen[feature][value] = true
		}
	}
	numbers := &phrasemodel.Numbers{Output: roundRow(n.output)}
	for feature := range n.rows {
		for value, row := range &n.rows[feature] {
			if seen[feature][value] || value == 0 {
				numbers.Rows[feature][value] = roundRow(row)
			}
		}
	}
	return numbers
}

func roundRow(row units) (rounded [phrasemodel.Units]int16) {
	for unit, number := range row {
		rounded[unit] = int16(min(max(math.Round(float64(number)*phrasemodel.Scale), -phrasemodel.MaxNumber), phrasemodel.MaxNumber))
	}
	return rounded
}
