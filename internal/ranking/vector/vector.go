// Package vector packs a document's terms into the form that the topics hold,
// and reads them back without copying strings.
package vector

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Pack turns analysed terms into a vector, or into nil if there are none.
func Pack(terms []nlp.Term) *pb.Vector {
	if len(terms) == 0 {
		return nil
	}
	stemBytes := len(terms)
	for i := range terms {
		stemBytes += len(terms[i].Term)
	}
	var stems, words strings.Builder
	stems.Grow(stemBytes)
	words.Grow(len(terms))
	counts := make([]uint32, len(terms))
	for i, term := range terms {
		AppendPacked(&stems, term.Term)
		if term.Word == term.Term {
			term.Word = ""
		}
		AppendPacked(&words, term.Word)
		counts[i] = uint32(term.Count)
	}
	return &pb.Vector{Terms: stems.String(), Words: words.String(), Counts: counts, Weights: packWeights(terms)}
}

// packWeights returns nil for terms that have no weights. A vector has them for all or for none.
func packWeights(terms []nlp.Term) []uint32 {
	if terms[0].Weight == 0 {
		return nil
	}
	weights := make([]uint32, len(terms))
	for i := range terms {
		weights[i] = PackWeight(terms[i].Weight)
	}
	return weights
}

// PackWeight returns a phrase's weight as the whole number that is stored.
func PackWeight(weight float64) uint32 { return uint32(math.Round(weight * nlp.WeightScale)) }

// UnpackWeight gives back exactly the weight that the analyzer gave.
func UnpackWeight(packed uint32) float64 { return float64(packed) / nlp.WeightScale }

// Unpack returns a checked vector's terms, without copying strings.
func Unpack(packed *pb.Vector) []nlp.Term {
	return AppendTerms(slices.Grow([]nlp.Term(nil), len(packed.GetCounts())), packed, 0)
}

// AppendTerms is Unpack for the terms that occur at least floor times, into a slice that is reused.
func AppendTerms(terms []nlp.Term, packed *pb.Vector, floor int) []nlp.Term {
	stems, words, weights := packed.GetTerms(), packed.GetWords(), packed.GetWeights()
	for i, count := range packed.GetCounts() {
		var term, word string
		term, stems, _ = strings.Cut(stems, "\n")
		word, words, _ = strings.Cut(words, "\n")
		if int(count) < floor {
			continue
		}
		terms = append(terms, nlp.Term{Term: term, Word: cmp.Or(word, term), Count: int(count)})
		if i < len(weights) {
			terms[len(terms)-1].Weight = UnpackWeight(weights[i])
		}
	}
	return terms
}

// AppendPacked adds an entry to a packed list of strings.
func AppendPacked(list *strings.Builder, entry string) {
	list.WriteString(entry)
	list.WriteByte('\n')
}

// Packed yields the entries of a packed list of strings.
func Packed(list string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; ; i++ {
			end := strings.IndexByte(list, '\n')
			if end < 0 || !yield(i, list[:end]) {
				return
			}
			list = list[end+1:]
		}
	}
}

// PackedLen counts the entries of a packed list of strings.
func PackedLen(list string) int { return strings.Count(list, "\n") }

// DecodeTermCounts unmarshals and checks a value of the term-counts topic.
func DecodeTermCounts(payload []byte) (*pb.TermCounts, error) {
	counts := &pb.TermCounts{}
	err := proto.Unmarshal(payload, counts)
	for _, packed := range []*pb.Vector{counts.GetTerms(), counts.GetPhrases()} {
		n := len(packed.GetCounts())
		if PackedLen(packed.GetTerms()) != n || PackedLen(packed.GetWords()) != n || slices.Contains(packed.GetCounts(), 0) {
			err = errors.Join(err, errors.New("a vector's terms, words and counts do not match"))
		}
		if weights := packed.GetWeights(); len(weights) > 0 && (len(weights) != n || slices.Min(weights) < 1 || slices.Max(weights) > nlp.WeightScale) {
			err = errors.Join(err, fmt.Errorf("a vector with weights needs one from 1 to %d for each term", nlp.WeightScale))
		}
	}
	if len(counts.GetTerms().GetWeights()) > 0 {
		err = errors.Join(err, errors.New("only phrases can have weights"))
	}
	if err != nil {
		return nil, fmt.Errorf("not a termflow.v1.TermCounts: %w", err)
	}
	return counts, nil
}
