package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/search"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func TestShowGivesPagesAndMatches(t *testing.T) {
	t.Parallel()
	d := helpDeskFixture(t)
	manual := filepath.Join(d.Docs, "manual.docx")
	whole, pages := d.Do("show", manual).Stdout, ""
	for _, page := range []string{"1", "2", "3"} {
		pages += d.Do("show", manual, "--page", page).Stdout
	}
	second := d.Do("show", manual, "jamming", "--page", "2")
	if pages != whole || strings.TrimSpace(second.Stdout) != "If the paper jams, open the tray." {
		t.Errorf("the pages are %q of %q, and the second is %q", pages, whole, second.Stdout)
	}
	op.Mentions(t, second.Stderr, "1 on this page, 2 in the whole text")

	op.Mentions(t, d.Do("show", manual, "jamming", "--list").Stdout, "paper [jams], open", "[Jams] are rare")
	type line struct {
		search.Place
		Text string
	}
	lines := answered[line](t, d, "show", manual, "jamming", "--list")
	if len(lines) != 2 || lines[1].Page != 3 || lines[1].Text != "Jams" || whole[lines[1].Start:lines[1].End] != "Jams" {
		t.Errorf("matches: %+v", lines)
	}
	if rows := csvRows(t, d, "show", manual); len(rows) != 4 || rows[2][1] != "2" || rows[2][4] != second.Stdout {
		t.Errorf("rows: %q", rows)
	}
	expectAdvice(t, d, command.WrongUsage, "3", "show", manual, "--page", "4")
	expectAdvice(t, d, command.WrongUsage, "give some words", "show", manual, "--list")
	expectAdvice(t, d, command.WrongUsage, "name a document", "show")
	expectAdvice(t, d, command.Failed, `no document "nothing.txt"`, "show", "nothing.txt")
}

func TestShowGivesAPipeALongTextExactly(t *testing.T) {
	t.Parallel()
	d := clitest.New(t)
	const reverser = "\u202e" // would turn the rest of the line round on a terminal
	const sentence = "Die Häuser " + reverser + "stehen\tan der Straße.\n"
	text := strings.Repeat(sentence, search.MaxPieceBytes/len(sentence)+100) + "Ende"
	d.Write("long.txt", text)
	d.Do("run", d.Docs)
	if got := d.Do("show", d.ID("long.txt"), "Ende").Stdout; got != text {
		t.Errorf("got %d bytes of %d: %.60q", len(got), len(text), got)
	}
	lines := d.Do("show", d.ID("long.txt"), "--format", "jsonl").Stdout
	pieces := clitest.Lines[search.Piece](t, lines)
	if len(pieces) != 2 || pieces[0].Text+pieces[1].Text != text || strings.Contains(lines, reverser) {
		t.Errorf("%d pieces: %.200s", len(pieces), lines)
	}
}
