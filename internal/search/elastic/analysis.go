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
		analyzers["termflow_"+language] = object{"char_filter": []string{"termflow_typography"}, "tokenizer": "standard", "filter": chain}
	}
	typography := object{"type": "mapping", "mappings": []string{"’=>'", "ﬀ=>ff", "ﬁ=>fi", "ﬂ=>fl", "ﬃ=>ffi", "ﬄ=>ffl"}}
	return object{"char_filter": object{"termflow_typography": typography}, "filter": filters, "analyzer": analyzers}
}
