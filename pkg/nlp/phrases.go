package nlp

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/termflow/termflow/pkg/nlp/phrasemodel"
)

// WeightScale says how fine a phrase's weight is: it is a whole number of 1/WeightScale, from one to all.
const WeightScale = 10_000

// longPhrasePenalty comes off the log-odds for each word after the second. The model rates a phrase
// by itself, but in a list a long one also hides its parts: see [DistinctPhrases].
const longPhrasePenalty = phrasemodel.Scale * phrasemodel.Scale / 2

// rarePhrasePenalty comes off for each step of magnitude by which a phrase of a book is rarer than its
// commonest. The model tells apart only the counts that a paper has.
const rarePhrasePenalty = phrasemodel.Scale * phrasemodel.Scale / 4

// PhraseCandidate is a sequence of words that the model is asked about.
type PhraseCandidate struct {
	Term
	Features phrasemodel.Features
}

// PhraseCandidates returns all that [Analyzer.Analyze] would choose a text's phrases from, without
// weights. It is for fitting a model, and needs [Options.Phrases].
func (a *Analyzer) PhraseCandidates(text []byte, language string) []PhraseCandidate {
	var all []PhraseCandidate
	a.phrases.observe = func(c PhraseCandidate) { all = append(all, c) }
	a.Analyze(text, language)
	a.phrases.observe = nil
	return all
}

// phraseFinder finds the key phrases of one text after another. It reads the words into sentences,
// marks the runs in each, counts the candidates in those, and keeps the ones that the model weighs most.
type phraseFinder struct {
	reader     sentenceReader
	candidates phraseTrie
	rated      [3][]ratedCandidate // of one word, of two, and of more
	phrases    []Term
	observe    func(PhraseCandidate)
}

// ratedCandidate packs log-odds and a node into one integer, which sorts quickly: best first, then earliest.
type ratedCandidate int64

func newRated(node, logOdds int) ratedCandidate {
	return ratedCandidate(-logOdds)<<nodeBits | ratedCandidate(node)
}
func (r ratedCandidate) node() int    { return int(r & (maxCandidates - 1)) }
func (r ratedCandidate) logOdds() int { return int(-(r >> nodeBits)) }

func (f *phraseFinder) begin(language string) {
	f.reader = sentenceReader{grammar: grammarOf(language), words: f.reader.words[:0], batch: f.reader.batch}
	f.candidates.reset()
}

func (f *phraseFinder) add(lex *lexicon, text []byte, spans []span) {
	f.reader.read(lex, text, spans, func() { f.addSentence(lex, text) })
}

func (f *phraseFinder) addSentence(lex *lexicon, text []byte) {
	s := sentenceView{text: text, words: f.reader.words, setting: inRunningText, showsNames: !f.reader.grammar.capitalNouns}
	if !f.reader.hasLower {
		s.setting = inCapitalLine
		if slices.ContainsFunc(s.words, func(w sentenceWord) bool { return w.shape == shapeCapital && w.letters > 1 }) {
			s.setting = inHeading
		}
	}
	markRuns(lex, s.words, f.reader.grammar)
	f.candidates.add(&s)
}

// finish returns the best phrases of the text, in order of first appearance.
func (f *phraseFinder) finish(lex *lexicon, text []byte, model *phrasemodel.Model) []Term {
	f.reader.flush(func() { f.addSentence(lex, text) })
	f.rate(lex, text, model)
	kept := f.keep()
	f.phrases = f.phrases[:0]
	var arena strings.Builder
	arena.Grow(32 * len(kept))
	for _, rated := range kept {
		phrase := f.candidates.spell(lex, text, &f.candidates.nodes[rated.node()], &arena)
		phrase.Weight = max(math.Round(phrasemodel.Probability(rated.logOdds())*WeightScale), 1) / WeightScale
		if len(phrase.Term) <= MaxTermBytes {
			f.phrases = append(f.phrases, phrase)
		}
	}
	f.candidates.reset()
	return f.phrases
}

