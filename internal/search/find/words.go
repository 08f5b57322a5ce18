package find

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// word is one word of a query, and what the corpus has of it.
type word struct {
	text string
	uses int // as a loose word

	// languages are those in which it is looked for, and ignoredIn those in which it is a stop word.
	languages, ignoredIn []string
	documents            int64
	foreign              bool // no document in the corpus's commonest language has it

	// correction is the corpus's nearest word, if no document has this one.
	correction string
	corrected  bool // the correction is looked for in its place
}

// A correction in a paragraph is more often a guess at a right word that the corpus lacks.
const correctionWeight = 0.5

func (w *word) sought() string {
	if w.corrected {
		return w.correction
	}
	return w.text
}

func (p *plan) wordNode(w *word) Words {
	weight := float64(max(w.uses, 1))
	if w.corrected {
		weight *= correctionWeight
	}
	node := p.clauseNode(fulltext.Clause{Text: w.sought()}, Everywhere)
	node.Languages, node.Weight = w.languages, weight
	return node
}

// known returns the query's word with that text, or nil.
func (p *plan) known(text string) *word {
	i := slices.IndexFunc(p.words, func(w *word) bool { return strings.EqualFold(w.text, text) })
	if i < 0 {
		return nil
	}
	return p.words[i]
}

// word returns the query's word with that text, and adds it if it is new.
func (p *plan) word(text string) *word {
	w := p.known(text)
	if w == nil {
		w = &word{text: text}
		p.words = append(p.words, w)
	}
	return w
}

func (p *plan) documentsWith(text string) int64 {
	if w := p.known(text); w != nil {
		return w.documents
	}
	return 0
}

func (c *corpus) isAnyStopWord(text string) bool {
	return slices.ContainsFunc(c.languages, func(language string) bool { return c.analyzers.IsStopWord(language, text) })
}

// chooseLanguages leaves a word out in the languages that have it as a stop word, unless
// the query is nothing else there. For the best matches, the stop words of the query's own language
// go everywhere, since in other languages' documents they would count as rare. That language is the
// corpus's commonest, or for a paragraph the one whose stop words it has most of.
func (p *plan) chooseLanguages() {
	var fillers []*word
	for rank, language := range p.languages {
		stops := slices.DeleteFunc(slices.Clone(p.words), func(w *word) bool { return !p.analyzers.IsStopWord(language, w.text) })
		if len(stops) == len(p.words) && !p.groupsHaveText() {
			stops = nil
		}
		for _, w := range p.words {
			if slices.Contains(stops, w) {
				w.ignoredIn = append(w.ignoredIn, language)
			} else {
				w.languages = append(w.languages, language)
			}
		}
		if p.match != search.MatchAll && (rank == 0 || p.paragraph && len(stops) > len(fillers)) {
			fillers = stops
		}
	}
	for _, w := range fillers {
		w.languages, w.ignoredIn = nil, p.languages
	}
}

// countWords finds how rare each word is, and drops the languages in which no document has it.
func (p *plan) countWords(ctx context.Context) error {
	words := slices.DeleteFunc(slices.Clone(p.words), func(w *word) bool {
		// Counting a name such as os.path can mean reading whole texts, and decides none of a short query's marks.
		return len(w.languages) == 0 || p.onlyMarks && !p.paragraph && !w.onlyLetters()
	})
	if len(words) == 0 {
		return nil
	}
	nodes := make([]Node, len(words))
	for i, w := range words {
		nodes[i] = p.wordNode(w)
	}
	counts, err := p.engine.Count(ctx, Set{Index: search.KindDocuments, Node: All{}}, nodes)
	if err != nil {
		return err
	}
	for i, w := range words {
		w.languages = slices.DeleteFunc(w.languages, func(language string) bool { return counts[i][language] == 0 })
		w.documents, w.foreign = sum(counts[i]), counts[i][p.languages[0]] == 0
	}
	return nil
}

// A word takes a clause for each of three parts in each of its languages, and Elasticsearch's
// smallest limit is 1,024. This leaves room for the widening and the filters.
const (
	maxWordClauses    = 700
	maxParagraphWords = 100
)

// affordableWords returns the loose words that some document has. Of a paragraph with too many, it keeps the most telling.
func (p *plan) affordableWords() []*word {
	words := slices.DeleteFunc(slices.Clone(p.loose), func(w *word) bool { return len(w.languages) == 0 })
	if !p.paragraph {
		return words
	}
	worth := func(w *word) float64 { return float64(w.uses) * IDF(float64(p.size), float64(w.documents)) }
	slices.SortStableFunc(words, func(a, b *word) int { return cmp.Compare(worth(b), worth(a)) })
	clauses := 0
	for i, w := range words {
		clauses += 3 * len(w.languages)
		if clauses > maxWordClauses || i == maxParagraphWords {
			return words[:i]
		}
	}
	return words
}
