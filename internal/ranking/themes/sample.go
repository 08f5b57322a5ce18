package themes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

const (
	// MaxSample is the most documents that a model is fitted on.
	MaxSample = 10_000

	// documentTerms is how many of a document's terms count, and how many of its phrases. The rarer
	// words of a long one are those that all long documents have, and group it no better.
	documentTerms = 120
)

// Split draws a sample from ids that are in order, and keeps the order. It takes the lowest hashes, so a new
// document displaces at most one. What all ids start with is not hashed, so a folder may move.
func Split(ids []string) (sample, rest []string) {
	if len(ids) <= MaxSample {
		return ids, nil
	}
	first, last, shared := ids[0], ids[len(ids)-1], 0
	for shared < min(len(first), len(last)) && first[shared] == last[shared] {
		shared++
	}
	hashes := make([]uint64, len(ids))
	for i, id := range ids {
		hashes[i] = xxhash.Sum64String(id[shared:])
	}
	bound := slices.Sorted(slices.Values(hashes))[MaxSample-1]
	for i, id := range ids {
		if hashes[i] <= bound && len(sample) < MaxSample {
			sample = append(sample, id)
		} else {
			rest = append(rest, id)
		}
	}
	return sample, rest
}

// Document names one of a sample.
type Document struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

// entry is what a sample keeps of a document.
type entry struct {
	Document

	terms, phrases *pb.Vector
}

// Sample collects the documents to fit a model on, in memory that does not grow with their length.
type Sample struct{ entries []entry }

// Cost is the bytes that a sample of a selection and its model take, if every document is long.
// Documents that share hardly a word can take twice that.
func Cost(selected int) int64 {
	const termBytes, columnBytes = 100, 8 * (dimensions + MaxCount)
	terms := int64(min(selected, MaxSample) * documentTerms)
	return termBytes*terms + columnBytes*min(terms, maxColumns)
}

// Add takes a document. The order of the documents, and of their terms, makes no difference.
func (s *Sample) Add(d Document, terms, phrases []nlp.Term) {
	phrases = slices.DeleteFunc(slices.Clone(phrases), func(t nlp.Term) bool { return !isPhrase(t.Term) })
	d = Document{strings.Clone(d.ID), strings.Clone(d.Title)} // they may be parts of a whole stored vector
	s.entries = append(s.entries, entry{d, vector.Pack(commonest(terms, documentTerms)), vector.Pack(commonest(phrases, documentTerms))})
}

func isPhrase(term string) bool { return strings.Contains(term, " ") }

// sort orders the documents by their content, so that the numbering of a file's rows does not matter either.
func (s *Sample) sort() {
	slices.SortFunc(s.entries, func(a, b entry) int {
		return cmp.Or(strings.Compare(a.terms.GetTerms(), b.terms.GetTerms()), slices.Compare(a.terms.GetCounts(), b.terms.GetCounts()), strings.Compare(a.ID, b.ID))
	})
}

// commonest returns the terms with the highest counts. Hashes order equal ones, as the alphabet would favour its start.
func commonest(terms []nlp.Term, keep int) []nlp.Term {
	type key struct {
		count, place int
		hash         uint64
	}
	keys := make([]key, len(terms))
	for i, term := range terms {
		keys[i] = key{term.Count, i, xxhash.Sum64String(term.Term)}
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.hash, b.hash)) })
	kept := make([]nlp.Term, min(keep, len(terms)))
	for i := range kept {
		kept[i] = terms[keys[i].place]
	}
	return kept
}

// frequencies counts the documents that hold each term and phrase.
func frequencies(entries []entry) map[string]int32 {
	dfs := map[string]int32{}
	for _, e := range entries {
		for _, list := range []*pb.Vector{e.terms, e.phrases} {
			for _, term := range vector.Packed(list.GetTerms()) {
				dfs[term]++
			}
		}
	}
	return dfs
}
