package find

import (
	"slices"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
	"github.com/termflow/termflow/internal/search/syntax"
)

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
