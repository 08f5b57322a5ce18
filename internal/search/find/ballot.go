package find

import (
	"maps"
	"slices"
	"strings"

	"github.com/termflow/termflow/pkg/nlp"
)

// ballot counts, for each of some terms, the documents that write it in each way.
type ballot map[string]map[string]int

func newBallot(terms []string) ballot {
	b := ballot{}
	for _, term := range terms {
		b[term] = map[string]int{}
	}
	return b
}

func (b ballot) cast(term nlp.Term) {
	if votes := b[term.Term]; votes != nil {
		votes[strings.Clone(term.Word)]++ // or it would pin its whole vector
	}
}

// winner is the term itself, should its documents be gone by now.
func (b ballot) winner(term string) string {
	word, most := term, 0
	for _, rival := range slices.Sorted(maps.Keys(b[term])) {
		if votes := b[term][rival]; votes > most {
			word, most = rival, votes
		}
	}
	return word
}
