package nlp

import "bytes"

// gap is what stands between a word and the one before it.
type gap uint8

const (
	// A phrase may run across these.
	gapSpace gap = iota
	gapHyphen
	gapOverlap    // of two bigrams
	gapElidedOf   // membres d'équipage
	gapPossessive // Parkinson's disease

	gapElidedArticle // dégrade l'Italie
	gapComma
	gapOpening
	gapClosing
	gapQuote
	gapColon
	gapOther
	gapSentence
	gaps
)

func (g gap) joins() bool { return g <= gapPossessive }

// classifyGap reads the punctuation between two words. Of several marks, the strongest counts.
func classifyGap(between []byte) gap {
	switch {
	case len(between) == 0:
		return gapOther
	case string(between) == ", ":
		return gapComma
	case isWordSpace(between):
		return gapSpace
	case isHyphen(between):
		return gapHyphen
	}
	found, lineBreaks := gapOther, 0
	for _, r := range string(between) {
		switch r {
		case '.', '!', '?', '。', '！', '？', '؟', '।':
			return gapSentence
		case '\n':
			lineBreaks++
		case ',', ';', '，', '、', '；', '،':
			found = min(found, gapComma)
		case '(', '[', '（':
			found = min(found, gapOpening)
		case ')', ']', '）':
			found = min(found, gapClosing)
		case '"', '\'', '“', '”', '„', '‘', '’', '«', '»', '「', '」':
			found = min(found, gapQuote)
		case ':', '：':
			found = min(found, gapColon)
		}
	}
	if lineBreaks > 1 || bytes.Contains(between, []byte("\r\r")) {
		return gapSentence
	}
	return found
}

func isHyphen(gap []byte) bool {
	return string(gap) == "-" || string(gap) == "\u2010" || string(gap) == "\u2011"
}

// isWordSpace reports whether gap is the space between two words of a sentence: one or two spaces,
// or one line break with any indentation. Wider gaps separate columns, and blank lines paragraphs.
func isWordSpace(gap []byte) bool {
	if string(gap) == " " {
		return true
	}
	width, lineBreaks, previous := 0, 0, rune(0)
	for _, r := range string(gap) {
		switch r {
		case ' ', '\u00a0', '\u2009', '\u202f':
			width++
		case '\t':
			width += 8
		case '\r', '\n':
			if r == '\r' || previous != '\r' {
				lineBreaks++
			}
		default:
			return false
		}
		previous = r
	}
	return lineBreaks == 1 || lineBreaks == 0 && width <= 2
}
