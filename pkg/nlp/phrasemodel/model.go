// Package phrasemodel is the small neural network that weighs candidates for key phrases.
//
// Each value of each feature has a row of [Units] numbers. A candidate's rows are added up, negative
// sums become 0, and a weighted sum of the rest is the log-odds that people would choose it. All of
// that is in integers, so every processor comes to the same weight.
package phrasemodel

import (
	_ "embed"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
)

const (
	// Units is the width of the hidden layer.
	Units = 16
	// MaxFeatures is how many features a model can have.
	MaxFeatures = 40
	// MaxValues is how many values a feature can have.
	MaxValues = 64
	// Scale is the integer that stands for 1 in a model's numbers.
	Scale = 256
	// MaxNumber bounds those numbers, so that a unit's sum fits 16 bits.
	MaxNumber = math.MaxInt16 / MaxFeatures
)

// Features has a value below [MaxValues] for each feature. What they mean belongs to one version of
// package nlp, and a model must be fitted again for the next.
type Features [MaxFeatures]uint8

// Numbers are a model's parameters, each within ±[MaxNumber].
type Numbers struct {
	Rows   [MaxFeatures][MaxValues][Units]int16
	Output [Units]int16
}

// Model weighs candidates. It is safe for concurrent use.
type Model struct {
	// rows packs four units into each integer, so that one addition serves them all.
	rows   [MaxFeatures][MaxValues][Units / 4]uint64
	output [Units]int16
}

//go:embed weights.txt
var weights string

// Default returns the model that comes with the package.
func Default() *Model { return defaultModel() }

var defaultModel = sync.OnceValue(func() *Model {
	numbers, err := Parse(weights)
	if err != nil {
		panic(err) // The file is part of the program, and a test reads it.
	}
	return New(numbers)
})

// New returns the model that has these numbers.
func New(numbers *Numbers) *Model {
	m := &Model{output: numbers.Output}
	for feature := range numbers.Rows {
		for value, row := range &numbers.Rows[feature] {
			for unit, number := range row {
				m.rows[feature][value][unit/4] += uint64(number) << (unit % 4 * 16)
			}
		}
	}
	return m
}

// LogOdds rates a candidate, in units of 1/[Scale]².
func (m *Model) LogOdds(features *Features) int {
	// Each unit starts from the middle of its 16 bits, so that a negative sum borrows from no neighbour.
	const middle, middles = 1 << 15, 0x8000_8000_8000_8000
	var a, b, c, d uint64 = middles, middles, middles, middles
	for feature, value := range features {
		row := &m.rows[feature][value%MaxValues]
		a, b, c, d = a+row[0], b+row[1], c+row[2], d+row[3]
	}
	sums, logOdds := [...]uint64{a, b, c, d}, 0
	for unit, weight := range &m.output {
		logOdds += int(weight) * max(int(uint16(sums[unit/4]>>(unit%4*16)))-middle, 0)
	}
	return logOdds
}

// Probability converts a result of [Model.LogOdds].
func Probability(logOdds int) float64 {
	return 1 / (1 + math.Exp(-float64(logOdds)/(Scale*Scale)))
}

const outputLabel = "output"

// String writes a line for the output's weights, and one for each row that is not all zeros.
// A row's label is its feature and its value, as in 3=12.
func (n *Numbers) String() string {
	var text strings.Builder
	line := func(label string, row [Units]int16) {
		if row != [Units]int16{} {
			fmt.Fprintln(&text, label, strings.Trim(fmt.Sprint(row), "[]"))
		}
	}
	line(outputLabel, n.Output)
	for feature := range n.Rows {
		for value, row := range &n.Rows[feature] {
			line(fmt.Sprintf("%d=%d", feature, value), row)
		}
	}
	return text.String()
}

// Parse reads what [Numbers.String] wrote. A line that starts with # is a comment.
func Parse(text string) (*Numbers, error) {
	numbers := &Numbers{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(line, "#") {
			continue
		}
		if err := numbers.parseRow(fields[0], fields[1:]); err != nil {
			return nil, fmt.Errorf("row %.20q of the phrase model: %w; fit the model again", fields[0], err)
		}
	}
	return numbers, nil
}

func (n *Numbers) parseRow(label string, fields []string) error {
	row := &n.Output
	if label != outputLabel {
		var feature, value uint
		_, err := fmt.Sscanf(label, "%d=%d", &feature, &value)
		if err != nil || feature >= MaxFeatures || value >= MaxValues {
			return fmt.Errorf("its label is not a feature below %d and a value below %d", MaxFeatures, MaxValues)
		}
		row = &n.Rows[feature][value]
	}
	if len(fields) != Units {
		return fmt.Errorf("it has %d numbers, not %d", len(fields), Units)
	}
	for unit, field := range fields {
		number, err := strconv.ParseInt(field, 10, 16)
		if err != nil || max(number, -number) > MaxNumber {
			return fmt.Errorf("%.20q is not an integer within ±%d", field, MaxNumber)
		}
		row[unit] = int16(number)
	}
	return nil
}
