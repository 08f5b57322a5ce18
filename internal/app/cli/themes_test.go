package cli_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func TestThemes(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	for name, text := range map[string]string{
		"sea/1.txt":                     "The whale dived under the ship, and the whale sang.",
		"sea/2.txt":                     "A whale followed the ship to the harbour.",
		"sea/" + terminalCode + "3.txt": "Whales and ships meet in the bay, where a whale was seen.",
		"haus/1.txt":                    "Die Häuser stehen an der Straße, und die Kinder spielen in den Häusern, weil es regnet.",
		"haus/2.txt":                    "Die Kinder wohnen in den Häusern, und die Häuser sind sehr alt, aber nicht kalt.",
		"nothing.txt":                   "It is what it is, and that was that.",
	} {
		fixture.Write(name, text)
	}
	fixture.Do("run", fixture.Docs)
	fixture.Start("Serving on", "serve", "--listen", "127.0.0.1:0")

	type line struct {
		ID                      string
		Theme, Size             int
		Words, Examples, Titles []string
	}
	themes := answered[line](t, fixture, "themes")
	if len(themes) != 3 || themes[0].Size != 3 || themes[1].Size != 2 || themes[2].Size != 1 {
		t.Fatalf("got %+v", themes)
	}
	if !slices.Contains(themes[0].Words, "whale") || !slices.Contains(themes[1].Words, "kinder") || !slices.Contains(themes[1].Examples, fixture.ID("haus/1.txt")) || len(themes[1].Titles) != 2 {
		t.Errorf("got %+v", themes)
	}
	members := answered[line](t, fixture, "themes", "--documents")
	for _, member := range members {
		if len(members) != 6 || !strings.HasPrefix(member.ID, fixture.ID([]string{"nothing", "sea", "haus"}[member.Theme])) {
			t.Errorf("of %d documents, %s has the theme %d", len(members), member.ID, member.Theme)
		}
	}
	for args, want := range map[string]string{
		"":                                    `^THEME +SIZE +WORDS\n +1 +3 +\w.*\n( +\S+sea/.*\n){3} +2 +2 `,
		"--format csv":                        `^theme,size,words,examples\n1,3,".*whale.*","file:`,
		"harbour --documents --format csv":    `^id,theme\nfile:.*sea/2.txt,1\n$`,
		"--language de --count 1 --documents": `^ID +THEME\n(\S+haus/\d.txt +1\n){2}$`,
	} {
		out := fixture.Do(append([]string{"themes"}, strings.Fields(args)...)...).Stdout
		if !regexp.MustCompile(want).MatchString(out) || strings.Contains(out, terminalCode) {
			t.Errorf("themes %s prints\n%s", args, out)
		}
	}
	expectAdvice(t, fixture, 0, "Theme 0 holds 1 document", "themes")
	expectAdvice(t, fixture, 0, "Too few documents differ to make 50 themes", "themes", "--count", "50")
	expectAdvice(t, fixture, 0, "0 documents, with --type pfd", "themes", "--type", "pfd")
	expectAdvice(t, fixture, command.WrongUsage, "give 1 to 100", "themes", "--count", "101")
}
