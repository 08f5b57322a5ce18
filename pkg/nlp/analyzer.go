// Package nlp turns text into counted terms and key phrases, and scores them by TF-IDF.
//
// An [Analyzer] splits a text into words, normalises them, removes stop words and stems the rest.
// [DetectLanguage] picks the rules to use, and a [Scorer] ranks the result against a corpus.
package nlp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/termflow/termflow/pkg/nlp/phrasemodel"
)

// Version changes whenever some text would give other terms, words or phrases than before.
// Vectors made by different versions must not be counted together.
const Version = 2

// MaxTermBytes is the length of the longest term or phrase. Longer ones are dropped.
const MaxTermBytes = 255

const (
	languageAuto = "auto"
	languageNone = "none"
)

// Options configure an [Analyzer]. The zero value is the standard analyzer with language detection.
type Options struct {
	// Analyzer is "standard" (Unicode words, normalised, without stop words, stemmed) or "plain"
	// (split at ASCII white space, lower-cased, trimmed to a-z and 0-9 at both ends).
	Analyzer string
	// Language is "auto", "none" (no built-in stop words, no stemming) or one of [Languages]. Several,
	// as in "de,en", limit detection to those, and the first is for texts that do not tell.
	Language string
	// StopWords are removed in every language, as is every word with the same stem.
	StopWords []string
	// Phrases also finds a text's likeliest key phrases, of one to four words, and weighs them.
	Phrases bool
	// KeepNumbers makes terms of bare numbers such as 404, 3.14 and 0x1f.
	KeepNumbers bool
	// PhraseModel weighs the phrases. If it is nil, [phrasemodel.Default] does.
	PhraseModel *phrasemodel.Model
}

// Validate reports the first option that has no meaning.
func (o Options) Validate() error {
	if err := checkChoice("analyzer", o.Analyzer, "standard", "plain"); err != nil {
		return err
	}
	codes := SplitLanguages(o.Language)
	if len(codes) == 0 {
		return checkChoice("language", strings.TrimSpace(o.Language), append([]string{languageAuto, languageNone}, Languages()...)...)
	}
	for _, code := range codes {
		if code == languageAuto || code == languageNone {
			return fmt.Errorf("language %q cannot be part of the list %q: give it alone, or list only codes, as in de,en", code, o.Language)
		}
		if err := checkChoice("language", code, append([]string{languageAuto, languageNone}, Languages()...)...); err != nil {
			return err
		}
	}
	return nil
}

// SplitLanguages returns the distinct codes that a value of [Options.Language] names, in order and
// ready for [Detect]. "auto" and "none" name no code.
func SplitLanguages(list string) []string {
	var codes []string
	for code := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		if !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	if list = strings.TrimSpace(list); list == languageAuto || list == languageNone {
		return nil
	}
	return codes
}

// checkChoice accepts one of choices, or the empty string that stands for the first of them.
func checkChoice(name, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("unknown %s %q: use one of %s", name, value, strings.Join(choices, ", "))
}

// Term is one term or phrase of a text. Both strings are valid UTF-8 and never empty.
type Term struct {
	// Term is the stem. A phrase has the stems of its words, separated by single spaces.
	Term string
	// Word is the commonest lower-cased spelling. Of equally common ones it is the first in byte order.
	// A phrase is as the text writes it, in running text if it occurs there.
	Word  string
	Count int
	// Weight is how likely a phrase is to be a key phrase, judged by its text alone. It is above 0
	// and at most 1. A term has none.
	Weight float64 `json:",omitempty"`
}

// Vector holds the distinct terms and phrases of one text, each in order of first appearance.
type Vector struct {
	// Language is the code whose rules were asked for or detected, or "none".
	Language string
	Terms    []Term
	Phrases  []Term
}

// Analyzer turns texts into terms. It remembers the words it has met, within a bound, so keep one
// per goroutine and reuse it. It is not safe for concurrent use.
type Analyzer struct {
	options  Options
	allowed  choice
	lexicons map[string]*lexicon
	scanner  scanner
	terms    termCounter
	phrases  phraseFinder
}

// New returns an analyzer, or the error of [Options.Validate].
func New(options Options) (*Analyzer, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	options.StopWords = slices.Clone(options.StopWords)
	options.Language = strings.TrimSpace(options.Language)
	if options.Phrases && options.PhraseModel == nil {
		options.PhraseModel = phrasemodel.Default()
	}
	return &Analyzer{
		options:  options,
		allowed:  SplitLanguages(options.Language),
		lexicons: map[string]*lexicon{},
		scanner:  scanner{plain: options.Analyzer == "plain"},
	}, nil
}

// Analyze counts the terms of text, which it neither changes, copies nor keeps. language is the
// text's language if known, or "" to detect it; it counts only if [Options.Language] allows it.
//
// The vector's slices are reused by the next call. The strings in them stay valid for good, but
// share memory with the analyzer's cache: clone those that are kept for long.
func (a *Analyzer) Analyze(text []byte, language string) Vector {
	text = slices.Clip(text) // Lookups read whole machine words, and must stay within the text.
	vector := Vector{Language: a.language(text, language)}
	lex := a.lexicon(vector.Language)
	if a.options.Phrases {
		a.phrases.begin(phraseLanguage(text, vector.Language))
	}
	a.scanner.scan(text, func(spans []span) bool {
		lex.resolve(text, spans)
		a.terms.add(lex, spans)
		if a.options.Phrases {
			a.phrases.add(lex, text, spans)
		}
		return true
	})
	vector.Terms = a.terms.finish(lex)
	if a.options.Phrases {
		vector.Phrases = a.phrases.finish(lex, text, a.options.PhraseModel)
	}
	a.boundCache()
	return vector
}

func (a *Analyzer) language(text []byte, known string) string {
	switch {
	case a.options.Language == languageNone:
		return languageNone
	case len(a.allowed) == 1:
		return a.allowed[0]
	case known != "" && a.allowed.has(known):
		return known
	default:
		code, _ := Detect(text, a.allowed...)
		return code
	}
}

// phraseLanguage detects a language even if the terms have none, or "of the" would be a phrase.
func phraseLanguage(text []byte, language string) string {
	if language == languageNone {
		return DetectLanguage(text)
	}
	return language
}

// lexicon returns the lexicon of a language, ready for a new text.
func (a *Analyzer) lexicon(code string) *lexicon {
	switch {
	case a.scanner.plain:
		code = languageNone
	case languages[code] == nil && code != languageNone:
		code = ""
	}
	lex := a.lexicons[code]
	if lex == nil {
		lex = &lexicon{table: newTable(), rules: newRules(a.options, code), twins: map[uint32]uint32{}}
		a.lexicons[code] = lex
	}
	lex.met = 0
	return lex
}

// maxCachedStrings bounds what all of an analyzer's lexicons keep between texts, at about 25 MB.
// It is just short of a size at which a table doubles.
const maxCachedStrings = 500_000

// boundCache forgets the largest lexicon when the cache has outgrown its bound. Common words are
// learnt again within a few texts, which costs less than tracking their use would.
func (a *Analyzer) boundCache() {
	total, most, largest := 0, 0, ""
	for code, lex := range a.lexicons {
		size := lex.size()
		total += size
		if size > most {
			most, largest = size, code
		}
	}
	if total > maxCachedStrings {
		delete(a.lexicons, largest)
		a.terms, a.phrases = termCounter{}, phraseFinder{}
	}
}
