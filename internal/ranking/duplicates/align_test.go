package duplicates

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomText(random *rand.Rand, length int, vocabulary uint32) Text {
	text := make(Text, length)
	for i := range text {
		text[i] = random.Uint32N(vocabulary)<<2 | startsWord
	}
	return text
}

func longestCommon(a, b Text) int {
	row := make([]int, len(b)+1)
	for _, token := range a {
		above := slices.Clone(row)
		for j := range b {
			row[j+1] = max(row[j], above[j+1])
			if token == b[j] {
				row[j+1] = above[j] + 1
			}
		}
	}
	return row[len(b)]
}

// common checks that an alignment keeps the same tokens of both texts, and counts them.
func common(t *testing.T, l *aligner) int {
	t.Helper()
	var kept [2]Text
	for side, marks := range [][]bool{l.keptA, l.keptB} {
		for i, token := range []Text{l.a, l.b}[side] {
			if marks[i] {
				kept[side] = append(kept[side], token)
			}
		}
	}
	if !slices.Equal(kept[0], kept[1]) {
		t.Fatalf("the texts keep different tokens, %d and %d", len(kept[0]), len(kept[1]))
	}
	return len(kept[0])
}

func TestAlignmentIsTheLongestCommonSubsequence(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var l aligner
	for range 3000 {
		a, b := randomText(random, random.IntN(40), 4), randomText(random, random.IntN(40), 4)
		want := longestCommon(a, b)
		edits := len(a) + len(b) - 2*want
		if !l.align(a, b, edits) || common(t, &l) != want {
			t.Fatalf("%v and %v have %d in common, not %d", a, b, want, common(t, &l))
		}
		if edits > 0 && l.align(a, b, edits-1) {
			t.Fatalf("%v and %v were aligned in under %d edits", a, b, edits)
		}
	}
}

func TestLongTextsStayAligned(t *testing.T) {
	const length, chapter = 100_000, 5000
	random := rand.New(rand.NewPCG(1, 1))
	for _, vocabulary := range []uint32{2, 10_000} { // the first has no anchors
		a := randomText(random, length, vocabulary)
		b := slices.Clone(a)
		for _, i := range random.Perm(length)[:length/20] {
			b[i] = vocabulary << 2
		}
		if vocabulary > 2 {
			b = slices.Insert(b, length/3, randomText(random, chapter, vocabulary)...)
		}
		var l aligner
		if !l.align(a, b, length/5) || common(t, &l) < length*949/1000 {
			t.Errorf("with %d distinct words, only %d of %d are in common", vocabulary, common(t, &l), length)
		}
	}
}
