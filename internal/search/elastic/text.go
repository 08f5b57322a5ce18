package elastic

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/termflow/termflow/internal/search"
)

// The three parts of a document that are searched. Each has a field for each language.
const (
	partText  = "text"
	partTitle = "title_words"
	partPath  = "path_words"

	// fieldSpellings has the words of all three unstemmed, whatever their language.
	fieldSpellings = "spellings"
)

const nameSimilarity = "termflow_name"

// untitled stands in for a missing title. How rare a word is goes by the number of documents
// that have the field, so if few had a title, a word in one would count for less than in a text.
const untitled = "ǂ"

func documentProperties() object {
	properties := object{
		"title":        object{"type": "text", "analyzer": "termflow_" + otherLanguages, "search_analyzer": "termflow_query_" + otherLanguages},
		"size":         object{"type": "long"},
		"pages":        storedOnly("long"),
		fieldBlocks:    blockMapping(),
		fieldSpellings: object{"type": "text", "analyzer": spellingAnalyzer, "position_increment_gap": 0},
	}
	for _, part := range []string{partText, partTitle, partPath} {
		fields := object{}
		for _, language := range textFields {
			field := object{
				"type": "text", "analyzer": "termflow_" + language, "copy_to": fieldSpellings,
				"search_analyzer": "termflow_query_" + language, "search_quote_analyzer": "termflow_" + language,
			}
			if part == partText {
				// Without offsets, a client's highlighting fails on a text of over a million characters.
				// Without a gap, a phrase can run from one passage into the next.
				field["index_options"], field["position_increment_gap"] = "offsets", 0
			} else {
				field["similarity"] = nameSimilarity
			}
			fields[language] = field
		}
		properties[part] = object{"properties": fields}
	}
	return properties
}

func addText(entry object, d *search.Document) {
	// Lucene scans the norms of a field that some documents lack, once for each term. That
	// doubles the time to refresh a mostly English corpus, so every document has that one.
	text := map[string][]string{"en": {""}}
	language := textField(d.Language)
	text[language] = slices.Collect(passages(d.Text))
	entry["size"] = len(d.Text)
	entry[partText] = text
	entry[partTitle] = object{language: cmp.Or(d.Title, untitled)}
	entry[partPath] = object{language: d.Path}
	if len(d.Pages) > 0 {
		entry["pages"] = d.Pages
	}
}

// A text is stored as a list of passages. To find the sentence around a match for a user's own client,
// the engine's highlighter may scan back to the start of the value, so one long
// value with many matches takes quadratic time: for 5 MB, far longer than any
// timeout, in a thread that cannot be canceled.
const (
	minPassageBytes = 200
	cutWindowBytes  = 300  // in which the best place to cut is looked for
	maxWordBytes    = 4096 // how far the window grows before a word is cut
)

// passages yields pieces that join to the text. The first holds the excerpt.
func passages(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		least := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace)) + search.ExcerptBytes
		for len(text) > least+cutWindowBytes {
			end := least + bestCut(text[least:])
			if end == len(text) {
				break
			}
			if !yield(text[:end]) {
				return
			}
			text, least = text[end:], minPassageBytes
		}
		yield(text)
	}
}

// bestCut prefers the end of a paragraph, since a snippet cannot span two
// passages, and cuts a word only if nothing else is in sight.
func bestCut(text string) int {
	window := text[:cutWindowBytes]
	for _, gap := range []string{"\n\n", "\r\n\r\n", ". ", "\n", " ", "\t"} {
		if i := strings.LastIndex(window, gap); i >= 0 {
			return i + len(gap)
		}
	}
	for i, r := range text {
		if partsWords(r) || i >= maxWordBytes {
			return i
		}
	}
	return len(text)
}

func partsWords(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsPunct(r) && !strings.ContainsRune("._:'’", r)
}
