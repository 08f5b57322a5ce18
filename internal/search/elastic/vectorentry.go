package elastic

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

// vectorFields names the object that holds each of a vector's lists.
var vectorFields = map[frequency.Unit]string{frequency.Terms: "vector", frequency.Phrases: "phrase_vector"}

func vectorProperties() object {
	list := object{"properties": object{
		"term":                    object{"type": "keyword"},
		"word":                    unparsed(),
		"repeats":                 object{"type": "rank_features"},
		"weights":                 object{"type": "rank_features"},
		"more_repeats":            unparsed(),
		string(search.ByMaxCount): object{"type": "long", "index": false},
		string(search.ByLength):   object{"type": "double", "index": false},
	}}
	return object{"size": object{"type": "long"}, vectorFields[frequency.Terms]: list, vectorFields[frequency.Phrases]: list}
}

// storedTerms is a list as an entry has it. A word that is its term is empty.
type storedTerms struct {
	Terms []string `json:"term"`
	Words []string `json:"word"`
	// Repeats has each count less one, unless that is 0, as it is for most terms.
	Repeats map[string]int `json:"repeats,omitempty"`
	// MoreRepeats has those of the rarest terms, beyond maxFeatures. They are nominated as if they occurred once.
	MoreRepeats map[string]int `json:"more_repeats,omitempty"`
	// Weights has those of phrases, in ten-thousandths.
	Weights map[string]uint32 `json:"weights,omitempty"`
	Max     int               `json:"max"`
	Norm    float64           `json:"norm"`
}

func addVector(entry object, v *search.Vector) {
	entry["size"] = v.Size()
	for unit, field := range vectorFields {
		if terms := v.Of(unit); len(terms) > 0 {
			entry[field] = storeTerms(terms)
		}
	}
}

func storeTerms(terms []nlp.Term) storedTerms {
	divisors := search.Divisors(terms)
	stored := storedTerms{
		Terms: make([]string, len(terms)), Words: make([]string, len(terms)), Weights: map[string]uint32{},
		Max: int(divisors[search.ByMaxCount]), Norm: divisors[search.ByLength],
	}
	for i, term := range terms {
		stored.Terms[i] = term.Term
		if term.Word != term.Term {
			stored.Words[i] = term.Word
		}
		if term.Weight > 0 {
			stored.Weights[featureName(term.Term)] = vector.PackWeight(term.Weight)
		}
	}
	repeated := slices.DeleteFunc(slices.Clone(terms), func(term nlp.Term) bool { return term.Count == 1 })
	if len(repeated) > maxFeatures {
		slices.SortStableFunc(repeated, func(a, b nlp.Term) int { return cmp.Compare(b.Count, a.Count) })
		stored.MoreRepeats = repeats(repeated[maxFeatures:])
	}
	stored.Repeats = repeats(repeated[:min(len(repeated), maxFeatures)])
	return stored
}

func repeats(terms []nlp.Term) map[string]int {
	byFeature := make(map[string]int, len(terms))
	for _, term := range terms {
		byFeature[featureName(term.Term)] = term.Count - 1
	}
	return byFeature
}

// vector returns the header and whatever vector the entry has.
func (s *source) vector() *search.Vector {
	return &search.Vector{Header: s.decoded().Header, Terms: loadTerms(s.Vector), Phrases: loadTerms(s.PhraseVector)}
}

// loadTerms leaves out what someone has given another shape, so that verify
// reports the damage and does not stop at it.
func loadTerms(encoded json.RawMessage) (terms []nlp.Term) {
	var stored storedTerms
	if json.Unmarshal(encoded, &stored) != nil || len(stored.Words) != len(stored.Terms) {
		return nil
	}
	for i, term := range stored.Terms {
		feature := featureName(term)
		count := 1 + stored.Repeats[feature] + stored.MoreRepeats[feature]
		weight := vector.UnpackWeight(stored.Weights[feature])
		terms = append(terms, nlp.Term{Term: term, Word: cmp.Or(stored.Words[i], term), Count: count, Weight: weight})
	}
	return terms
}
