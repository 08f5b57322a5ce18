package elastic

import (
	"fmt"
	"maps"
	"slices"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

// otherLanguages is the text field of documents that are not stemmed.
const otherLanguages = "other"

// stemmers gives the engine's Snowball stemmer for each language with a text
// field of its own. Changing it changes the format.
var stemmers = map[string]string{
	"ar": "Arabic", "da": "Danish", "de": "German", "en": "English", "es": "Spanish", "fi": "Finnish",
	"fr": "French", "ga": "Irish", "hu": "Hungarian", "it": "Italian", "nl": "Dutch", "no": "Norwegian",
	"pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sv": "Swedish", "ta": "Tamil", "tr": "Turkish",
}

// textFields lists the names under "text".
var textFields = append(slices.Sorted(maps.Keys(stemmers)), otherLanguages)

func textField(language string) string {
	if _, ok := stemmers[language]; ok {
		return language
	}
	return otherLanguages
}

// indexMeta is what an index says about itself, in its mapping's _meta.
type indexMeta struct {
	Format int    `json:"format"`
	Prefix string `json:"prefix"`
	search.Stamp
}

// definition is the body of the request that creates an index.
func (x *Index) definition(kind search.Kind, epoch int, stamp search.Stamp, adjusted adjustments) object {
	settings := object{
		"number_of_shards": x.options.Shards,
		// Stated so that no index template can weaken it: we commit offsets
		// on the strength of an acknowledgement.
		"translog.durability": "request",
		// An index that nobody searches is not refreshed, which speeds up a load.
		"search.idle.after": "5s",
	}
	switch {
	case x.options.Replicas >= 0:
		settings["number_of_replicas"] = x.options.Replicas
	case adjusted.zones > 0:
		// Which of the two is held to the rule depends on the release.
		settings["number_of_replicas"], settings["auto_expand_replicas"] = adjusted.zones-1, fmt.Sprint("0-", adjusted.zones-1)
	default:
		settings["auto_expand_replicas"] = "0-1"
	}
	properties := object{
		"id":            object{"type": "keyword"},
		"deleted":       object{"type": "boolean"},
		"title":         object{"type": "text"},
		"type":          object{"type": "keyword"},
		"language":      object{"type": "keyword"},
		"time":          object{"type": "date"},
		"revision":      storedOnly("keyword"),
		"metadata":      unparsed(),
		"metadata_json": storedOnly("keyword"),
		"fields":        object{"type": "keyword"},
		"facets":        object{"type": "keyword"},
		"field_names":   object{"type": "keyword"},
	}
	switch kind {
	case search.KindDocuments:
		settings["analysis"] = analysis(adjusted)
		settings["similarity"] = object{nameSimilarity: object{"type": "BM25", "b": find.NameLengthEffect}}
		maps.Copy(properties, documentProperties())
	case search.KindKeywords:
		maps.Copy(properties, keywordProperties())
	case search.KindVectors:
		settings["codec"] = "best_compression"
		maps.Copy(properties, vectorProperties())
	}
	return object{
		"settings": settings,
		"aliases":  object{x.writeAlias(kind, epoch): object{}},
		"mappings": object{
			"_meta":      object{"termflow": indexMeta{Format: search.Format, Prefix: x.prefix, Stamp: stamp}},
			"dynamic":    "strict",
			"properties": properties,
		},
	}
}

func storedOnly(fieldType string) object {
	return object{"type": fieldType, "index": false, "doc_values": false}
}

// unparsed takes any value, which the engine passes over. That is quicker than storedOnly for a long list.
func unparsed() object { return object{"type": "object", "enabled": false} }

func keywordProperties() object {
	list := object{"properties": object{
		"term":  object{"type": "keyword"},
		"word":  object{"type": "keyword"},
		"count": storedOnly("long"),
		"df":    storedOnly("long"),
		"score": storedOnly("double"),
	}}
	return object{
		"n":        object{"type": "long", "index": false},
		"norm":     object{"type": "double", "index": false},
		"keywords": list,
		"phrases":  list,
		"scores":   object{"type": "rank_features"},
	}
}
