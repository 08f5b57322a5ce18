package nlp

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// markRuns says of each word of a sentence whether a phrase may start with it, run on into it and end with it.
func markRuns(lex *lexicon, words []sentenceWord, g *grammar) {
	for i := range words {
		w := &words[i]
		if w.class.isContent() && (g.english && isVerbByPlace(words, i) || isDateOrAmount(words, i)) {
			w.class = classNever
		}
		w.opens = w.class.isContent()
		w.closes = w.opens || lex.rules.keepsNumbers && w.class == classNumber && w.word != noWord
		if i == 0 {
			continue
		}
		previous := &words[i-1]
		switch {
		case w.gram || previous.gram:
			w.continues = w.gap == gapOverlap && w.opens && previous.class.isContent()
		case w.gap == gapHyphen:
			joinCompound(previous, w)
		default:
			w.continues = w.gap.joins() && previous.closes && w.closes
			if w.opens && previous.class >= classLetter {
				markLink(words[:i+1], g)
			}
		}
	}
	for i := range words {
		switch w := &words[i]; {
		case !w.class.isContent():
		case w.gram:
			markBigram(lex, words, i, g)
		case g.capitalNouns:
			markNoun(lex, words, i)
		case w.class == classAdjective || w.class == classVagueAdjective && w.shape != shapeCapital:
			w.closes = false
		case w.class == classParticiple && w.gap != gapHyphen:
			// After a name it is a verb, unless it is a part of that name.
			afterName := w.continues && words[i-1].shape != shapeLower
			w.closes = afterName && w.shape == shapeCapital
			w.continues = w.continues && (!afterName || w.shape != shapeLower)
		}
	}
	markEnds(words)
}

// markEnds finds where the runs start and end. A run is words with nothing between them, not even "of".
func markEnds(words []sentenceWord) {
	afterLink := false
	for i := range words {
		w := &words[i]
		w.link = w.class >= classLetter && w.gap != gapHyphen && !w.opens
		w.startsRun, w.endsRun = !w.continues || w.gap == gapElidedOf || afterLink, true
		if i > 0 {
			words[i-1].endsRun = w.startsRun || w.link
		}
		afterLink = w.link
	}
}

// isVerbByPlace finds the English verbs of "we model", "will report" and "to review the".
func isVerbByPlace(words []sentenceWord, i int) bool {
	w := &words[i]
	if w.shape != shapeLower || w.gap == gapHyphen || w.gram {
		return false
	}
	before, after := classUnknown, classUnknown
	if w.gap == gapSpace {
		before = words[i-1].class
	}
	if i+1 < len(words) {
		switch next := &words[i+1]; {
		case next.gap == gapHyphen:
			return false
		case next.gap == gapSpace && next.shape == shapeLower:
			after = next.class
		}
	}
	hasObject := after == classArticle || after == classPossessive
	return before == classPronoun || before == classModal || hasObject && (before == classTo || w.class >= classVerb && w.class <= classParticiple)
}

// isDateOrAmount finds the month of "March 12", and both words of "two million".
func isDateOrAmount(words []sentenceWord, i int) bool {
	if words[i].class == classQuantity {
		return words[i].shape != shapeCapital || i == 0
	}
	return words[i].class == classTime && i+1 < len(words) && words[i+1].class == classNumber && words[i+1].gap == gapSpace
}

// joinCompound keeps "peer-to-peer" and "k-means" whole, whatever their parts are.
func joinCompound(previous, w *sentenceWord) {
	if previous.term == unknown || w.term == unknown || previous.class == classBarrier || w.class == classBarrier {
		return
	}
	previous.opens = previous.opens || !previous.continues
	previous.closes = false
	w.opens, w.continues, w.closes = false, true, true
}

// markLink lets a phrase run across the words that lead up to the last one, if they are like the
// "of" of Bank of England, the "de la" of Banque de la Cité or the initial of John F. Kennedy.
func markLink(words []sentenceWord, g *grammar) {
	last := len(words) - 1
	link := last - 1
	hasArticle := words[link].class == classArticle && words[last].gap == gapSpace
	if hasArticle {
		link--
	}
	if link < 1 || !words[link-1].closes || words[link].gap != gapSpace {
		return
	}
	isName := words[link-1].shape != shapeLower && words[last].shape != shapeLower
	isOf := words[link].class == classOf && (!hasArticle || isName || !g.english)
	isInitial := words[link].class == classLetter && words[link].shape != shapeLower && isName && !hasArticle
	if next := words[link+1].gap; (isOf || isInitial) && (next == gapSpace || next == gapElidedArticle) {
		for i := link; i <= last; i++ {
			words[i].continues = true
		}
	}
}

// markNoun is for German, where a phrase is inflected adjectives and then nouns, which their capitals show.
func markNoun(lex *lexicon, words []sentenceWord, i int) {
	w := &words[i]
	if w.shape != shapeLower || w.gap == gapHyphen {
		return
	}
	inflected := slices.ContainsFunc([]string{"e", "em", "en", "er", "es"}, func(ending string) bool { return hasSuffix(lex.text(w.word), ending) })
	w.opens, w.closes = w.opens && inflected, false
	w.continues = w.continues && inflected && words[i-1].shape == shapeLower
}

// markBigram uses what the script tells of a word's ends: a run of katakana is one word, and a Korean
// word starts after a space. Otherwise a word may start and end anywhere but at a particle.
func markBigram(lex *lexicon, words []sentenceWord, i int, g *grammar) {
	w := &words[i]
	first, _ := utf8.DecodeRuneInString(lex.text(w.word))
	last, _ := utf8.DecodeLastRuneInString(lex.text(w.word))
	w.opens = w.opens && !strings.ContainsRune(g.neverFirst, first)
	w.closes = w.closes && !strings.ContainsRune(g.neverLast, last)
	switch {
	case isKatakana(first) != isKatakana(last):
		w.opens, w.closes = false, false
	case isKatakana(first) && w.continues:
		if previous, _ := utf8.DecodeRuneInString(lex.text(words[i-1].word)); isKatakana(previous) {
			w.opens, words[i-1].closes = false, false
		}
	case '가' <= first && first <= '힣':
		w.opens = w.opens && w.gap != gapOverlap
	}
}

func isKatakana(r rune) bool { return 'ァ' <= r && r <= 'ー' }

// cutsName reports whether a phrase has a piece of a name. A name is whole without its "Inc", and
// so are the last words of a long one: "Treasury Secretary James Baker".
func cutsName(words []sentenceWord, first, last int) bool {
	isName := func(i int) bool {
		return i >= 0 && i < len(words) && words[i].shape == shapeCapital && words[i].class < classTitle
	}
	// follows reports whether the word at i goes on with a name, directly or after "of the".
	follows := func(i, links int) bool {
		return isName(i) && isName(i-1-links) && words[i].continues && words[i].gap == gapSpace && (links == 0 || words[i-1].link && words[i-links].link)
	}
	switch {
	case follows(last+1, 0) || first == last && (follows(last+2, 1) || follows(last+3, 2)):
		return true
	case follows(first, 1) || follows(first, 2):
		return first == last || words[last].shape == shapeLower
	case first > 1 && follows(first, 0): // A sentence's first word has its capital anyway.
		return first == last || !isName(first+1) || !follows(first-1, 0)
	}
	return false
}
