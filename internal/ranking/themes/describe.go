package themes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/ranking/vector"
)

const (
	nameWords = 10
	// A name of under fewestWords is filled up to that.
	fewestWords = 5
	examples    = 3
)

// name lists the words and phrases that stand out in a theme. A theme of a few documents, or the only one,
// gives no evidence of any, and is named by the heaviest terms of its centroid.
func (m *Model) name(theme int, members []member, dfs map[string]int32, documents int) []string {
	terms := m.candidates(members, dfs)
	name := standout.Sizes{Documents: int64(len(members)), Corpus: int64(documents)}.Rank(terms, 2*nameWords)
	name = preferPhrases(name)
	name = name[:min(len(name), nameWords)]
	if len(name) < fewestWords {
		name = m.fill(theme, name, terms)
	}
	words := make([]string, 0, len(name))
	for _, term := range name {
		// Two languages can stem one word differently.
		if !slices.Contains(words, term.Word) {
			words = append(words, term.Word)
		}
	}
	return words
}

// preferPhrases puts a word's best phrase in its place, if the listed phrases that have it account for much of it
// together. A name is read as a whole, and in "common, common shares, common stock" the first says nothing.
func preferPhrases(ranked []standout.Term) (name []standout.Term) {
	const accountingShare = 0.5
	for _, term := range ranked {
		phrases := slices.DeleteFunc(slices.Clone(ranked), func(t standout.Term) bool { return !isPhrase(t.Term) || !hasWord(t, term.Term) })
		var documents int64
		for _, phrase := range phrases {
			documents += phrase.Documents
		}
		if float64(documents) >= accountingShare*float64(term.Documents) {
			term = phrases[0]
		}
		if !slices.Contains(name, term) {
			name = append(name, term)
		}
	}
	return name
}

func hasWord(t standout.Term, word string) bool { return slices.Contains(strings.Fields(t.Term), word) }

func (m *Model) fill(theme int, name, terms []standout.Term) []standout.Term {
	weight := func(t standout.Term) float64 { return m.centroids[theme][m.space.columns[t.Term]] }
	terms = slices.DeleteFunc(terms, func(t standout.Term) bool {
		return isPhrase(t.Term) || slices.ContainsFunc(name, func(named standout.Term) bool { return hasWord(named, t.Term) })
	})
	slices.SortFunc(terms, func(a, b standout.Term) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), strings.Compare(a.Term, b.Term))
	})
	return append(name, terms[:min(len(terms), fewestWords-len(name))]...)
}

// candidates counts a theme's documents for each term of the space and each phrase that recurs, and spells it as most of them do.
func (m *Model) candidates(members []member, dfs map[string]int32) []standout.Term {
	type spelling struct{ term, word string }
	spellings, uses := map[spelling]int64{}, map[string]int64{}
	for _, d := range members {
		for _, t := range vector.AppendTerms(vector.Unpack(d.terms), d.phrases, 0) {
			if _, known := m.space.columns[t.Term]; known || isPhrase(t.Term) && dfs[t.Term] > 1 {
				spellings[spelling{t.Term, t.Word}]++
				uses[t.Term] += int64(t.Count)
			}
		}
	}
	spelt := make([]standout.Term, 0, len(spellings))
	for s, documents := range spellings {
		spelt = append(spelt, standout.Term{Term: s.term, Word: s.word, Documents: documents, Corpus: int64(dfs[s.term]), Uses: uses[s.term]})
	}
	slices.SortFunc(spelt, func(a, b standout.Term) int {
		return cmp.Or(strings.Compare(a.Term, b.Term), cmp.Compare(b.Documents, a.Documents), strings.Compare(a.Word, b.Word))
	})
	terms := spelt[:0]
	for _, t := range spelt {
		if last := len(terms) - 1; last >= 0 && terms[last].Term == t.Term {
			terms[last].Documents += t.Documents
		} else {
			terms = append(terms, t)
		}
	}
	return terms
}

// typical returns the documents nearest to a theme's centroid, but no two with the same terms.
func typical(members []member) []Document {
	members = slices.Clone(members)
	slices.SortFunc(members, func(a, b member) int {
		return cmp.Or(cmp.Compare(b.cosine, a.cosine), strings.Compare(a.ID, b.ID))
	})
	members = slices.CompactFunc(members, func(a, b member) bool { return a.terms.GetTerms() == b.terms.GetTerms() })
	documents := make([]Document, min(examples, len(members)))
	for i := range documents {
		documents[i] = members[i].Document
	}
	return documents
}
