package nlp

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	// A longer text without stop words is a list or a table, whose words prove little.
	maxShortWords = 12

	// What a word's letters weigh, and what a stop word does.
	weak     = 1
	strong   = 4
	stopWord = 6
	// A language must lead English by this much, and by one more for every five words.
	minLead = 3
)

// guessShort returns the language of a title or a note, or "" if nothing in it speaks for one.
func guessShort(words []proseWord, allowed choice) string {
	if len(words) > maxShortWords {
		return ""
	}
	scores, vouched := weigh(words)
	english := scores[slices.Index(latinCodes[:], "en")]
	best, bestScore := "", english+minLead+len(words)/5-1
	for i, code := range latinCodes {
		if allowed.has(code) && vouched>>i&1 != 0 && scores[i] > bestScore {
			best, bestScore = code, scores[i]
		}
	}
	if best == "" && allowed.has("en") && english >= 2*weak && english == slices.Max(scores[:]) {
		return "en"
	}
	return best
}

// weigh scores each of latinCodes. vouched has those with evidence that neither chance nor a name in an
// English text would give: a stop word, a strong spelling, or an accent in a word in lower case.
func weigh(words []proseWord) (scores [len(latinCodes)]int, vouched languageSet) {
	german := latinSet("de")
	allNames := !slices.ContainsFunc(words, func(word proseWord) bool { return !word.capitalised })
	for i, word := range words {
		owners := tellingStopWord(words, i)
		if owners&latinSet("en") == 0 {
			vouched |= owners
		}
		strongly, weakly := spellingOf(word.text)
		if allNames { // Only German also gives its nouns a capital.
			strongly, weakly = strongly&german, weakly|strongly
		}
		vouched |= strongly
		if !word.capitalised && !isASCII(word.text) {
			vouched |= weakly
		}
		weakly |= latinIndex()[word.text]
		if i > 0 && word.capitalised && !word.shouted {
			weakly |= german & vouched
		}
		for j := range scores {
			scores[j] += max(stopWord*int(owners>>j&1), strong*int(strongly>>j&1), weak*int(weakly>>j&1))
		}
	}
	return scores, vouched
}

// tellingStopWord returns the languages that words[i] speaks for as a stop word. A word that English
// also has, as "die" or the "de" of Rio de Janeiro, speaks for no other.
func tellingStopWord(words []proseWord, i int) languageSet {
	word := words[i]
	owners := latinIndex()[word.text]
	lowerFollows := i+1 < len(words) && !words[i+1].capitalised
	switch {
	case owners&latinSet("en") != 0 || owners == 0:
		return owners
	case len(words) == 1 || word.shouted && len(word.text) <= maxAcronymLetters:
		return 0
	case particles()[word.text] && lowerFollows && !word.shouted:
		return owners
	case particles()[word.text] || languages["en"].hasLookalike(word.text):
		return 0
	case word.capitalised && i > 0, i == len(words)-1 && len(word.text) <= maxAcronymLetters && isASCII(word.text):
		return 0 // a name, or an abbreviation
	default:
		return owners
	}
}

// particles are the stop words that names bring into English, where a capital follows them.
var particles = sync.OnceValue(func() map[string]bool {
	return setOf("al da de dei del della di do dos du el en la las le les los san ter van von")
})

