package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
)

// MaxVectorTerms is how many of a document's terms its entry holds, and how many of
// its phrases. Each takes a back end hundreds of bytes while it is written.
const MaxVectorTerms = 200_000

// Vector is an entry of the vectors index: a document's terms and phrases as the
// tokenizer counted them.
type Vector struct {
	Header
	Terms, Phrases []nlp.Term
}

// NewVector keeps the commonest of each list if it has over MaxVectorTerms.
func NewVector(header Header, terms, phrases []nlp.Term) *Vector {
	return &Vector{Header: header, Terms: commonest(terms), Phrases: commonest(phrases)}
}

func commonest(terms []nlp.Term) []nlp.Term {
	if len(terms) <= MaxVectorTerms {
		return terms
	}
	slices.SortFunc(terms, func(a, b nlp.Term) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Term, b.Term))
	})
	return slices.Clone(terms[:MaxVectorTerms])
}

// Of returns the terms or the phrases.
func (v *Vector) Of(unit frequency.Unit) []nlp.Term {
	if unit == frequency.Phrases {
		return v.Phrases
	}
	return v.Terms
}

// Size is the bytes of the vector's terms and words.
func (v *Vector) Size() (size int) {
	for _, list := range [][]nlp.Term{v.Terms, v.Phrases} {
		for _, term := range list {
			size += len(term.Term) + len(term.Word)
		}
	}
	return size
}

func validateTerms(list []nlp.Term) error {
	if len(list) > MaxVectorTerms {
		return fmt.Errorf("the vector has %d terms and the index takes %d at most", len(list), MaxVectorTerms)
	}
	for _, t := range list {
		switch {
		case t.Term == "" || len(t.Term)+len(t.Word) >= MaxTermBytes:
			return fmt.Errorf("the term %.40q is empty or longer than %d bytes", t.Term, MaxTermBytes)
		case strings.Contains(t.Term, "\n") || strings.Contains(t.Word, "\n"):
			return fmt.Errorf("the term %.40q or its word has a line feed", t.Term)
		case t.Count < 1 || int64(t.Count) > math.MaxUint32:
			return fmt.Errorf("the term %.40q has the count %d, which the index cannot hold", t.Term, t.Count)
		case !(t.Weight >= 0 && t.Weight <= 1) || (t.Weight == 0) != (list[0].Weight == 0):
			return fmt.Errorf("the term %.40q has the weight %v; a list has weights above 0 and up to 1, or none", t.Term, t.Weight)
		}
	}
	return nil
}

// ErrNoVectors is what Vectors and Frequencies give in an epoch of format 1.
var ErrNoVectors = errors.New("the search index is an earlier release's and has no term vectors; let `termflow run` or the services finish the upgrade")

// VectorReader is what rankings over whole vectors, such as Similar and
// RankByTerm, need of the active epoch.
type VectorReader interface {
	// Nominate ranks the documents that hold any of some terms. A back end may
	// round its scores, so ask for more than you need and rank those again.
	Nominate(ctx context.Context, q Nomination) (Nominees, error)

	// Vectors visits the live vectors among the ids, in no set order, and holds
	// only a few in memory. It stops at visit's first error.
	Vectors(ctx context.Context, ids []string, visit func(*Vector) error) error

	// Frequencies counts the documents that hold each of some distinct terms.
	// In a large corpus a back end may estimate them from a sample.
	Frequencies(ctx context.Context, terms []string) (Frequencies, error)

	// Published returns the keywords entries that there are for the ids, by id.
	Published(ctx context.Context, ids []string) (map[string]*Keywords, error)
}

// Nomination scores a document by the sum of each term's Strength times its
// weight, over the divisor. Equal scores are ordered by id.
type Nomination struct {
	Unit    frequency.Unit
	Terms   []WeightedTerm // one or more
	Divisor Divisor
	Limit   int // from 1 to MaxDepth
}

// WeightedTerm is a term with a positive weight.
type WeightedTerm struct {
	Term   string
	Weight float64
}

// Divisor names a measure of a document's counts, which is stored with them.
type Divisor string

// The zero value divides by nothing.
const (
	ByMaxCount Divisor = "max"
	ByLength   Divisor = "norm" // Euclidean, of the strengths
)

// Strength is what a term counts for in a Nomination: its count, or a phrase's weight as a whole number.
func Strength(term nlp.Term) int {
	return cmp.Or(int(vector.PackWeight(term.Weight)), term.Count)
}

// Divisors measures a list of terms by each Divisor.
func Divisors(terms []nlp.Term) map[Divisor]float64 {
	var squares float64
	for _, term := range terms {
		squares += float64(Strength(term)) * float64(Strength(term))
	}
	return map[Divisor]float64{ByMaxCount: float64(nlp.MaxCount(terms)), ByLength: math.Sqrt(squares)}
}

// Nominees is the best documents of a Nomination, in order.
type Nominees struct {
	Total int64 // documents that hold any of the terms
	IDs   []string
	// KeywordsOnly means that the epoch has no vectors. Its published scores have stood in for
	// the counts, without a divisor.
	KeywordsOnly bool
}

// Frequencies is the number of vectors, and the df of each term that was asked for.
type Frequencies struct {
	N   int64
	DFs []int64
}
