package nlp

import (
	"math"
	"math/bits"

	"github.com/termflow/termflow/pkg/nlp/phrasemodel"
)

// occurrence is the place that gives a phrase its spelling, with what the model asks of that place.
type occurrence struct {
	start, end int
	spelling   majority
	setting    setting

	words, terms  uint8
	form          uint8 // see the constants
	capitals      uint8
	head, tail    wordSummary // the first word and the last
	innerClass    wordClass
	before, after neighbour
}

type wordSummary struct {
	class           wordClass
	ending, letters uint8
}

// neighbour is what stands beside a phrase.
type neighbour struct {
	kind   uint8 // a gap that ends a phrase, or else one of the constants
	class  wordClass
	ending uint8
}

const (
	besideWord = uint8(gaps) + iota
	besideName
	besideOf
	besideStopWord
	besideNumber
)

const (
	formLinked = 1 << iota
	formHyphenated
	formPossessive
	formSymbols
	formBigrams
)

// How a phrase is capitalised.
const (
	capitalsUnknown = iota
	capitalsNone
	capitalsFirst
	capitalsLater
	capitalsAll
	capitalsAcronym
	capitalsWithAcronym
)

func (o *occurrence) describe(words []sentenceWord, first, last int) {
	head, tail := &words[first], &words[last]
	o.start, o.end, o.terms = head.start, tail.end, uint8(last-first+1)
	o.head, o.tail = wordSummary{head.class, head.ending, head.letters}, wordSummary{tail.class, tail.ending, tail.letters}
	o.words, o.form, o.innerClass = 0, 0, classUnknown
	var capitalised, acronyms uint8
	for i := first; i <= last; i++ {
		w := &words[i]
		if w.link {
			o.form |= formLinked
			continue
		}
		if w.symbols {
			o.form |= formSymbols
		}
		if i > first {
			o.form |= formOfGap[w.gap]
		}
		if i > first && i < last {
			o.innerClass = max(o.innerClass, w.class)
		}
		if i == first || w.gap != gapHyphen {
			o.words++
			capitalised += uint8(oneIf(w.shape != shapeLower))
			acronyms += uint8(oneIf(w.shape >= shapeMixed))
		}
	}
	o.capitals = capitalsOf(o.words, capitalised, acronyms, head.shape)
	if head.gram {
		o.words, o.form = min(o.terms/2+1, 2), formBigrams // Most words have two characters.
	}
	o.before, o.after = neighbour{kind: uint8(gapSentence)}, neighbour{kind: uint8(gapSentence)}
	if first > 0 {
		o.before = neighbourOf(&words[first-1], head.gap)
	}
	if last+1 < len(words) {
		o.after = neighbourOf(&words[last+1], words[last+1].gap)
	}
}

var formOfGap = [gaps]uint8{gapHyphen: formHyphenated, gapElidedOf: formLinked, gapPossessive: formPossessive}

func capitalsOf(words, capitalised, acronyms uint8, first shape) uint8 {
	switch {
	case capitalised == 0:
		return capitalsNone
	case acronyms == words:
		return capitalsAcronym
	case capitalised == words:
		return capitalsAll
	case acronyms > 0:
		return capitalsWithAcronym
	case first != shapeLower:
		return capitalsFirst
	default:
		return capitalsLater
	}
}

func neighbourOf(w *sentenceWord, between gap) neighbour {
	n := neighbour{class: w.class, ending: w.ending}
	switch {
	case between == gapElidedArticle:
		return neighbour{kind: besideStopWord, class: classArticle}
	case between == gapElidedOf:
		return neighbour{kind: besideOf, class: classOf}
	case between != gapSpace && between != gapOverlap:
		return neighbour{kind: uint8(between)}
	case w.class == classOf:
		n.kind = besideOf
	case w.class == classNumber:
		n.kind = besideNumber
	case !w.class.isContent():
		n.kind = besideStopWord
	case w.shape != shapeLower:
		n.kind = besideName
	default:
		n.kind = besideWord
	}
	if !w.class.isContent() {
		n.ending = 0
	}
	return n
}

