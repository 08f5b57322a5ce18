package find

import (
	"cmp"
	"iter"
	"slices"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
	"github.com/termflow/termflow/internal/search/syntax"
)

// marked lists the words to mark in a text, in the order in which a snippet should
// show them: phrases, as typed first, and then words from the rarest on.
func (p *plan) marked() []Words {
	var phrases []Words
	for _, text := range p.preferred {
		phrases = append(phrases, p.asTyped(text, InText))
	}
	var singles []Words
	for _, atom := range slices.Concat(p.groups...) {
		switch {
		case atom.Field != "":
		case atom.Form == syntax.Quoted:
			phrases = slices.Concat([]Words{p.asTyped(atom.Text, InText)}, phrases, p.atomWords(atom))
		default:
			singles = append(singles, p.atomWords(atom)...)
		}
	}
	for _, w := range p.affordableWords() {
		singles = append(singles, p.wordNode(w))
	}
	slices.SortStableFunc(singles, func(a, b Words) int { return cmp.Compare(p.documentsWith(a.Text), p.documentsWith(b.Text)) })
	return append(phrases, singles...)
}

// marker finds a query's words in texts of any language.
type marker struct {
	analyzers *fulltext.Analyzers
	words     []Words
	matchers  map[string]*fulltext.Matcher
}

func (c *corpus) marker(words []Words) *marker {
	return &marker{analyzers: c.analyzers, words: words, matchers: map[string]*fulltext.Matcher{}}
}

func (m *marker) marks(text Text) iter.Seq[fulltext.Mark] {
	if len(m.words) == 0 {
		return slices.Values([]fulltext.Mark(nil))
	}
	return m.matcher(text.Language).Marks(text.Text, text.Layout)
}

func (m *marker) matcher(language string) *fulltext.Matcher {
	if m.matchers[language] == nil {
		clauses := make([]fulltext.Clause, len(m.words))
		for i, words := range m.words {
			if slices.Contains(words.Languages, language) {
				clauses[i] = words.Clause
			}
		}
		m.matchers[language] = m.analyzers.Matcher(language, clauses)
	}
	return m.matchers[language]
}

// show gives a hit its snippets, and the places of the first of them and of its first match.
func (m *marker) show(hit *search.Hit, text Text) {
	var shown, first fulltext.Mark
	hit.Snippets, shown, first = fulltext.Snippets(text.Text, m.marks(text))
	if shown.End > 0 {
		hit.Page, hit.Offset, hit.FirstMatch = pageAt(text.Pages, shown.Start), shown.Start, first.Start
	}
}
