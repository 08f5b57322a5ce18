package nlp

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// wordClass stands in for a part of speech. It comes from lists and endings, and sees no context.
type wordClass uint8

const (
	// Phrases are made of these.
	classUnknown wordClass = iota // any word of a language without lists
	classWord                     // on none of its language's lists
	classVagueNoun
	classVagueAdjective
	classAdjective
	classVerb // often one, but also a noun
	classParticiple
	classTime
	classQuantity
	classTitle

	// These end a run of words.
	classNever // a verb or adverb that no key phrase has
	classNumber
	classLetter
	classBarrier // markup, or one of the user's stop words
	classStop
	classOf
	classArticle
	classDeterminer
	classPossessive
	classPreposition
	classTo
	classModal
	classAuxiliary
	classBe
	classConjunction
	classPronoun
	classRelative
)

func (c wordClass) isContent() bool { return c < classNever }

// traits are what a word is in one language, wherever it stands.
type traits struct {
	grammar uint8 // the id of the one that they were worked out by
	class   wordClass
	ending  uint8 // 1 + its place in englishSuffixes, or 0 in other languages
	letters uint8
	symbols bool // it has a digit, a dot or the like
}

// traitsOf remembers its answers. A lexicon without stop words serves texts of any language, so each
// answer names its grammar.
func (l *lexicon) traitsOf(id uint32, g *grammar) traits {
	if int(id) < len(l.traits) && l.traits[id].grammar == g.id {
		return l.traits[id]
	}
	return l.learnTraits(id, g)
}

func (l *lexicon) learnTraits(id uint32, g *grammar) traits {
	if int(id) >= len(l.traits) {
		l.traits = append(l.traits, make([]traits, len(l.entries)-len(l.traits))...)
	}
	word := l.text(id)
	t := traits{grammar: g.id, class: l.classOf(id, g), letters: uint8(min(utf8.RuneCountInString(word), 255)), symbols: !isStemmable(word)}
	if g.english {
		t.ending = uint8(1 + slices.IndexFunc(englishSuffixes, func(suffix string) bool { return hasSuffix(word, suffix) }))
	}
	l.traits[id] = t
	return t
}

func (l *lexicon) classOf(id uint32, g *grammar) wordClass {
	entry, word := &l.entries[id], l.text(id)
	if id == noWord || l.rules.userStops[l.text(entry.term)] {
		return classBarrier
	}
	listed, isListed := g.classes()[word]
	// Phrases need stop words even where the terms have none.
	isStop := entry.kind != Content || !l.rules.hasStopWords && g.language.forWord(word).isStopWord(fold(word))
	switch {
	case isNumber(word):
		return classNumber
	case isListed && (isStop || listed <= classNever):
		return listed
	case isDebris(word):
		return classLetter
	case isStop:
		return classStop
	}
	return g.classByEnding(word)
}

// hasSuffix wants a stem before the suffix: "bed" is no participle.
func hasSuffix(word, suffix string) bool {
	const minStem = 3
	return suffix == "" || len(word) >= len(suffix)+minStem && word[len(word)-1] == suffix[len(suffix)-1] && strings.HasSuffix(word, suffix)
}

// grammar is what phrases need to know of a language, beyond its stop words.
type grammar struct {
	lists   map[wordClass]string
	endings []classEndings // the first that fits counts
	english bool
	elides  bool // an article leans on the next word, as in l'avion
	// capitalNouns says that every noun has a capital, which then shows a noun and not a name.
	capitalNouns bool
	// A phrase of bigrams does not start or end with these characters.
	neverFirst, neverLast string

	id       uint8 // from 1
	language *language
	classes  func() map[string]wordClass
}

type classEndings struct {
	class   wordClass
	endings []string
}

func (g *grammar) classByEnding(word string) wordClass {
	for _, group := range g.endings {
		if slices.ContainsFunc(group.endings, func(ending string) bool { return hasSuffix(word, ending) }) {
			return group.class
		}
	}
	if g.english {
		return classWord
	}
	return classUnknown
}

// grammarOf returns a language's grammar, which for most is empty.
func grammarOf(code string) *grammar {
	if g := allGrammars()[code]; g != nil {
		return g
	}
	return allGrammars()[""]
}

var allGrammars = sync.OnceValue(func() map[string]*grammar {
	all := map[string]*grammar{}
	for _, code := range append(Languages(), "") {
		g := grammars[code]
		g.id, g.language = uint8(len(all)+1), languages[code]
		if g.language == nil {
			g.language = &language{}
		}
		g.classes = sync.OnceValue(g.parseLists)
		all[code] = &g
	}
	return all
})

// parseLists gives a word that is on two lists the later class.
func (g *grammar) parseLists() map[string]wordClass {
	classes := map[string]wordClass{}
	for class, list := range g.lists {
		for word := range strings.FieldsSeq(list) {
			classes[word] = max(classes[word], class)
		}
	}
	return classes
}

// isLinkWord reports whether some language has word inside its phrases, as English has "of".
func isLinkWord(word string) bool { return linkWords()[word] }

var linkWords = sync.OnceValue(func() map[string]bool {
	var words strings.Builder
	for _, g := range grammars {
		words.WriteString(g.lists[classOf] + " " + g.lists[classArticle] + " ")
	}
	return setOf(words.String())
})