// PhraseGrammarFeatures is how many of a [PhraseCandidate]'s features, from the first on, come from a
// language's word lists and endings. They are 0 where it has none.
const PhraseGrammarFeatures = 9

// paperWords is about the length of the longest texts that the model was fitted to.
const paperWords = 10_000

func (c *phraseTrie) isBook() bool { return c.position >= 2*paperWords }

// features describes a candidate to the model. After any change here, run `make phrase-model`.
func (c *phraseTrie) features(n *candidate, g *grammar, largest int32) phrasemodel.Features {
	o, tail := &n.shown, &c.terms[n.stats]
	head, rarest, commonest, latest := tail, int32(math.MaxInt32), int32(0), int32(0)
	for node := n; node.stats != 0; node = &c.nodes[node.parent] {
		head = &c.terms[node.stats]
		rarest, commonest, latest = min(rarest, head.count), max(commonest, head.count), max(latest, head.first)
	}
	if o.form&formLinked != 0 { // "of" is no measure of a phrase
		commonest = max(head.count, tail.count)
	}
	capitals, headLetters, tailLetters := o.capitals, o.head.letters, o.tail.letters
	// There, a capital shows no name. One word of capitals in running text is an acronym all the same.
	if o.setting < atSentenceStart || capitals != capitalsAcronym && (g.capitalNouns || o.setting == atSentenceStart && o.words == 1) {
		capitals = capitalsUnknown
	}
	if o.form == formBigrams {
		const typical = 7
		headLetters, tailLetters = typical, typical
	}
	count, fills, headCount, tailCount := n.count, n.fills, head.count, tail.count
	first, opening, headings, sentence := n.first, n.opening, n.headings, n.firstSentence
	if c.isBook() {
		// It is described as if it were shrunk to a paper. Its opening is front matter, and says nothing.
		factor := c.position / paperWords
		shrink := func(count int32) int32 { return (count-1)/factor + oneIf(count > 0) }
		count, fills, headCount, tailCount = shrink(count), shrink(fills), shrink(headCount), shrink(tailCount)
		opening, headings, sentence = min(count/8, 3), 0, math.MaxUint8
		first, latest = max(shrink(first), openingWords/2), max(shrink(latest), openingWords/2)
	}
	return phrasemodel.Features{
		uint8(o.head.class), uint8(o.tail.class), uint8(o.innerClass), uint8(o.before.class), uint8(o.after.class),
		o.head.ending, o.tail.ending, o.before.ending, o.after.ending,

		min(o.words, maxPhraseWords), o.form &^ formBigrams, capitals, uint8(o.setting), o.before.kind, o.after.kind,
		min(headLetters, 12), min(tailLetters, 12), uint8(oneIf(n.defined)),

		magnitude(count, 12), magnitude(opening, 6), magnitude(fills, 9), uint8(min(headings, 3)), share(n.count, largest),
		magnitude(first, 22), min(sentence, 5), share(n.first, c.position), share(n.last-n.first, c.position),
		uint8(min(max(bits.Len32(uint32(c.position)), 7), 13)),

		share(n.starts, n.count), share(n.ends, n.count), share(n.left.lead, n.count), share(n.right.lead, n.count),

		magnitude(headCount, 14), magnitude(tailCount, 14), share(commonest, largest), share(rarest, largest), share(n.count, rarest),
		magnitude(latest, 22), share(head.starts, head.count), share(tail.ends, tail.count),
	}
}

// magnitude sorts a count into the bins 0, 1, 2, 3, 4-5, 6-7, 8-11, 12-15 and so on, up to a last one.
func magnitude(count int32, last uint8) uint8 {
	if count < 4 {
		return uint8(count)
	}
	length := bits.Len32(uint32(count))
	return min(uint8(2*length-2)+uint8(count>>(length-2)&1), last)
}

// share sorts a fraction into bins: none, under a sixteenth, under an eighth, each quarter, and all.
func share(part, whole int32) uint8 {
	switch {
	case part <= 0:
		return 0
	case part >= whole:
		return 7
	}
	return [16]uint8{1, 2, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6}[16*int64(part)/int64(whole)]
}
