package nlp

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/abadojack/whatlanggo"
	"golang.org/x/text/unicode/norm"
)

const (
	// A long text is sampled in windows spread over it, so that boilerplate at one end cannot decide.
	sampleWindows = 6
	windowBytes   = 320

	// A language needs this many different stop words in the sample.
	minStopWords = 2
)

// DetectLanguage returns the ISO 639-1 code of the language that text is written in, judged from at
// most 2 KB of it. The code may be one that [Languages] lacks. A text in Latin script that says
// nothing of its language, as code or a name, counts as English; in another script, as its commonest language.
func DetectLanguage(text []byte) string {
	code, _ := Detect(text)
	return code
}

// Detect is [DetectLanguage] for a caller that knows more than the text. Given codes, it chooses
// only among them, and falls back on the first instead of English. sure is false when the text says
// too little to tell: code is then a guess, which the language of neighbouring texts should overrule.
func Detect(text []byte, among ...string) (code string, sure bool) {
	allowed := choice(among)
	var buffer [sampleWindows * (windowBytes + 1)]byte
	sample := appendSample(buffer[:0], text)
	if skipASCII(sample, 0) < len(sample) {
		normal := strings.Map(plainRune, norm.NFKC.String(string(sample)))
		if code := detectByScript(normal); code != "" {
			return allowed.nearest(code)
		}
		sample = append(sample[:0], normal...)
	}
	if allowed.has("en") && isPlainlyEnglish(sample) {
		return "en", true
	}
	return detectLatin(string(sample), allowed)
}

// choice lists the languages that a text may be in. An empty one allows all.
type choice []string

func (c choice) has(code string) bool { return len(c) == 0 || slices.Contains(c, code) }

func (c choice) fallback() string {
	if len(c) == 0 {
		return "en"
	}
	return c[0]
}

// nearest returns code, a language of another script than Latin, or else the first that shares its script.
func (c choice) nearest(code string) (nearest string, sure bool) {
	if c.has(code) {
		return code, true
	}
	for _, family := range scriptFamilies {
		for _, other := range c {
			if slices.Contains(family, code) && slices.Contains(family, other) {
				return other, true
			}
		}
	}
	return c.fallback(), false
}

func appendSample(sample, text []byte) []byte {
	if len(text) <= sampleWindows*windowBytes {
		return append(sample, text...)
	}
	stride := len(text) / sampleWindows
	for i := range sampleWindows {
		window := text[i*stride+(stride-windowBytes)/2:][:windowBytes]
		// The cut halves of words could pass for stop words.
		if first, last := bytes.IndexByte(window, ' '), bytes.LastIndexByte(window, ' '); last-first > windowBytes/2 {
			window = window[first:last]
		}
		sample = append(append(sample, window...), '\n')
	}
	return sample
}

// isPlainlyEnglish is the cheap test that most English passes: one word in eight is among the
// commonest of those that only English has.
func isPlainlyEnglish(sample []byte) bool {
	words, hits := 0, 0
	var packed uint64
	for i := 0; i <= len(sample); i++ {
		if i < len(sample) && classes[sample[i]]&wordByte != 0 {
			packed = packed<<8 | uint64(sample[i]|0x20)
			continue
		}
		if packed > 0xff {
			words++
			if englishMarkers[markerSlot(packed)] == packed {
				hits++
			}
		}
		packed = 0
	}
	return hits >= minStopWords && hits*8 >= words
}

func markerSlot(packed uint64) uint64 { return packed * 0x9e3779b97f4a7c15 >> 54 }

// englishMarkers is an array, not a map, because each word of each text's sample is looked up in it.
var englishMarkers = func() (table [1 << 10]uint64) {
	for word := range strings.FieldsSeq(`the and of that this with from which are be it or not you have has
		been were they their there would should can when what its his she than these into our your`) {
		var packed uint64
		for i := range len(word) {
			packed = packed<<8 | uint64(word[i])
		}
		table[markerSlot(packed)] = packed
	}
	return table
}()

// latinCodes lists the languages of Latin script, the more widely written first.
var latinCodes = [...]string{
	"en", "es", "fr", "de", "pt", "it", "nl", "pl", "tr", "id", "sv", "cs", "ro", "hu", "da", "no", "fi", "ca", "hr", "gl", "eu", "ga",
}

