package command_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
)

// parse gives what a command that takes a query makes of these arguments.
func parse(t *testing.T, args ...string) (status int, said string) {
	t.Helper()
	var out strings.Builder
	find := &cobra.Command{Use: "find"}
	limit, kind := find.Flags().IntP("limit", "n", 0, ""), find.Flags().String("type", "", "")
	find.Flags().Bool("list", false, "")
	find.Run = func(_ *cobra.Command, words []string) { fmt.Fprintf(&out, "%q %d %s", words, *limit, *kind) }
	command.TakeQuery(find)
	root := &cobra.Command{Use: "job"}
	root.AddCommand(find)
	root.SetOut(&out)
	root.SetErr(&out)
	status = command.Execute(t.Context(), root, args)
	return status, out.String()
}

func TestADashThatCannotBeginAFlagBelongsToTheQuery(t *testing.T) {
	for line, want := range map[string]string{
		"find connect -upgrade":                `["connect" "-upgrade"] 0 `,
		"find -nginx -n 5 -http proxy":         `["-nginx" "-http" "proxy"] 5 `,
		"find -n5 --list a -type:pdf -5 - ---": `["a" "-type:pdf" "-5" "-" "---"] 5 `,
		"--type=pdf find -n=5 find -über":      `["find" "-über"] 5 pdf`,
		"find --type -odd a -- --limit -n --":  `["a" "--limit" "-n" "--"] 0 -odd`,
		"find --force_push":                    `["--force push"] 0 `,
		"find a -h":                            "Usage:",
		"find a --help-all":                    "Usage:",
	} {
		args := strings.Fields(line)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "_", " ")
		}
		if status, said := parse(t, args...); status != command.Done || !strings.Contains(said, want) {
			t.Errorf("%s gives %d, %s; want %s", line, status, said, want)
		}
	}
}

func TestWhatMayBeAFlagIsRefusedWithTheWayToTypeIt(t *testing.T) {
	for arg, want := range map[string]string{
		"--force-with-lease": "`job find … -- --force-with-lease`",
		"--limt=3":           "unknown flag: --limt;",
		"-c":                 "`job find … -- -c`",
		"-type":              "the flag is written --type;",
		"--limit":            "needs an argument",
	} {
		if status, said := parse(t, "find", "word", arg); status != command.WrongUsage || !strings.Contains(said, want) {
			t.Errorf("%s gives %d, %s; want %s", arg, status, said, want)
		}
	}
}
