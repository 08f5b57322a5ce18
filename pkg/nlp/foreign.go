package nlp

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A text has one language, but may hold passages in others. Their function words are rare in the
// corpus, and would lead its keywords. A telltale is such a word that means nothing in the text's
// own language, as "und" in English. A lookalike, as "war", counts as foreign only among telltales.

const (
	// maxTelltaleGap is how many words apart two telltales may be for their passage to get a closer look.
	maxTelltaleGap = 12
	// maxFunctionWordBytes spares most new words a lookup. Few function words are longer, and those are rare.
	maxFunctionWordBytes = 8
	// minKinLead is by how many function words a language that is not distant must lead in a sentence.
	minKinLead = 3
)

// distantFrom returns the languages whose telltales can be trusted even in a native sentence. That
// takes English on one side: between others, "estado" is a stop word in Spanish and a noun in Portuguese.
func distantFrom(l *language) languageSet {
	if l == languages["en"] {
		return ^languageSet(0)
	}
	return latinSet("en")
}

// isForeignAnywhere reports whether a word is a function word of another language wherever it
// stands: it is in that language's script, or is one of those that English titles bring into any text.
func (l *language) isForeignAnywhere(word string) bool {
	if word == "the" || word == "of" || word == "and" || word == "with" {
		return !l.hasLookalike(word)
	}
	if !l.latin || word[0] < firstNonLatinByte {
		return false
	}
	first, _ := utf8.DecodeRuneInString(word)
	if isUnspaced(first) {
		return isChineseGrammar(word) || isJapaneseGrammar(word)
	}
	for _, script := range &scripts {
		if other := languages[script.code]; other != nil && unicode.Is(script.letters, first) {
			return other.isStopWord(word)
		}
	}
	return false
}

// stopWordOf returns the languages of Latin script that have word as a stop word.
func stopWordOf(word string) languageSet {
	if len(word) < 2 || len(word) > maxFunctionWordBytes || word[0] >= firstNonLatinByte {
		return 0
	}
	if len(word) > 3 && (word[1] == '\'' || word[2] == '\'') { // c'est, qu'il
		_, rest, _ := strings.Cut(word, "'")
		return latinIndex()[word] | latinIndex()[fold(rest)]&(latinSet("fr")|latinSet("it"))
	}
	return latinIndex()[fold(word)]
}

// isTelltale reports whether a spelling of word, which is no stop word here, is one elsewhere.
func (r *rules) isTelltale(spelling, word string) bool {
	return r.hasStopWords && !inCapitals(spelling) && stopWordOf(word) != 0 && !r.language.forWord(word).hasLookalike(word)
}

// inCapitals tells MIT and DES from the words that they look like.
func inCapitals[S string | []byte](spelling S) bool {
	return len(spelling) > 1 && isUpper(rune(spelling[1]))
}

// sentence is a range of a batch's spans, and the other languages that it seems to be in.
type sentence struct {
	start, end int
	foreign    languageSet
	native     bool // it has a stop word of the text's language
}

// dropForeign makes noise of the function words of other languages. telltales lists their places in spans.
func (l *lexicon) dropForeign(text []byte, spans []span, telltales []uint16) {
	if !l.mayBeMixed(spans, telltales) {
		return
	}
	l.sentences = l.sentences[:0]
	for start, end := 0, 1; end <= len(spans); end++ {
		if end == len(spans) || !continuesSentence(gapBefore(text, spans, end)) {
			l.sentences = append(l.sentences, l.judge(text, spans, start, end))
			start = end
		}
	}
	for i, s := range l.sentences {
		if s.foreign == 0 && !s.native { // It says nothing, and goes by its neighbours.
			s.foreign = l.sentences[max(i-1, 0)].foreign | l.sentences[min(i+1, len(l.sentences)-1)].foreign
		}
		for j := s.start; j < s.end && s.foreign&l.met != 0; j++ {
			l.dropIfStopWord(text, &spans[j], s.foreign&l.met)
		}
	}
	for _, i := range telltales {
		l.dropIfStopWord(text, &spans[i], l.met&l.rules.distant)
	}
}

// mayBeMixed is the cheap test that spares most batches a reading sentence by sentence.
func (l *lexicon) mayBeMixed(spans []span, telltales []uint16) bool {
	for n, i := range telltales {
		owners := l.roleOf(spans[i].word).owners
		if owners&l.met != 0 {
			return true
		}
		for _, j := range slices.Backward(telltales[:n]) {
			if i-j > maxTelltaleGap {
				break
			}
			if spans[j].word != spans[i].word && owners&l.roleOf(spans[j].word).owners != 0 {
				return true
			}
		}
	}
	return false
}

func continuesSentence(gap []byte) bool {
	if len(gap) == 1 && gap[0] == ' ' {
		return true
	}
	gap = bytes.TrimPrefix(gap, []byte(","))
	return len(gap) > 0 && isWordSpace(gap)
}

// judge finds the languages that have a telltale in spans[start:end], and more of its function words
// than the text's own. Two different telltales show that the text has met that language.
func (l *lexicon) judge(text []byte, spans []span, start, end int) sentence {
	result := sentence{start: start, end: end}
	var once, twice languageSet
	for i := start; i < end; i++ {
		role := l.roleOf(spans[i].word)
		result.native = result.native || role.native
		if !role.telltale || inCapitals(spans[i].in(text)) {
			continue
		}
		repeated := slices.ContainsFunc(spans[start:i], func(s span) bool { return s.word == spans[i].word })
		if !repeated {
			once, twice = once|role.owners, twice|once&role.owners
		}
	}
	for ; once != 0; once &= once - 1 {
		other := once & -once
		if lead := l.lead(text, spans[start:end], other); lead > 0 {
			result.foreign |= other
			if lead >= minKinLead || other&l.rules.distant != 0 {
				l.met |= other & twice
			}
		}
	}
	return result
}

// lead returns how many more of a sentence's words are function words of the other language than of the text's own.
func (l *lexicon) lead(text []byte, sentence []span, other languageSet) (lead int) {
	for _, s := range sentence {
		role := l.roleOf(s.word)
		if foreign := role.owners&other != 0; foreign != role.native && !inCapitals(s.in(text)) {
			if foreign {
				lead++
			} else {
				lead--
			}
		}
	}
	return lead
}

// role is what a word says about the language of its sentence.
type role struct {
	owners   languageSet // those that have it as a stop word
	native   bool        // it is a stop word of the text's language, and more than a letter
	telltale bool
	known    bool
}

// roleOf remembers its answers, since a text in two languages asks about each of its words.
func (l *lexicon) roleOf(id uint32) role {
	if int(id) >= len(l.roles) || !l.roles[id].known {
		l.roles = append(l.roles, make([]role, len(l.entries)-len(l.roles))...)
		word, stop := l.text(id), l.entries[id].kind == Stop
		l.roles[id] = role{owners: stopWordOf(word), native: stop && len(word) > 1, telltale: !stop && l.rules.isTelltale(word, word), known: true}
	}
	return l.roles[id]
}

func (l *lexicon) dropIfStopWord(text []byte, s *span, among languageSet) {
	if l.roleOf(s.word).owners&among != 0 && l.entries[s.word].kind == Content && !inCapitals(s.in(text)) {
		s.word = l.twin(s.word, Noise)
	}
}