// spellings lists, for a language, the letters that hardly a word of English has: first those that
// hardly a name or a loanword has either, then the rest. ^ and $ stand for a word's start and end.
// English has its own, which count against the others.
var spellings = map[string][2]string{
	"en": {"", `^th ^wh ^sh ing$ ings$ ed$ ly$ ty$ ry$ cy$ gy$ ght ness$ ship ow ck$ oo ea ay ey ous$ ful$ less$ ic$ ics$ ors$ sh$ th$ tion ment ive$ ure$ al$ ance$ ence$ ts$`},
	"de": {
		`ungen$ ungs nung$ rung$ tung$ lung$ dung$ gung$ chung$ ssung$ isung$ zung$ bung$ kung$ fung$ mmung$ ehung$ keit heit$ heiten schaft
		lich$ liche isch$ ische zeich ierte iert$ ieren$ pflicht schlü ^zus ^ausg ^eing ^abge ^angeb fehl richt trag$ träg ült üge üf äte üb üss üh ück ünd ür$ äch äng änd äge ähl äuf öff`,
		`ä ö ü sch cht tz pf ehl ehm ehr ahl ahr ^zu ^zw ^ge ^ver ^ein ^aus ^auf ei en$ ig$ ige kt`,
	},
	"fr": {
		`eaux$ ées$ ités$ ité$ eurs$ ière ême ème ^déf ^dés ^réf ^rép ^rés$ ^pré ^éc ^éta ^éq ué ivé isé ifié`,
		`é è ê ç à û î ô œ eau eur$ oir aux$ eux ez$ ement$ ier$ aill eill euil ée$ ique aire ou ai tion re$ te$ ie$ ue$ ne$ ce$ er$ ch`,
	},
	"es": {`ción$ sión$ ciones$ siones$ dad$ dades$ miento ería ías$`, `ñ á í ó ú é ar$ os$ ncia ue o$ a$ as$ ll`},
	"pt": {`ção$ ções$ são$ ões$ dade$ dades$ ência ância ável ível ário ório`, `ã õ ç á í ó ú ê é nh lh ar$ os$ o$ a$ as$ ei ou em$ ss`},
	"it": {`zion ezza$ ità$ aggio$ aggi$ ibile$ abile$ izzat izzaz sione$ sioni$`, `à ò ù ì è zz cch gli ggi cci are$ ore$ o$ a$ i$ tt`},
	"nl": {`lijk heid$ heden$ ijd ijz ijv ^uit ^onge atie$ aties$ ctie$ eerd ieuw`, `ij aa uu oe sch cht ^ge ^ver en$ ingen$`},
	"sv": {`ningar ningen$ ägg ält änd ång örs ^för`, `å ä ö ck ning$ ade$ era$ ig$ igt$ sk$ kt`},
	"da": {`øj æng ætt ælg ^ugy ighed heder$`, `æ ø å else sk$ ig$ igt$ eret$ kt`},
	"no": {`sjon ^ugy øy`, `æ ø å else sk$ ig$ ert$ kk kt`},
	"fi": {`ää yö äy inen$ ssä$ llä$ stä$ ttä ukse tiedo`, `ä ö aa ii uu yy kk ssa$ lla$ sta$ tta$ ja$ us$ tu$`},
	"pl": {`ść ów$ ych$ ego$ wanie$ zenie$ ienie$ ować cja$ cji$ prz ż ź`, `ł ą ę ś ć ń cz sz rz dz wy ny$ owa owy`},
	"cs": {`ě ř ů ní$ ný$ ých$`, `á í é ý č š ž`},
	"hu": {`ő ű ás$ és$ ása ése ség ság`, `á é í ó ö ü sz gy zs cs`},
	"ro": {`ție ții ţie ţii ă$ ului$ ilor$`, `ă ș ț ş ţ î â are$ ul$`},
	"tr": {`ları leri$ ıyor iyor$ ması mesi$ lış ığ ış ını`, `ı ğ ş ç ö ü lar$ ler$`},
}

// maxSpellingRunes is the length of the longest of spellings.
const maxSpellingRunes = 7

var spellingIndex = sync.OnceValue(func() map[string][2]languageSet {
	index := map[string][2]languageSet{}
	for code, lists := range spellings {
		for strength, list := range lists {
			for letters := range strings.FieldsSeq(list) {
				sets := index[letters]
				sets[strength] |= latinSet(code)
				index[letters] = sets
			}
		}
	}
	return index
})

// spellingOf returns the languages that a word's letters point to.
func spellingOf(word string) (strongly, weakly languageSet) {
	marked := "^" + word + "$"
	for start := range marked {
		for end, n := start, 0; end < len(marked) && n < maxSpellingRunes; n++ {
			_, size := utf8.DecodeRuneInString(marked[end:])
			end += size
			sets := spellingIndex()[marked[start:end]]
			strongly, weakly = strongly|sets[0], weakly|sets[1]
		}
	}
	if utf8.RuneCountInString(word) < minTellingLetters && isASCII(word) {
		return 0, weakly | strongly
	}
	return strongly, weakly
}

// minTellingLetters keeps lung, strung and Zion from passing for more than they are.
const minTellingLetters = 7

// proseWord is a word that stands as words do in sentences.
type proseWord struct {
	text        string // folded
	capitalised bool
	shouted     bool // its whole text is in capitals
}

// proseWords returns the words of two or more letters that stand between spaces and punctuation, and
// are not in capitals unless all are.
func proseWords(sample string) []proseWord {
	shouted := !strings.ContainsFunc(sample, func(r rune) bool { return 'a' <= r && r <= 'z' })
	if shouted {
		sample = strings.ToLower(sample)
	}
	words := make([]proseWord, 0, strings.Count(sample, " ")+1)
	for field := range strings.FieldsSeq(sample) {
		word := strings.TrimRight(strings.TrimLeft(field, `"'(¿¡«“„`), `"'),.;:!?»”“`)
		if _, rest, elided := strings.Cut(word, "'"); elided && len(word)-len(rest) <= 3 && len(rest) > 2 {
			word = rest
		}
		first, size := utf8.DecodeRuneInString(word)
		if rest := word[size:]; rest != "" && !strings.ContainsFunc(rest, func(r rune) bool { return !unicode.IsLower(r) }) {
			word = fold(strings.ToLower(word))
			if classes[word[0]]&(letter|nonASCII) != 0 {
				words = append(words, proseWord{word, shouted || unicode.IsUpper(first), shouted})
			}
		}
	}
	return words
}

func joinWords(words []proseWord) string {
	var joined strings.Builder
	for _, word := range words {
		joined.WriteString(word.text + " ")
	}
	return strings.TrimSpace(joined.String())
}
