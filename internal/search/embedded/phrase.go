package embedded

import (
	"github.com/termflow/termflow/internal/search/fulltext"
)

// phrase checks the order of words in the documents whose postings have them all. Reading a
// document is most of the cost, so one reading settles every part, in any form and as spelt.
type phrase struct {
	*evaluator
	text     string
	matchers map[string]*fulltext.Matcher // by language
	found    map[uint64][3]bestMode
}

// bestMode is how well a part has a phrase.
type bestMode uint8

const (
	absent bestMode = iota
	inAnyForm
	asSpelt
)

func (e *evaluator) phrase(text string) *phrase {
	if e.phrases[text] == nil {
		e.phrases[text] = &phrase{evaluator: e, text: text, matchers: map[string]*fulltext.Matcher{}, found: map[uint64][3]bestMode{}}
	}
	return e.phrases[text]
}

func (p *phrase) isIn(m match, where *part, mode fulltext.Mode) bool {
	found, known := p.found[m.number]
	if !known {
		document := p.loadAt(m.number, p.id(m))
		for _, each := range everyPart {
			found[each.number] = p.search(document, each)
		}
		p.found[m.number] = found
	}
	return found[where.number] == asSpelt || found[where.number] == inAnyForm && mode == fulltext.AnyForm
}

func (p *phrase) search(document *stored, where *part) bestMode {
	const speltClause = 1
	language, text, layout := document.Language, where.of(document), document.layout
	if p.matchers[language] == nil {
		p.matchers[language] = p.analyzers.Matcher(language, []fulltext.Clause{{Text: p.text}, speltClause: {Text: p.text, Mode: fulltext.AsSpelt}})
	}
	if where != textPart {
		layout = nil
	}
	best := absent
	for mark := range p.matchers[language].Marks(text, layout) {
		if mark.Clause == speltClause {
			return asSpelt
		}
		best = inAnyForm
	}
	return best
}
