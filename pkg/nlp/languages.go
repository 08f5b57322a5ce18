package nlp

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/blevesearch/bleve/v2/analysis/lang/ar"
	"github.com/blevesearch/bleve/v2/analysis/lang/bg"
	"github.com/blevesearch/bleve/v2/analysis/lang/ca"
	"github.com/blevesearch/bleve/v2/analysis/lang/cs"
	"github.com/blevesearch/bleve/v2/analysis/lang/da"
	"github.com/blevesearch/bleve/v2/analysis/lang/de"
	"github.com/blevesearch/bleve/v2/analysis/lang/el"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/analysis/lang/es"
	"github.com/blevesearch/bleve/v2/analysis/lang/eu"
	"github.com/blevesearch/bleve/v2/analysis/lang/fa"
	"github.com/blevesearch/bleve/v2/analysis/lang/fi"
	"github.com/blevesearch/bleve/v2/analysis/lang/fr"
	"github.com/blevesearch/bleve/v2/analysis/lang/ga"
	"github.com/blevesearch/bleve/v2/analysis/lang/gl"
	"github.com/blevesearch/bleve/v2/analysis/lang/hi"
	"github.com/blevesearch/bleve/v2/analysis/lang/hr"
	"github.com/blevesearch/bleve/v2/analysis/lang/hu"
	"github.com/blevesearch/bleve/v2/analysis/lang/hy"
	"github.com/blevesearch/bleve/v2/analysis/lang/id"
	"github.com/blevesearch/bleve/v2/analysis/lang/it"
	"github.com/blevesearch/bleve/v2/analysis/lang/nl"
	"github.com/blevesearch/bleve/v2/analysis/lang/no"
	"github.com/blevesearch/bleve/v2/analysis/lang/pl"
	"github.com/blevesearch/bleve/v2/analysis/lang/pt"
	"github.com/blevesearch/bleve/v2/analysis/lang/ro"
	"github.com/blevesearch/bleve/v2/analysis/lang/ru"
	"github.com/blevesearch/bleve/v2/analysis/lang/sv"
	"github.com/blevesearch/bleve/v2/analysis/lang/tr"
	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
	"github.com/kljensen/snowball/english"
	"github.com/kljensen/snowball/french"
	"github.com/kljensen/snowball/hungarian"
	"github.com/kljensen/snowball/norwegian"
	"github.com/kljensen/snowball/russian"
	"github.com/kljensen/snowball/spanish"
	"github.com/kljensen/snowball/swedish"
)

// language holds the rules of one language. Any of them may be missing.
type language struct {
	latin     bool
	dotlessI  bool
	stopList  []byte                   // in Snowball's format
	moreStops string                   // what that list lacks
	asListed  func(word string) string // respells a word as that list would
	stopRule  func(word string) bool
	stem      func(word string) string
	clitics   func(word string) string

	parse     sync.Once
	stopWords map[string]bool
}

var languages = map[string]*language{
	"ar": {stopList: ar.ArabicStopWords, stem: snowball(arabic.Stem)},
	"bg": {stopList: bg.BulgarianStopWords},
	"ca": {latin: true, stopList: ca.CatalanStopWords, clitics: elision(ca.CatalanArticles)},
	"cs": {latin: true, stopList: cs.CzechStopWords},
	"da": {latin: true, stopList: da.DanishStopWords, stem: snowball(danish.Stem)},
	"de": {latin: true, stopList: de.GermanStopWords, moreStops: moreGerman, stem: snowball(german.Stem)},
	"el": {stopList: el.GreekStopWords, asListed: withoutAccents},
	"en": {latin: true, stopList: en.EnglishStopWords, moreStops: moreEnglish, stem: stemEnglish, clitics: withoutPossessive},
	"es": {latin: true, stopList: es.SpanishStopWords, moreStops: moreSpanish, stem: kljensen(spanish.Stem)},
	"eu": {latin: true, stopList: eu.BasqueStopWords},
	"fa": {stopList: fa.PersianStopWords, asListed: arabicForms.Replace},
	"fi": {latin: true, stopList: fi.FinnishStopWords, stem: snowball(finnish.Stem)},
	"fr": {latin: true, stopList: fr.FrenchStopWords, moreStops: moreFrench, stem: kljensen(french.Stem), clitics: elision(fr.FrenchArticles)},
	"ga": {latin: true, stopList: ga.IrishStopWords, stem: snowball(irish.Stem), clitics: elision(ga.IrishArticles)},
	"gl": {latin: true, stopList: gl.GalicianStopWords},
	"hi": {stopList: hi.HindiStopWords},
	"hr": {latin: true, stopList: hr.CroatianStopWords},
	"hu": {latin: true, stopList: hu.HungarianStopWords, stem: kljensen(hungarian.Stem)},
	"hy": {stopList: hy.ArmenianStopWords},
	"id": {latin: true, stopList: id.IndonesianStopWords},
	"it": {latin: true, stopList: it.ItalianStopWords, moreStops: moreItalian, stem: snowball(italian.Stem), clitics: elision(it.ItalianArticles)},
	"ja": {stopRule: isJapaneseGrammar},
	"ko": {},
	"nl": {latin: true, stopList: nl.DutchStopWords, stem: snowball(dutch.Stem)},
	"no": {latin: true, stopList: no.NorwegianStopWords, stem: kljensen(norwegian.Stem)},
	"pl": {latin: true, stopList: pl.PolishStopWords},
	"pt": {latin: true, stopList: pt.PortugueseStopWords, moreStops: morePortuguese, stem: snowball(portuguese.Stem)},
	"ro": {latin: true, stopList: ro.RomanianStopWords, asListed: romanianCedillas.Replace, stem: stemRomanian},
	"ru": {stopList: ru.RussianStopWords, moreStops: moreRussian, stem: stemRussian},
	"sv": {latin: true, stopList: sv.SwedishStopWords, stem: kljensen(swedish.Stem)},
	"ta": {stem: snowball(tamil.Stem)},
	"tr": {latin: true, dotlessI: true, stopList: tr.TurkishStopWords, stem: snowball(turkish.Stem), clitics: beforeApostrophe},
	"zh": {stopRule: isChineseGrammar},
}