// languageSet has a bit for each of latinCodes.
type languageSet uint32

func latinSet(code string) languageSet { return 1 << slices.Index(latinCodes[:], code) }

// latinIndex maps each stop word to the languages that have it.
var latinIndex = sync.OnceValue(func() map[string]languageSet {
	index := map[string]languageSet{}
	for i, code := range latinCodes {
		for word := range languages[code].stops() {
			index[word] |= 1 << i
		}
	}
	return index
})

// detectLatin lets the sample's stop words vote. Code and tables have few, and so stay English,
// where a model of letter trigrams would find some language in them.
func detectLatin(sample string, allowed choice) (code string, sure bool) {
	words := proseWords(sample)
	hits, proven := vote(words, allowed)
	best := slices.Index(hits[:], slices.Max(hits[:]))
	if proven>>best&1 == 0 || hits[best]*8 < len(words) {
		if code := detectUnlisted(words); code != "" && allowed.has(code) {
			return code, true
		}
		if strings.ContainsAny(sample, "{}=") { // Code is no title.
			return allowed.fallback(), false
		}
		return cmp.Or(guessShort(words, allowed), allowed.fallback()), false
	}
	rivals := map[whatlanggo.Lang]bool{}
	for i, code := range latinCodes {
		if lang, ok := trigramModels()[code]; ok && hits[i]*5 >= hits[best]*4 {
			rivals[lang] = true
		}
	}
	code = latinCodes[best]
	if code == "en" || len(rivals) < 2 || !rivals[trigramModels()[code]] {
		return code, true
	}
	return byTrigrams(joinWords(words), rivals, minRivalConfidence, code), true
}

// vote counts each allowed language's stop words. proven has the languages with enough different
// ones, of which one at least is no English word: "Man Bites Dog" is not Danish.
func vote(words []proseWord, allowed choice) (hits [len(latinCodes)]int, proven languageSet) {
	var distinct [len(latinCodes)]int
	var telling languageSet
	seen := map[string]int{}
	for _, word := range words {
		owners := latinIndex()[word.text]
		// One word repeated down a table is no evidence.
		if owners == 0 || seen[word.text] >= max(2, len(words)/20) {
			continue
		}
		seen[word.text]++
		if !allowed.has("en") || !languages["en"].hasLookalike(word.text) {
			telling |= owners
		}
		for i, code := range latinCodes {
			if owners>>i&1 == 0 || !allowed.has(code) {
				continue
			}
			hits[i]++
			if seen[word.text] == 1 {
				distinct[i]++
			}
			if distinct[i] >= minStopWords {
				proven |= 1 << i
			}
		}
	}
	return hits, proven & telling
}

// detectUnlisted asks the trigram model about words that no stop-word list explains, if enough of
// them have accents to rule out English. It returns "" if it cannot tell.
func detectUnlisted(words []proseWord) string {
	accented := 0
	for _, word := range words {
		if !isASCII(word.text) {
			accented++
		}
	}
	if accented < 3 || accented*6 < len(words) {
		return ""
	}
	return byTrigrams(joinWords(words), nil, whatlanggo.ReliableConfidenceThreshold, "")
}

// minRivalConfidence is enough to choose between a few languages that are each plausible.
const minRivalConfidence = 0.25

// byTrigrams returns the trigram model's choice among candidates (nil for all), or fallback if it is
// unsure. That covers ties, which the model would break at random.
func byTrigrams(sample string, candidates map[whatlanggo.Lang]bool, minConfidence float64, fallback string) string {
	info := whatlanggo.DetectWithOptions(sample, whatlanggo.Options{Whitelist: candidates})
	if code := isoCode(info.Lang); code != "" && info.Confidence >= minConfidence {
		return code
	}
	return fallback
}

func isoCode(lang whatlanggo.Lang) string {
	switch lang {
	case whatlanggo.Nob, whatlanggo.Nno:
		return "no"
	case whatlanggo.Pes:
		return "fa"
	default:
		return lang.Iso6391()
	}
}

var trigramModels = sync.OnceValue(func() map[string]whatlanggo.Lang {
	models := map[string]whatlanggo.Lang{}
	for lang := range whatlanggo.Langs {
		if code := isoCode(lang); code != "" && lang != whatlanggo.Nno {
			models[code] = lang
		}
	}
	return models
})
