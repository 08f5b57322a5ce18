package markup

import (
	"bytes"
	"strings"
)

// block is one run of base64's alphabet, or lines of it that have one width, but for the last.
type block struct {
	end         int
	width, size int // in characters of the alphabet
	padded      bool
}

func measureBlock(text []byte, start int) block {
	var b block
	b.end, b.padded = base64End(text, start)
	b.width, b.size = b.end-start, b.end-start
	for length := b.width; length == b.width && length >= minWidth && !b.padded; {
		next := nextLine(text, b.end)
		end, padded := base64End(text, next)
		length = end - next
		if next == b.end || length != b.width && !isLastLine(text[next:end], b, padded) {
			break
		}
		b.end, b.size, b.padded = end, b.size+length, padded
	}
	// PGP's armour ends with a checksum.
	if next := nextLine(text, b.end); next > b.end && hasPrefix(text[next:], "=") && skipWhile(text, next+1, isBase64) == next+5 {
		b.end = next + 5
	}
	return b
}

// isLastLine tells the short end of a wrapped blob from a word that follows it.
func isLastLine(line []byte, b block, padded bool) bool {
	if len(line) == 0 || len(line) > b.width || line[0] == '-' {
		return false
	}
	t := tallyOf(line)
	if padded || b.size == b.width { // one line alone does not show that the blob is wrapped
		return padded && (b.size+len(line))%4 == 0 || len(line) >= 16 && (t.isRandom() || t.isHex())
	}
	return t.isHex() && len(line)%2 == 0 || (b.size+len(line))%4 == 0 && t.changes > 0 && t.inWords*2 < t.size
}

// nextLine passes a line break, even one that is escaped or was turned into a
// space, and the next line's indent and quote marks. It passes no blank line.
func nextLine(text []byte, at int) int {
	at = skipWhile(text, at, isBlank)
	for _, lineBreak := range []string{"\n", `\n`, `\r\n`} {
		if hasPrefix(text[at:], lineBreak) {
			return skipWhile(text, at+len(lineBreak), func(c byte) bool { return isBlank(c) || c == '>' })
		}
	}
	return at
}

func base64End(text []byte, start int) (end int, padded bool) {
	end = skipWhile(text, start, isBase64)
	for range 2 {
		if end > start && hasPrefix(text[end:], "=") && (end-start)%4 != 0 {
			end++
			padded = true
		}
	}
	return end, padded
}

func (b block) isBlob(text []byte) bool {
	if b.size < minBase64 {
		return false
	}
	t := tallyOf(bytes.TrimPrefix(bytes.TrimPrefix(text, []byte("0")), []byte("x")))
	if t.isHex() {
		isListOfDigests := b.size%b.width == 0 && (b.width == 64 || b.width == 96 || b.width == 128)
		return b.size >= minHex && !isListOfDigests
	}
	if t.digits == 0 && !b.padded { // a sequence of bases or amino acids
		return false
	}
	const longestPath = 400
	if b.size < longestPath && !b.padded && hasFolderName(text) {
		return false
	}
	// Zeros become the letter A. DNA has runs of it too, but few other letters.
	isSparse := bytes.Count(text, []byte("AAAA"))*12 > b.size && t.inWords*4 < t.size && t.notBases*4 > t.size
	return t.isRandom() || isSparse
}

// hasFolderName looks for a word between slashes, which makes a path of a run with a random name in it.
func hasFolderName(text []byte) bool {
	for name := range bytes.SplitSeq(text, []byte("/")) {
		if len(name) >= 4 && skipWhile(name, 1, isLower) == len(name) {
			return true
		}
	}
	return false
}

// tally counts what tells encoded data from names. It passes over repeats,
// with which data is often filled, and all that is not base64's.
type tally struct {
	size, upper, lower, digits int
	joiners                    int // - and _
	notHex, notBases           int
	changes                    int // from a small letter to a capital, or between letters and digits
	inWords                    int // small letters, four or more in a row
}

func tallyOf(text []byte) (t tally) {
	var previous byte
	word := 0
	for _, c := range text {
		if c == previous || !isBase64(c) || c == 'n' && previous == '\\' {
			previous = c
			continue
		}
		t.size++
		word++
		switch {
		case isLower(c):
			t.lower++
		case isUpper(c):
			t.upper++
		case isDigit(c):
			t.digits++
		case c == '-' || c == '_':
			t.joiners++
		}
		switch {
		case !isLower(c):
			word = 0
		case word == 4:
			t.inWords += 4
		case word > 4:
			t.inWords++
		}
		if !isDigit(c) && (c|0x20 < 'a' || c|0x20 > 'f') {
			t.notHex++
		}
		if isLetter(c) && strings.IndexByte("acgtun", c|0x20) < 0 {
			t.notBases++
		}
		if isLower(previous) && isUpper(c) || isAlphanumeric(previous) && isAlphanumeric(c) && isDigit(previous) != isDigit(c) {
			t.changes++
		}
		previous = c
	}
	return t
}

// isRandom leaves room around what random data has: two fifths each of capitals,
// small letters and changes, 8% in words and at most 3% joiners.
func (t tally) isRandom() bool {
	return t.upper*5 > t.size && t.lower*8 > t.size && t.changes*5 > t.size && t.inWords*10 < t.size*3 && t.joiners*9 < t.size
}

// isHex wants both letters and digits, since numbers and DNA have only one of them.
func (t tally) isHex() bool { return t.notHex == 0 && t.digits > 0 && t.digits < t.size }

// isBase64 takes the alphabet for URLs too.
func isBase64(c byte) bool { return isAlphanumeric(c) || c == '+' || c == '/' || c == '-' || c == '_' }
