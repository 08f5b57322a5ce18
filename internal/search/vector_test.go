package search

import (
	"strconv"
	"testing"

	"github.com/termflow/termflow/pkg/nlp"
)

func TestAnOutsizeVectorKeepsItsCommonestTerms(t *testing.T) {
	terms := make([]nlp.Term, MaxVectorTerms+1)
	for i := range terms {
		terms[i] = nlp.Term{Term: strconv.Itoa(i), Count: 1}
	}
	terms[MaxVectorTerms].Count = 2
	last, header := terms[MaxVectorTerms], Header{ID: "a"}
	if (Op{Vector: &Vector{Header: header, Terms: terms}}).Validate() == nil {
		t.Error("the whole of it should be rejected")
	}
	v := NewVector(header, terms, nil)
	if err := (Op{Vector: v}).Validate(); err != nil || len(v.Terms) != MaxVectorTerms || v.Terms[0] != last {
		t.Errorf("got %d terms from %v on, and %v", len(v.Terms), v.Terms[0], err)
	}
}
