package find

import (
	"context"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
	"github.com/termflow/termflow/internal/search/syntax"
)

// A query is short if it has so few words that someone chose each of them. A longer one
// is a question or a pasted paragraph, of which no document is expected to have all.
const (
	maxShortAtoms = 4
	maxShortWords = 12 // which text without spaces can exceed in one atom

	maxTypedAtoms       = 12 // a longer query is taken to be pasted
	maxParagraphPhrases = 8
)

// plan is a query's text as conditions.
type plan struct {
	*corpus
	match search.Match
	// paragraph means that the query is not short, and need not match in full.
	paragraph bool

	// words has each word of the wanted atoms once, and loose those that stand by themselves.
	words, loose []*word
	// groups are the wanted atoms that are not loose words, with their alternatives.
	groups   [][]syntax.Atom
	excluded []syntax.Atom
	// preferred were taken apart into loose words, and rank a document first if it has them as typed.
	preferred []string
}

// plan parses a query and looks its words up.
func (c *corpus) plan(ctx context.Context, text string, match search.Match) (*plan, error) {
	parsed := syntax.Parse(text, c.isField)
	if match != search.MatchAll && len(parsed.Wanted) > maxTypedAtoms {
		parsed = syntax.ParseProse(text, c.isField)
	}
	p := &plan{corpus: c, match: match, excluded: slices.DeleteFunc(parsed.Excluded, c.isWordless)}
	p.paragraph = match != search.MatchAll && !c.isShort(parsed)
	for _, group := range parsed.Wanted {
		if group = slices.DeleteFunc(group, c.isWordless); len(group) > 0 {
			p.want(group)
		}
	}
	if err := p.checkSize(text); err != nil {
		return nil, err
	}
	p.chooseLanguages()
	if err := p.countWords(ctx); err != nil {
		return nil, err
	}
	return p, p.correctWords(ctx)
}

func isFilter(atom syntax.Atom) bool {
	return atom.Field != "" && search.Fold(atom.Field) != fieldTitle
}
func isText(atom syntax.Atom) bool { return !isFilter(atom) }

func (c *corpus) isWordless(atom syntax.Atom) bool {
	return isText(atom) && len(c.analyzers.Split(atom.Text)) == 0
}

func (c *corpus) isShort(q syntax.Query) bool {
	atoms, unquoted, all := 0, 0, 0
	for _, group := range q.Wanted {
		if isFilter(group[0]) {
			continue
		}
		words := c.analyzers.Split(group[0].Text)
		all += len(words)
		if words = slices.DeleteFunc(words, c.isAnyStopWord); len(words) > 0 {
			atoms++
		}
		if group[0].Form != syntax.Quoted {
			unquoted += len(words)
		}
	}
	return atoms <= maxShortAtoms && unquoted <= maxShortWords && all <= search.MaxQueryWords
}

func (p *plan) want(group []syntax.Atom) {
	if len(group) == 1 && p.isLoose(group[0]) {
		p.wantLoose(group[0])
		return
	}
	p.groups = append(p.groups, group)
	for _, atom := range group {
		if isFilter(atom) || atom.Form == syntax.Prefix {
			continue
		}
		for _, text := range p.analyzers.Split(atom.Text) {
			p.word(text)
		}
	}
}

// isLoose reports whether an atom's words are looked for apart.
func (p *plan) isLoose(atom syntax.Atom) bool {
	switch {
	case atom.Field != "" || atom.Form == syntax.Prefix:
		return false
	case atom.Form == syntax.Quoted:
		return p.paragraph || p.match == search.MatchClosest
	case p.match != search.MatchAll || len(p.analyzers.Split(atom.Text)) == 1:
		return true
	default:
		// Signs make one name of std::vector and --dry-run, but a list of cats,dogs. CJK text may be a whole sentence.
		return strings.ContainsAny(atom.Text, ",;/+&|") || fulltext.IsCJK(atom.Text)
	}
}

func (p *plan) wantLoose(atom syntax.Atom) {
	texts := p.analyzers.Split(atom.Text)
	for _, text := range texts {
		w := p.word(text)
		if w.uses == 0 {
			p.loose = append(p.loose, w)
		}
		w.uses++
	}
	// In a paragraph, a hyphen or a quoted term says too little to outrank all the other words.
	if len(texts) > 1 && len(p.preferred) < maxParagraphPhrases && (!p.paragraph || atom.Form == syntax.Quoted && len(texts) > maxShortAtoms) {
		p.preferred = append(p.preferred, atom.Text)
	}
}

func (p *plan) checkSize(text string) error {
	size := 0
	for _, atom := range slices.Concat(append(slices.Clone(p.groups), p.excluded)...) {
		size += max(1, len(p.analyzers.Split(atom.Text)))
	}
	for _, w := range p.loose {
		if !p.paragraph {
			size += w.uses
		}
	}
	switch {
	case text != "" && size+len(p.loose) == 0:
		return search.BadQuery("the query %.200q has no word to look for; punctuation and symbols are not searchable", text)
	case size <= search.MaxQueryWords:
		return nil
	case p.match == search.MatchAll:
		return search.BadQuery("the query has %d words and the limit is %d; shorten it, or match the best documents instead of all words (--match best)",
			size, search.MaxQueryWords)
	default:
		return search.BadQuery("the query has %d words in fields, prefixes, alternatives and exclusions, and the limit is %d; shorten it", size, search.MaxQueryWords)
	}
}

// wantsText reports whether the query has words to rank by.
func (p *plan) wantsText() bool { return len(p.loose) > 0 || p.groupsHaveText() }

func (p *plan) groupsHaveText() bool { return slices.ContainsFunc(slices.Concat(p.groups...), isText) }

// readsText reports whether only the documents index can answer.
func (p *plan) readsText() bool { return p.wantsText() || slices.ContainsFunc(p.excluded, isText) }