// Languages returns the sorted ISO 639-1 codes that [Options.Language] accepts.
func Languages() []string {
	return slices.Sorted(maps.Keys(languages))
}

// forWord returns the language whose rules apply to word. ASCII words in a language of another
// script are mostly English, and should give the terms they give in English texts.
func (l *language) forWord(word string) *language {
	if !l.latin && isASCII(word) {
		return languages["en"]
	}
	return l
}

// stops returns the folded stop words, which are parsed at first use.
func (l *language) stops() map[string]bool {
	l.parse.Do(func() {
		l.stopWords = map[string]bool{}
		for _, word := range listedWords(string(l.stopList) + "\n" + l.moreStops) {
			l.stopWords[fold(strings.ToLower(word))] = true
		}
	})
	return l.stopWords
}

func (l *language) isStopWord(word string) bool {
	return l.stops()[word] || l.asListed != nil && l.stops()[l.asListed(word)] || l.stopRule != nil && l.stopRule(word)
}

func kljensen(stem func(word string, stemStopWords bool) string) func(string) string {
	return func(word string) string { return stem(word, true) }
}

func snowball(stem func(*snowballstem.Env) bool) func(string) string {
	return func(word string) string {
		env := snowballstem.NewEnv(word)
		stem(env)
		return env.Current()
	}
}

// stemEnglish spares the stemmer, which takes microseconds, the words that it cannot change, and
// their plurals.
func stemEnglish(word string) string {
	if singular := withoutPluralS(word); !hasEnglishEnding(singular) && !strings.Contains(word, "'") {
		return singular
	}
	return english.Stem(word, true)
}

// withoutPluralS drops an s that Porter2 is sure to drop: after a consonant, in a word with a vowel.
func withoutPluralS(word string) string {
	singular, plural := strings.CutSuffix(word, "s")
	if !plural || len(singular) < 3 || word == "news" || !isASCII(word) {
		return word
	}
	if strings.IndexByte("aeiouys", singular[len(singular)-1]) >= 0 || !strings.ContainsAny(singular, "aeiou") {
		return word
	}
	return singular
}

func hasEnglishEnding(word string) bool {
	return slices.ContainsFunc(englishEndings, func(ending string) bool {
		return word[len(word)-1] == ending[len(ending)-1] && strings.HasSuffix(word, ending)
	})
}

// englishEndings are how the suffixes of the Porter2 algorithm end.
var englishEndings = strings.Fields("s e y ed ing al er ator ion ism ful ic ant ent ll li ci ti ogi")

// stemRussian treats ё as е, which most texts write for it.
func stemRussian(word string) string {
	return russian.Stem(strings.ReplaceAll(word, "ё", "е"), true)
}

// The Romanian stemmer and stop words know only the older spelling with cedillas.
var romanianCedillas = strings.NewReplacer("ș", "ş", "ț", "ţ")

func stemRomanian(word string) string {
	return snowball(romanian.Stem)(romanianCedillas.Replace(word))
}

func withoutPossessive(word string) string {
	if word == "let's" {
		return word
	}
	return strings.TrimSuffix(word, "'s")
}

// beforeApostrophe drops the endings that Turkish sets off from a name.
func beforeApostrophe(word string) string {
	name, _, _ := strings.Cut(word, "'")
	return name
}

// elision drops an article that leans on the next word, as in l'avion.
func elision(articleList []byte) func(string) string {
	articles := sync.OnceValue(func() []string { return listedWords(string(articleList)) })
	return func(word string) string {
		if article, rest, _ := strings.Cut(word, "'"); slices.Contains(articles(), article) {
			return rest
		}
		return word
	}
}
