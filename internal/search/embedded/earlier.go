package embedded

import (
	"math"
	"slices"

	"github.com/termflow/termflow/internal/search"
)

// An epoch of format 1 has no vectors index, so the terms that stand out are found in its texts.

// textVector analyses a stored text.
func (e *evaluator) textVector(id string) *search.Vector {
	d, _ := e.live(id)
	return &search.Vector{Header: search.Header{ID: id}, Terms: slices.Collect(e.analyzers.Vocabulary(d.Language, d.text))}
}

// isContent reads that format's sign that a text has a term as more than a stop word or noise.
func isContent(frequency uint64) bool { return frequency%2 == 1 }

// frequencyWeight reads a keyword's score, which that format has as its frequency in fieldScore.
func frequencyWeight(frequency uint64) float64 {
	return float64(math.Float32frombits(uint32(frequency - 1)))
}
