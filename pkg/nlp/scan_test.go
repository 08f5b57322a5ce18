package nlp

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"
)

var (
	asciiPieces = []string{
		"a", "Z", "z", "A", "whale", "Whales", "the", "0", "9", "42", "_", ".", ".", "'", ",", ";", ":", `"`, "-", "-", "++", "#", "C", "NET", "US", "und", "der", "@", "[", "`", "{", "/",
		" ", " ", " ", "\n", "\r\n", "\t", "\x00", "\x7f", "://", "&", ".. ", "::", "internationalisation", strings.Repeat("x", 61),
	}
	letterPieces  = []string{"é", "É", "ß", "ﬁ", "’", "“", "—", "\u00ad", "\u00a0", "ж", "й", "ς", "א", "٣", "कि", "内", "核", "ガ", "の", "한", "国"}
	unusualPieces = []string{"\u0301", "\u200d", "\u200b", "\ufeff", "\u202f", "·", "ｶ", "ﾞ", "ﷺ", "İ", "\u212a", "\u1161", "กั", "🙂", "\xff", "\xe2\x82"}
	allPieces     = slices.Concat(asciiPieces, asciiPieces, letterPieces, unusualPieces)
)

func randomText(random *rand.Rand, pieces []string) []byte {
	var text []byte
	for range random.IntN(80) {
		text = append(text, pieces[random.IntN(len(pieces))]...)
	}
	return text
}

// bothPaths splits text with the ASCII fast path and without it.
func bothPaths(text []byte) (fast, slow []span) {
	var s scanner
	s.scan(text, func(spans []span) bool { fast = append(fast, spans...); return true })
	s = scanner{text: text, spans: s.spans, consume: func(spans []span) bool { slow = append(slow, spans...); return true }}
	s.splitUnicode(0, len(text))
	s.flush()
	return fast, slow
}

func TestFastPathEqualsUnicodePath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 10_000 {
		text := randomText(random, [][]string{asciiPieces, allPieces}[i%2])
		if fast, slow := bothPaths(text); !slices.Equal(fast, slow) {
			t.Fatalf("%q:\nfast %v\nslow %v", text, fast, slow)
		}
	}
}

func TestWordsAreThoseOfUAX29(t *testing.T) {
	// Colons and unspaced scripts are the two departures from the standard.
	pieces := slices.DeleteFunc(slices.Concat(asciiPieces, letterPieces, []string{"\u0301", "·"}), func(piece string) bool {
		return strings.Contains(piece, ":") || strings.ContainsFunc(piece, isUnspaced)
	})
	random := rand.New(rand.NewPCG(2, 2))
	for range 5_000 {
		text := randomText(random, pieces)
		var got, want []string
		for segments := words.FromBytes(text); segments.Next(); {
			if r, _ := utf8.DecodeRune(segments.Value()); r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) {
				want = append(want, strings.TrimRight(string(segments.Value()), "'\u00ad\u0301"))
			}
		}
		spans, _ := bothPaths(text)
		for _, s := range spans {
			parts := []span{s}
			if s.name {
				parts = nameWords(text, s)
			}
			for _, part := range parts {
				got = append(got, strings.TrimRight(string(part.in(text)), "'\u00ad\u0301"))
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q:\ngot  %q\nwant %q", text, got, want)
		}
	}
}

func TestWordMaskKnowsEveryByte(t *testing.T) {
	for b := range 256 {
		for position := range blockBytes {
			block := bytes.Repeat([]byte{' '}, blockBytes)
			block[position] = byte(b)
			var want uint64
			if classes[b]&wordByte != 0 {
				want = 1 << position
			}
			if got := wordMask(block); got != want {
				t.Fatalf("byte %#x at %d: mask %#x, want %#x", b, position, got, want)
			}
		}
	}
}

func TestDecomposedTextGivesTheSameTerms(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	analyzer := mustNew(t, Options{Phrases: true})
	pieces := slices.DeleteFunc(slices.Concat(asciiPieces, letterPieces), func(piece string) bool { return piece == "://" })
	for range 2_000 {
		text := randomText(random, pieces)
		want := cloneVector(analyzer.Analyze(text, "en"))
		if got := analyzer.Analyze(norm.NFD.Bytes(text), "en"); !equalVectors(got, want) {
			t.Fatalf("%q:\ndecomposed %v\ncomposed   %v", text, got, want)
		}
	}
}
