package find

import (
	"cmp"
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

// node returns the query's condition. Widening are further words for a query that need not match in full.
func (p *plan) node(widening Any) All {
	var required All
	var optional Any
	for _, group := range p.groups {
		if p.match == search.MatchAll || slices.ContainsFunc(group, isDemand) {
			required = append(required, p.groupNode(group))
		} else {
			optional = append(optional, p.groupNode(group))
		}
	}
	if p.match == search.MatchAll {
		required = append(required, p.everyWord()...)
	} else {
		required = append(required, p.anyWord(optional, widening)...)
	}
	for _, text := range p.preferred {
		required = append(required, Bonus{p.asTyped(text, Everywhere)})
	}
	for _, atom := range p.excluded {
		required = append(required, Not{p.atomNode(atom)})
	}
	return required
}

// isDemand reports whether an atom must hold even for the best matches.
func isDemand(atom syntax.Atom) bool { return atom.Field != "" || atom.Form == syntax.Quoted }

func (p *plan) everyWord() All {
	var every All
	for _, w := range p.loose {
		every = append(every, Any{p.wordNode(w), has(FieldLanguage, w.ignoredIn...)})
	}
	return every
}

// anyWord returns the conditions of the words, and of the groups that are no demands, for the best matches.
func (p *plan) anyWord(groups, widening Any) All {
	some := slices.Clone(groups)
	for _, w := range p.affordableWords() {
		some = append(some, p.wordNode(w))
	}
	if p.paragraph {
		some, widening = append(some, widening...), nil
	}
	conditions := All{some, Optional{widening}}
	demandsText := slices.ContainsFunc(p.groups, func(group []syntax.Atom) bool {
		return slices.ContainsFunc(group, isDemand) && slices.ContainsFunc(group, isText)
	})
	if demandsText || !p.wantsText() {
		conditions[0] = Optional{some}
	}
	if !p.paragraph && (len(some) > 1 || len(some) == 1 && demandsText) {
		conditions = append(conditions, Bonus{append(p.everyWord(), groups...)})
	}
	return conditions
}

func (p *plan) groupNode(group []syntax.Atom) Any {
	var alternatives Any
	for _, atom := range group {
		node := p.atomNode(atom)
		if isText(atom) && atom.Form == syntax.Quoted {
			node = All{node, Bonus{p.asTyped(atom.Text, partsOf(atom))}}
		}
		alternatives = append(alternatives, node)
	}
	return alternatives
}

func partsOf(atom syntax.Atom) Parts {
	if atom.Field != "" {
		return InTitle
	}
	return Everywhere
}

func (p *plan) atomNode(atom syntax.Atom) Node {
	if isFilter(atom) {
		return p.fieldFilter(atom.Field, atom.Text)
	}
	var every All
	for _, words := range p.atomWords(atom) {
		every = append(every, words)
	}
	return every
}

// atomWords returns what a document must have for an atom of text. Of several
// words with a star, as in java.lang.Null*, only the last is a prefix.
func (p *plan) atomWords(atom syntax.Atom) []Words {
	whole := p.clauseNode(fulltext.Clause{Text: atom.Text}, partsOf(atom))
	if w := p.known(atom.Text); w != nil && atom.Form == syntax.Bare {
		whole.Text = w.sought()
	}
	if atom.Form != syntax.Prefix || p.Outdated || fulltext.IsCJK(atom.Text) {
		return []Words{whole}
	}
	var list []Words
	for _, word := range p.analyzers.Sequence("", atom.Text) {
		whole.Text = word.Spelling
		list = append(list, whole)
	}
	list[len(list)-1].Mode = fulltext.AsPrefix
	return list
}

func (p *plan) asTyped(text string, parts Parts) Words {
	return p.clauseNode(fulltext.Clause{Text: text, Mode: fulltext.AsSpelt}, parts)
}

// A short query often names a document, so a word in the title outweighs any number
// of it in the text. A paragraph's words are in titles more by chance.
const (
	shortTitleWeight     = 2.2
	paragraphTitleWeight = 1.5
)

func (p *plan) clauseNode(clause fulltext.Clause, parts Parts) Words {
	node := Words{Clause: clause, Languages: p.languages, Parts: parts, Weight: 1, TitleWeight: shortTitleWeight}
	if p.paragraph {
		node.TitleWeight = paragraphTitleWeight
	}
	return node
}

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
