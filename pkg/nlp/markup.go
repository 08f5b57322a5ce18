package nlp

import "bytes"

// maxMarkupName bounds the search for the end of an entity, role or directive.
const maxMarkupName = 32

// flagMarkup flags the spans that start before end. They belong to markup which survives in plain
// text: URLs, character entities, and reStructuredText's roles and directives.
func flagMarkup(spans []span, end int) {
	for i := 0; i < len(spans) && spans[i].start < end; i++ {
		spans[i].markup = true
	}
}

var followsMarkupName = [256]bool{':': true, ';': true, '-': true}

// markupEnd returns the end of the markup that begins with the word text[start:end], or 0.
func markupEnd(text []byte, start, end int) int {
	before, after := text[:start], text[end:]
	switch {
	case len(after) == 0 || !followsMarkupName[after[0]]:
		return 0
	case bytes.HasPrefix(after, []byte("://")):
		return urlEnd(text, end)
	case after[0] == ';':
		if bytes.HasSuffix(before, []byte("&#")) || bytes.HasSuffix(before, []byte("&")) && end-start >= 2 && text[start] >= 'a' && skipASCII(text[:end], start) == end {
			return end
		}
	case bytes.HasSuffix(before, []byte(":")):
		return nameEnd(text, end, ":`")
	case bytes.HasSuffix(before, []byte(".. ")):
		return nameEnd(text, end, "::")
	}
	return 0
}

func urlEnd(text []byte, i int) int {
	for i < len(text) && text[i] > ' ' && text[i] < 0x7f && !endsURL[text[i]] {
		i++
	}
	return i
}

var endsURL = [256]bool{'"': true, '<': true, '>': true, '`': true, '|': true, ')': true, ']': true, '}': true, ',': true, '\\': true}

// nameEnd returns the position of closer if only the rest of a name such as "code-block" or
// "py:func" stands between i and it, or 0.
func nameEnd(text []byte, i int, closer string) int {
	for limit := min(i+maxMarkupName, len(text)-len(closer)); i <= limit; i++ {
		if string(text[i:i+len(closer)]) == closer {
			return i
		}
		if classes[text[i]]&letter == 0 && text[i] != ':' && text[i] != '-' {
			break
		}
	}
	return 0
}
