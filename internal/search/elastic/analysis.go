package elastic

// elisions lists the articles that attach to a word, as in l'eau.
var elisions = map[string][]string{
	"fr": {"c", "d", "j", "jusqu", "l", "lorsqu", "m", "n", "puisqu", "qu", "quoiqu", "s", "t"},
	"ga": {"b", "d", "m"},
	"it": {"agl", "all", "c", "d", "dagl", "dall", "degl", "dell", "gl", "l", "m", "negl", "nell", "s", "sugl", "sull", "t", "un", "v"},
}

// analysis keeps stop words, so that a quoted phrase means what it says.
func analysis(adjusted adjustments) object {
	filters, analyzers := object{}, object{}
	for _, language := range textFields {
		chain := []string{"lowercase"}
		if articles, ok := elisions[language]; ok {
			filters["termflow_elision_"+language] = object{"type": "elision", "articles": articles}
			chain = append(chain, "termflow_elision_"+language)
		}
		if language == "tr" {
			filters["termflow_lowercase_tr"] = object{"type": "lowercase", "language": "turkish"}
			chain = []string{"apostrophe", "termflow_lowercase_tr"}
		}
		if language == otherLanguages || language == "ta" && adjusted.noTamil {
			chain = []string{"cjk_width", "lowercase", "cjk_bigram"}
		} else {
			filters["termflow_"+language] = object{"type": "snowball", "language": stemmers[language]}
			chain = append(chain, "cjk_bigram", "termflow_"+language)
		}
		analyzers["termflow_"+language] = object{"char_filter": charFilterOrder, "tokenizer": "standard", "filter": chain}
	}
	return object{"char_filter": charFilters(), "filter": filters, "analyzer": analyzers}
}

var charFilterOrder = []string{"termflow_typography", "termflow_sign", "termflow_after_sign"}

// charFilters keep the signs of C++, C# and .NET where nlp.Analyzer.SearchTokens does. The tokenizer
// drops signs, so each becomes one phonetic letter: a longer replacement would shift the highlights.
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
	)
	replace := func(pattern, replacement string) object {
		return object{"type": "pattern_replace", "pattern": pattern, "replacement": replacement}
	}
	return object{
		"termflow_typography": object{"type": "mapping", "mappings": []string{"’=>'", "ﬀ=>ff", "ﬁ=>fi", "ﬂ=>fl", "ﬃ=>ffi", "ﬄ=>ffl"}},
		"termflow_sign":       replace(`[+#.](?:`+dot+`|`+firstPlus+`|`+secondPlus+`|`+sharp+`)`, "ᵻ"),
		"termflow_after_sign": replace(`ᵻ([^ᵻ\s])`, "ᵻ $1"),
	}
}
