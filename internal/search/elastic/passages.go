package elastic

import (
	"iter"
	"strings"
	"unicode"

	"github.com/termflow/termflow/internal/search"
)

// A text is stored as a list of passages. To find the sentence around a match,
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
