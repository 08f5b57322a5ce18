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
		analyzers["termflow_"+language] = object{"char_filter": []string{"termflow_typography", "termflow_plus", "termflow_sharp", "termflow_dot"}, "tokenizer": "standard", "filter": chain}
	}
	return object{"char_filter": charFilters(), "filter": filters, "analyzer": analyzers}
}

// charFilters spell out the signs of C++, C# and .NET, which the tokenizer would drop, where
// nlp.Analyzer.SearchTokens keeps them. Each pattern starts with its sign, which is quick to look for.
func charFilters() object {
	const startsWord = `(?<![\p{IsLatin}\d_]|\p{IsLatin}\.)`
	replace := func(pattern, replacement string) object {
		return object{"type": "pattern_replace", "pattern": pattern, "replacement": replacement}
	}
	return object{
		"termflow_typography": object{"type": "mapping", "mappings": []string{"’=>'", "ﬀ=>ff", "ﬁ=>fi", "ﬂ=>fl", "ﬃ=>ffi", "ﬄ=>ffl"}},
		"termflow_plus":       replace(`\+\+(?<=`+startsWord+`[cgCG]..)`, "_plus_ "),
		"termflow_sharp":      replace(`#(?<=`+startsWord+`[cfjqCFJQ].)(?![a-zA-Z])`, "_sharp_ "),
		"termflow_dot":        replace(`\.(?=(?i:net)(?![\p{IsLatin}\d_]|\.\p{IsLatin}))(?<![\p{IsLatin}\d_.)\]].)`, " _dot_ "),
	}
}
