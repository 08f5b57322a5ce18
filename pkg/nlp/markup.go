package nlp

import "bytes"

// maxMarkupName bounds the search for the end of an entity, role or directive.
const maxMarkupName = 32

// flagMarkup flags the spans that belong to markup which survives in plain text: URLs, character
// entities, and reStructuredText's roles and directives. It takes and returns the end of the last
// markup found, which may reach into the next batch.
func flagMarkup(text []byte, spans []span, end int) int {
	for i := range spans {
		s := &spans[i]
		if s.start >= end && s.end < len(text) && followsMarkupName[text[s.end]] {
			end = markupEnd(text, s.start, s.end)
		}
		s.markup = s.start < end
	}
	return end
}

var followsMarkupName = [256]bool{':': true, ';': true, '-': true}

// markupEnd returns the end of the markup that begins with the word text[start:end], or 0.
func markupEnd(text []byte, start, end int) int {
	before, after := text[:start], text[end:]
	switch {
	case bytes.HasPrefix(after, []byte("://")):
		return urlEnd(text, end)
	case after[0] == ';':
		if bytes.HasSuffix(before, []byte("&#")) || bytes.HasSuffix(before, []byte("&")) && end-start >= 2 && text[start] >= 'a' {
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
