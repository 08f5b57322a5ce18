package embedded

import (
	"strconv"

	bleve "github.com/blevesearch/bleve_index_api"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// fieldVector is stored: a TermCounts without its description, in Zstandard.
// Zap's own Snappy finds little to save in a list of distinct terms.
const fieldVector = "vector"

// countFields names the field of each list, in which a term's frequency is its search.Strength.
var countFields = map[frequency.Unit]string{frequency.Terms: "terms", frequency.Phrases: "phrases"}

// divisorField has one doc value, in decimal.
func divisorField(unit frequency.Unit, divisor search.Divisor) string {
	return countFields[unit] + "." + string(divisor)
}

// postingBytes is what a term counts for in a batch: as much as the text that gives one posting.
const postingBytes = 32

func (e *entry) addVector(v *search.Vector) error {
	packed, err := proto.Marshal(&pb.TermCounts{Terms: vector.Pack(v.Terms), Phrases: vector.Pack(v.Phrases)})
	if err != nil {
		return err
	}
	if len(packed) > search.MaxRequestBytes {
		return search.TooLarge(len(packed))
	}
	e.add(fieldVector, bleve.StoreField, search.Compress(packed))
	e.size += postingBytes * (len(v.Terms) + len(v.Phrases))
	// The postings take most of the memory, so a batch that waits for its turn has none yet.
	e.analyze = func() int {
		for unit := range countFields {
			if terms := v.Of(unit); len(terms) > 0 {
				e.addCounts(unit, terms)
			}
		}
		return 0
	}
	return nil
}

func (e *entry) addCounts(unit frequency.Unit, terms []nlp.Term) {
	counts := e.add(countFields[unit], bleve.IndexField, nil)
	// Each posting repeats the length, which nothing reads. This one takes a byte.
	counts.terms, counts.length = make(bleve.TokenFrequencies, len(terms)), 1
	backing := make([]bleve.TokenFreq, len(terms))
	for i, term := range terms {
		backing[i].SetFrequency(search.Strength(term))
		counts.terms[term.Term] = &backing[i]
	}
	for divisor, value := range search.Divisors(terms) {
		e.add(divisorField(unit, divisor), bleve.IndexField|bleve.DocValues, nil).addTerm(strconv.FormatFloat(value, 'g', -1, 64), 1)
	}
}

// unpacked returns the header and whatever vector the entry has. A damaged one
// has no terms, so that verify reports it and does not stop at it.
func (s *stored) unpacked() *search.Vector {
	v := &search.Vector{Header: s.decoded().Header}
	packed, err := search.Decompress(nil, s.vector)
	if err != nil {
		return v
	}
	if counts, err := vector.DecodeTermCounts(packed); err == nil {
		v.Terms, v.Phrases = vector.Unpack(counts.GetTerms()), vector.Unpack(counts.GetPhrases())
	}
	return v
}
