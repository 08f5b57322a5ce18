package cli

import (
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/search"
)

func TestATerminalGetsHarmlessTextWhereverThePiecesEnd(t *testing.T) {
	const text = "white whale\x1b[2J a shipend"
	matches := []search.Place{{Start: 0, End: 11}, {Start: 18, End: 22}}
	pages := []search.PageStart{{Page: 1, Start: 0}, {Page: 2, Start: 22}, {Page: 3, Start: 22}}
	for size := 1; size <= len(text); size++ {
		var screen strings.Builder
		printer := &wholeText{Text: output.NewTerminalText(&screen, false)}
		for from := 0; from < len(text); from += size {
			piece := search.Piece{From: from, To: min(from+size, len(text))}
			piece.Text = text[piece.From:piece.To]
			piece.Matches = beginningIn(&piece, matches, func(match search.Place) int { return match.Start })
			piece.PageStarts = beginningIn(&piece, pages, func(page search.PageStart) int { return page.Start })
			if err := printer.print(&piece); err != nil {
				t.Fatal(err)
			}
		}
		err := printer.Close()
		const want = "── page 1 ──\n[white whale]\\x1b[2J a [ship]\n── page 2 ──\n── page 3 ──\nend\n"
		if got := strings.ReplaceAll(screen.String(), "][", ""); err != nil || got != want {
			t.Errorf("in pieces of %d: %q, %v", size, got, err)
		}
	}
}

func beginningIn[T any](piece *search.Piece, all []T, start func(T) int) (some []T) {
	for _, item := range all {
		if start(item) >= piece.From && start(item) < piece.To {
			some = append(some, item)
		}
	}
	return some
}
