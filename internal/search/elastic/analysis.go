package elastic

import (
	"slices"

	"github.com/termflow/termflow/internal/search/fulltext"
)

// elisions lists the articles that attach to a word, as in l'eau.
var elisions = map[string][]string{
	"fr": {"c", "d", "j", "jusqu", "l", "lorsqu", "m", "n", "puisqu", "qu", "quoiqu", "s", "t"},
	"ga": {"b", "d", "m"},
	"it": {"agl", "all", "c", "d", "dagl", "dall", "degl", "dell", "gl", "l", "m", "negl", "nell", "s", "sugl", "sull", "t", "un", "v"},
}

// spellingAnalyzer leaves words as fulltext.Spelling does.
const spellingAnalyzer = "termflow_spelling"

// analysis does on the engine what fulltext.Analyzers.Analyze does in the embedded index. It
// keeps stop words, so that a quoted phrase means what it says.
func analysis(adjusted adjustments) object {
	filters := object{
		"termflow_lowercase_tr": object{"type": "lowercase", "language": "turkish"},
		"termflow_prefixes_ar":  object{"type": "pattern_capture", "patterns": fulltext.ArabicPrefixes, "preserve_original": true},
		"termflow_unaccented":   object{"type": "asciifolding", "preserve_original": true},
		"termflow_characters":   object{"type": "cjk_bigram", "output_unigrams": true},
	}
	analyzers := object{spellingAnalyzer: analyzer([]string{"termflow_typography", "termflow_parts"}, "lowercase", "asciifolding")}
	for _, language := range textFields {
		before, after := []string{"cjk_width", "lowercase"}, []string{"asciifolding", "remove_duplicates"}
		if articles, ok := elisions[language]; ok {
			filters["termflow_elision_"+language] = object{"type": "elision", "articles": articles}
			before = append(before, "termflow_elision_"+language)
		}
		switch language {
		case "tr":
			before = []string{"apostrophe", "termflow_lowercase_tr"}
		case "de":
			before = append(before, "german_normalization")
		case "ar":
			before = append(before, "termflow_prefixes_ar")
		}
		if language != otherLanguages && (language != "ta" || !adjusted.noTamil) {
			filters["termflow_"+language] = object{"type": "snowball", "language": stemmers[language]}
			after = slices.Concat([]string{"termflow_unaccented", "termflow_" + language}, after)
		}
		analyzers["termflow_"+language] = analyzer(charFilterOrder, slices.Concat(before, []string{"termflow_characters"}, after)...)
		// Outside a phrase, a client's query would be content with either a pair or one of its characters.
		analyzers["termflow_query_"+language] = analyzer(charFilterOrder, slices.Concat(before, []string{"cjk_bigram"}, after)...)
	}
	return object{"char_filter": charFilters(), "filter": filters, "analyzer": analyzers}
}

func analyzer(charFilters []string, filters ...string) object {
	return object{"char_filter": charFilters, "tokenizer": "standard", "filter": filters}
}

var charFilterOrder = []string{"termflow_typography", "termflow_sign", "termflow_parts"}

// typography maps ligatures and apostrophes, and drops the accents that asciifolding
// does not know: those of Greek, Russian and Arabic, and any that are characters of their own.
func typography() []string {
	mappings := []string{"’=>'", "ﬀ=>ff", "ﬁ=>fi", "ﬂ=>fl", "ﬃ=>ffi", "ﬄ=>ffl", "ς=>σ", "\u0438\u0306=>й"}
	for _, letter := range "άέήίόύώϊϋΐΰΆΈΉΊΌΎΏΪΫёЁآأإؤئ" {
		mappings = append(mappings, string(letter)+"=>"+fulltext.Unaccented(string(letter)))
	}
	for _, marks := range [][2]rune{{0x300, 0x30c}, {0x323, 0x328}, {0x640, 0x640}, {0x64b, 0x655}} {
		for mark := marks[0]; mark <= marks[1]; mark++ {
			mappings = append(mappings, string(mark)+"=>")
		}
	}
	return mappings
}

// charFilters keep the signs of C++, C# and .NET where nlp.Analyzer.SearchTokens does. The tokenizer
// drops signs, so each becomes one phonetic letter, which has no plain form to be folded to: a longer replacement would shift the highlights.
// Each filter is a pass over all text, so the signs share one, whose pattern starts with them.
func charFilters() object {
	const (
		wordChar   = `[\p{IsLatin}\d_]`
		startsWord = `(?<!` + wordChar + `|\p{IsLatin}\.)`
		endsWord   = `(?!` + wordChar + `|\.\p{IsLatin})`

		// Each of these is tried just after a sign.
		firstPlus  = `(?=\+)(?<=` + startsWord + `[cgCG]\+)`
		secondPlus = `(?<=` + startsWord + `[cgCG]\+\+)`
		sharp      = `(?<=` + startsWord + `[cfjqCFJQ]#)(?![a-zA-Z])`
		dot        = `(?=[nN][eE][tT]` + endsWord + `)(?<=\.)(?<!` + wordChar + `.|[.)\]].)`

		afterSign    = `(?<=ǂ)[^ǂ\s._:]`
		versionDigit = `\d(?<![\p{L}\d]..)`
	)
	replace := func(pattern, replacement string) object {
		return object{"type": "pattern_replace", "pattern": pattern, "replacement": replacement}
	}
	return object{
		"termflow_typography": object{"type": "mapping", "mappings": typography()},
		"termflow_sign":       replace(`[+#.](?:`+dot+`|`+firstPlus+`|`+secondPlus+`|`+sharp+`)`, "ǂ"),
		// A space parts os.path, parse_invoice, C++17 and v2. The last two keep the characters on both sides of it.
		"termflow_parts": replace(`[._:vVǂ](?:(?<=[._:])|(`+afterSign+`|`+versionDigit+`)(?<=(.).))`, "$2 $1"),
	}
}
