package find

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/search"
)

// Back ends mostly give more than the bounds, which would hide bounds that are too tight.
func TestAPieceNeedsNoMoreThanItsBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 20_000 {
		var written strings.Builder
		var pages []int64
		for range random.IntN(150) {
			if random.IntN(40) == 0 {
				pages = append(pages, int64(written.Len()))
			}
			written.WriteString([]string{"𝒳", "𝒳𝒳", "東京", "é", "word", " ", "\n"}[random.IntN(7)])
		}
		whole := Text{Document: search.Document{Text: written.String(), Pages: pages}, Size: written.Len()}
		q := search.PieceQuery{From: random.IntN(whole.Size + 20), Size: 1 + random.IntN(1+random.IntN(100)), Part: random.IntN(2) == 0}
		if !q.Part {
			q.Page = random.IntN(len(pages) + 1)
		}
		margin, excerpt := random.IntN(10), whole
		from, to := bounds(whole, q, margin)
		excerpt.Start, excerpt.Text = from, whole.bytes(from, to)
		view := func(text Text) []any {
			piece, err := cut(text, q)
			return []any{piece, err, text.between(piece.From-margin, piece.To+margin)}
		}
		if got, want := view(excerpt), view(whole); !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v in %q: got %+v, want %+v", q, whole.Text, got, want)
		}
	}
}

func TestAPartBeginsWithALineOrElseAWord(t *testing.T) {
	for text, want := range map[string]int{
		"0123456789012345\n7 90123456789": 17,
		"0123456789\n2345678 0123456789":  19,
		"0123456789 2345678東123456789":    18,
	} {
		if from, _ := partAt(Text{Document: search.Document{Text: text}, Size: len(text)}, 25, 20); from != want {
			t.Errorf("%q: the second part begins at %d, want %d", text, from, want)
		}
	}
}
