package mail

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// stubWords show that a paragraph only points to another version of the message.
var stubWords = lazy(`html|browser|navigat|navegador|mime|(plain|rich).text|(mail|your) (client|reader|program|software)|(view|read) .*online|web version`)

// fullest returns the first of the versions that say most. It takes on the
// faults of those that gave no text, as there is no telling what they said.
func fullest(versions ...body) body {
	var (
		readable []body
		faults   []error
	)
	for _, version := range versions {
		if len(version.Text) > 0 {
			readable = append(readable, version)
		} else {
			faults = append(faults, version.faults...)
		}
	}
	var best body
	var most weight
	for i, version := range readable {
		var w weight
		if len(readable) > 1 {
			w = weigh(version.Text)
		}
		if i == 0 || w.own > most.own || w.own == most.own && w.all > most.all {
			best, most = version, w
		}
	}
	best.faults = append(best.faults, faults...)
	return best
}

// weight counts a text's letters. Plain text spells out the links that HTML hides,
// and names its pictures. Neither counts, and a link costs a letter to break a tie.
type weight struct {
	all int
	own int // also without a stub's
}

func weigh(text []byte) weight {
	var own, all int
	const longestStub = 400
	for paragraph := range bytes.SplitSeq(text, []byte("\n\n")) {
		var letters int
		var short []byte
		for word := range bytes.FieldsSeq(withoutPictures(paragraph)) {
			if isLink(word) {
				letters--
				word = word[:max(bytes.IndexAny(word, "<[("), 0)]
			}
			letters += countLetters(word)
			if len(short) <= longestStub {
				short = append(append(short, word[:min(len(word), longestStub)]...), ' ')
			}
		}
		all += letters
		// A stub is short as a whole, so a long text need not be searched.
		if len(short) > longestStub || own > longestStub || !stubWords().Match(bytes.ToLower(short)) {
			own += letters
		}
	}
	return weight{all: all, own: own}
}

var pictureName = lazy(`\[[^\[\]]*\]`)

func withoutPictures(paragraph []byte) []byte {
	if !bytes.Contains(paragraph, []byte("[")) {
		return paragraph
	}
	return pictureName().ReplaceAllLiteral(paragraph, nil)
}

func isLink(word []byte) bool {
	return bytes.Contains(word, []byte("://")) || bytes.Contains(word, []byte("mailto:"))
}

func countLetters(texts ...[]byte) (n int) {
	for _, text := range texts {
		for len(text) > 0 {
			c, size := utf8.DecodeRune(text)
			if text = text[size:]; unicode.IsLetter(c) || unicode.IsDigit(c) {
				n++
			}
		}
	}
	return n
}
