package nlp

import (
	"slices"
	"strings"
	"unicode"

	"github.com/abadojack/whatlanggo"
)

// scripts gives the commonest language of each script but Latin. weight is about how many Latin
// letters one character is worth.
var scripts = [...]struct {
	letters *unicode.RangeTable
	code    string
	weight  int
}{
	{unicode.Han, "zh", 3},
	{unicode.Hiragana, "ja", 2},
	{unicode.Katakana, "ja", 2},
	{unicode.Hangul, "ko", 3},
	{unicode.Cyrillic, "ru", 1},
	{unicode.Arabic, "ar", 1},
	{unicode.Devanagari, "hi", 2},
	{unicode.Greek, "el", 1},
	{unicode.Hebrew, "he", 1},
	{unicode.Thai, "th", 1},
	{unicode.Armenian, "hy", 1},
	{unicode.Georgian, "ka", 1},
	{unicode.Bengali, "bn", 2},
	{unicode.Tamil, "ta", 2},
	{unicode.Telugu, "te", 2},
	{unicode.Kannada, "kn", 2},
	{unicode.Malayalam, "ml", 2},
	{unicode.Gujarati, "gu", 2},
	{unicode.Gurmukhi, "pa", 2},
	{unicode.Oriya, "or", 2},
	{unicode.Sinhala, "si", 2},
	{unicode.Khmer, "km", 1},
	{unicode.Lao, "lo", 1},
	{unicode.Myanmar, "my", 1},
	{unicode.Ethiopic, "am", 2},
}

// Where Greek begins, after the Latin letters and their accents: as a code point, and in UTF-8.
const (
	firstNonLatin     = 0x370
	firstNonLatinByte = 0xce
)

// The languages that share a script.
var (
	cyrillic       = []string{"ru", "uk", "bg", "sr", "mk", "be"}
	devanagari     = []string{"hi", "mr", "ne"}
	scriptFamilies = [][]string{cyrillic, devanagari, {"ar", "fa", "ur"}, {"zh", "ja", "ko"}}
)

// The places in scripts of those that Japanese mixes.
const (
	han = iota
	hiragana
	katakana
)

// detectByScript returns the language of a sample that is at least a fifth in another script than
// Latin, or "". The share is low because manuals in any language are full of Latin commands.
func detectByScript(sample string) string {
	var weights [len(scripts)]int
	latin := 0
	for _, r := range sample {
		switch {
		case 0x4e00 <= r && r <= 0x9fff: // spares the commonest ideographs two searches of a table
			weights[han] += scripts[han].weight
		case !unicode.IsLetter(r):
		case r < firstNonLatin:
			latin++
		default:
			for i := range scripts {
				if unicode.Is(scripts[i].letters, r) {
					weights[i] += scripts[i].weight
					break
				}
			}
		}
	}
	if kana := weights[hiragana] + weights[katakana]; kana*20 > weights[han] {
		weights[hiragana] = kana + weights[han]
	}
	best := slices.Index(weights[:], slices.Max(weights[:]))
	if weights[best] == 0 || weights[best]*4 < latin {
		return ""
	}
	switch code := scripts[best].code; code {
	case "ru":
		return detectCyrillic(sample)
	case "ar":
		return detectArabic(sample)
	case "hi":
		return byTrigrams(onlyScript(sample, unicode.Devanagari), candidates(devanagari), whatlanggo.ReliableConfidenceThreshold, code)
	default:
		return code
	}
}

func detectCyrillic(sample string) string {
	sample = strings.ToLower(sample)
	// Russian is told by its own letters, which is quicker and surer than trigrams.
	if countAny(sample, "ыэё") > 2*countAny(sample, "іїєўјљњђћѓќ") {
		return "ru"
	}
	return byTrigrams(onlyScript(sample, unicode.Cyrillic), candidates(cyrillic), minRivalConfidence, "ru")
}

func detectArabic(sample string) string {
	arabic, persian, urdu := countAny(sample, "ةيكى"), countAny(sample, "پچژگکی"), countAny(sample, "ےںٹڈڑہھ")
	switch {
	case urdu*3 > persian && urdu > arabic:
		return "ur"
	case persian > arabic:
		return "fa"
	default:
		return "ar"
	}
}

func countAny(s, letters string) (count int) {
	for _, r := range letters {
		count += strings.Count(s, string(r))
	}
	return count
}

func onlyScript(sample string, script *unicode.RangeTable) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(script, r) {
			return r
		}
		return ' '
	}, sample)
}

func candidates(codes []string) map[whatlanggo.Lang]bool {
	set := map[whatlanggo.Lang]bool{}
	for _, code := range codes {
		set[trigramModels()[code]] = true
	}
	return set
}
