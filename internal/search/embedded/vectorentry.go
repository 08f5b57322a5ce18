package embedded

import (
	"strconv"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
)

// countFields names the field of each list, in which a term's frequency is its search.Strength.
var countFields = map[frequency.Unit]string{frequency.Terms: "terms", frequency.Phrases: "phrases"}

// divisorField has one doc value, in decimal.
func divisorField(unit frequency.Unit, divisor search.Divisor) string {
	return countFields[unit] + "." + string(divisor)
}

func (b *builder) addVector(v *search.Vector, s *stored) {
	s.terms, s.phrases = v.Terms, v.Phrases
	for unit, name := range countFields {
		terms := v.Of(unit)
		if len(terms) == 0 {
			continue
		}
		counts := b.Field(name)
		for _, term := range terms {
			*counts.Frequency(counts.Term(term.Term)) = uint32(search.Strength(term))
		}
		for divisor, value := range search.Divisors(terms) {
			b.Field(divisorField(unit, divisor)).AddValue(strconv.FormatFloat(value, 'g', -1, 64))
		}
	}
}

// asVector returns the header and whatever vector the entry has.
func (s *stored) asVector() *search.Vector {
	return &search.Vector{Header: s.decoded().Header, Terms: s.terms, Phrases: s.phrases}
}
