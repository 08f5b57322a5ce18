package layout

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// combining returns the combining form of an accent that is a glyph of its own, or 0.
// The control characters are the accents' places in TeX's bitmap fonts.
func combining(accent rune) rune {
	switch accent {
	case '`', 'ˋ', 0x12:
		return '\u0300'
	case '´', 'ˊ', 0x13:
		return '\u0301'
	case '^', 'ˆ':
		return '\u0302'
	case '~', '˜':
		return '\u0303'
	case '¯', 'ˉ', 0x16:
		return '\u0304'
	case '˘', 0x15:
		return '\u0306'
	case '˙':
		return '\u0307'
	case '¨', 0x7F:
		return '\u0308'
	case '˚', 0x17:
		return '\u030A'
	case '˝':
		return '\u030B'
	case 'ˇ', 0x14:
		return '\u030C'
	case '¸', 0x18:
		return '\u0327'
	case '˛':
		return '\u0328'
	}
	if '\u0300' <= accent && accent <= '\u0328' {
		return accent
	}
	return 0
}

// composeAccents puts each accent that was drawn over or under a letter into that letter.
func composeAccents(glyphs []glyph, geometry Geometry) []glyph {
	const removed = -1
	for i := range glyphs {
		if combining(glyphs[i].char) == 0 || !placeAccent(glyphs, i, geometry) {
			continue
		}
		glyphs[i].char = removed
		// The step to the accent and back may have been taken for a space. As a break, it is measured again.
		for _, j := range []int{i - 1, i + 1} {
			if j >= 0 && j < len(glyphs) && glyphs[j].char == ' ' {
				glyphs[j].char = '\n'
			}
		}
	}
	return slices.DeleteFunc(glyphs, func(g glyph) bool { return g.char == removed })
}

// placeAccent adds the accent at i to its letter, if it has one. TeX draws it just
// before the letter; other programs draw it afterwards, even after the whole line.
func placeAccent(glyphs []glyph, i int, geometry Geometry) bool {
	reach := 100
	if char := glyphs[i].char; char < utf8.RuneSelf || unicode.IsMark(char) {
		reach = 3 // these are common in program code, or in their right place already
	}
	accent := geometry.Box(glyphs[i].index)
	middle := (accent.Left + accent.Right) / 2
	for step := range 2 * reach {
		j := i + step/2 + 1
		if step%2 == 1 {
			j = i - step/2 - 1
		}
		if j < 0 || j >= len(glyphs) {
			continue
		}
		composed, ok := compose(glyphs[j].char, combining(glyphs[i].char))
		if !ok {
			continue
		}
		letter := geometry.Box(glyphs[j].index)
		margin := letter.width() / 10
		if letter.Left+margin < middle && middle < letter.Right-margin && sitsOn(accent, letter) {
			glyphs[j].char = composed
			return true
		}
	}
	return false
}

// sitsOn allows for bitmap fonts, whose boxes hold no more than the ink.
func sitsOn(accent, letter Box) bool {
	return accent.level(letter) || accent.height() < letter.height()/2 && accent.leading(letter) < letter.height()/2
}

func compose(letter, mark rune) (rune, bool) {
	switch letter {
	case 'ı', 0x10: // an accent takes the place of the dot
		letter = 'i'
	case 'ȷ':
		letter = 'j'
	}
	if !unicode.IsLetter(letter) {
		return 0, false
	}
	composed := []rune(norm.NFC.String(string([]rune{letter, mark})))
	return composed[0], len(composed) == 1
}