func (f *phraseFinder) rate(lex *lexicon, text []byte, model *phrasemodel.Model) {
	c, largest := &f.candidates, int32(0)
	for i := range c.nodes {
		largest = max(largest, c.nodes[i].count)
	}
	for i := range f.rated {
		f.rated[i] = f.rated[i][:0]
	}
	for i := range c.nodes {
		n := &c.nodes[i]
		if !n.isWorthRating(f.reader.grammar) {
			continue
		}
		features := c.features(n, f.reader.grammar, largest)
		logOdds := model.LogOdds(&features) - longPhrasePenalty*max(int(n.shown.words)-2, 0)
		if c.isBook() {
			logOdds -= rarePhrasePenalty * int(magnitude(largest, math.MaxUint8)-magnitude(n.count, math.MaxUint8))
		}
		list := &f.rated[oneIf(n.parent != 0)+oneIf(n.shown.words > 2)]
		*list = append(*list, newRated(i, logOdds))
		if f.observe != nil {
			f.observe(PhraseCandidate{c.spell(lex, text, n, &strings.Builder{}), features})
		}
	}
}

// isWorthRating spares the model most of a long text's candidates, which are rare and come late.
func (n *candidate) isWorthRating(g *grammar) bool {
	const storyWords = 750
	switch {
	case n.count == 0:
		return false
	case n.shown.form == formBigrams:
		// Without spaces, only punctuation or a variety of neighbours shows where a word ends.
		isWord := n.fills > 0 && (n.shown.terms <= 3 || g.neverFirst == "") // A longer run of Chinese is a clause.
		return isWord && (n.count > 1 || n.first < storyWords) || n.count > 1 && 2*max(n.left.lead, n.right.lead) <= n.count
	case n.first < openingWords:
		return !n.isFragment()
	case n.parent == 0:
		return n.count > 2 && !n.isFragment()
	default:
		return (n.count > 1 || n.first < storyWords && (n.shown.words == 2 || n.fills > 0)) && !n.isFragment()
	}
}

// isFragment reports whether a candidate would mean little without the words around it: a word such
// as "million", or a piece of a name that the text seldom uses alone, as "Chancellor Nigel".
func (n *candidate) isFragment() bool {
	o := &n.shown
	if o.terms == 1 && o.tail.class >= classTime || o.head.class == classTitle && o.form&formHyphenated == 0 {
		return true
	}
	if o.setting < atSentenceStart {
		return n.fills == 0 && n.count == 1 && (o.terms == 1 || o.setting == inCapitalLine)
	}
	return 3*int(n.cutsName) >= 2*int(n.count-n.headings)
}

// keep bounds what a text adds to a corpus. Each length has its own quota. That of two words is wide,
// since documents are compared by those even where they are not key: "crude oil", "stock market".
func (f *phraseFinder) keep() []ratedCandidate {
	words := int(f.candidates.position)
	quotas := [...]int{
		min(4+words/20, 8+words/400, 200),
		min(3+words/6, 50+words/400, 400),
		min(2+words/20, 6+words/400, 200),
	}
	kept := f.rated[0][:0]
	for i, list := range f.rated {
		if len(list) > quotas[i] {
			slices.Sort(list)
			list = list[:quotas[i]]
		}
		kept = append(kept, list...)
	}
	slices.SortFunc(kept, func(a, b ratedCandidate) int { return a.node() - b.node() })
	return kept
}

// spell writes a candidate's stems and its spelling to arena, and returns those parts of it.
func (c *phraseTrie) spell(lex *lexicon, text []byte, n *candidate, arena *strings.Builder) Term {
	start := arena.Len()
	c.writeStems(lex, n, arena)
	middle := arena.Len()
	arena.Write(tidy(text[n.shown.start:n.shown.end]))
	return Term{Term: arena.String()[start:middle], Word: arena.String()[middle:], Count: int(n.count)}
}

// tidy puts a spelling on one line, as valid and composed UTF-8 without soft hyphens.
func tidy(spelling []byte) []byte {
	for i, b := range spelling {
		if b < ' ' || b >= utf8.RuneSelf || b == ' ' && spelling[i+1] == ' ' {
			valid := bytes.ReplaceAll(bytes.ToValidUTF8(spelling, []byte("\ufffd")), []byte("\u00ad"), nil)
			return norm.NFC.Bytes(bytes.Join(bytes.Fields(valid), []byte(" ")))
		}
	}
	return spelling
}

func (c *phraseTrie) writeStems(lex *lexicon, n *candidate, arena *strings.Builder) {
	if n.parent != 0 {
		c.writeStems(lex, &c.nodes[n.parent], arena)
		arena.WriteByte(' ')
	}
	arena.WriteString(lex.text(c.terms[n.stats].term))
}
