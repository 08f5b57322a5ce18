package command_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/app/cli"
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon/indexerd"
	"github.com/termflow/termflow/internal/app/daemon/loaderd"
	"github.com/termflow/termflow/internal/app/daemon/tfidfd"
	"github.com/termflow/termflow/internal/app/daemon/tokenizerd"
)

const screenLines, screenColumns = 40, 100

// help runs a command of a new root with a help flag.
func help(t *testing.T, root *cobra.Command, path []string, flag string) string {
	t.Helper()
	var out strings.Builder
	root.SetOut(&out)
	root.SetErr(&out)
	if status := command.Execute(t.Context(), root, append(path[:len(path):len(path)], flag)); status != command.Done {
		t.Fatalf("%s exited with %d: %s", flag, status, out.String())
	}
	return out.String()
}

// eachCommand visits every command of the five binaries, with a way to get its help.
func eachCommand(t *testing.T, visit func(t *testing.T, cmd *cobra.Command, page func(flag string) string)) {
	t.Helper()
	for _, newRoot := range []func() *cobra.Command{cli.Root, loaderd.Command, tokenizerd.Command, tfidfd.Command, indexerd.Command} {
		root := newRoot()
		help(t, root, nil, "--help") // adds cobra's own flags and commands
		for queue := []*cobra.Command{root}; len(queue) > 0; queue = queue[1:] {
			cmd := queue[0]
			queue = append(queue, cmd.Commands()...)
			t.Run(cmd.CommandPath(), func(t *testing.T) {
				visit(t, cmd, func(flag string) string { return help(t, newRoot(), strings.Fields(cmd.CommandPath())[1:], flag) })
			})
		}
	}
}

func TestHelpFitsAScreen(t *testing.T) {
	eachCommand(t, func(t *testing.T, cmd *cobra.Command, page func(string) string) {
		t.Helper()
		lines := strings.Split(strings.TrimSuffix(page("--help"), "\n"), "\n")
		if len(lines) > screenLines {
			t.Errorf("%d lines: name fewer common flags", len(lines))
		}
		for _, line := range lines {
			if utf8.RuneCountInString(line) > screenColumns {
				t.Errorf("too wide: %s", line)
			}
		}
		if last := lines[len(lines)-1]; !strings.Contains(last, cmd.CommandPath()+" --help-all") {
			t.Errorf("the last line is %q", last)
		}
	})
}

func TestHelpShowsTheCommonFlagsAndHelpAllEveryFlag(t *testing.T) {
	eachCommand(t, func(t *testing.T, cmd *cobra.Command, page func(string) string) {
		t.Helper()
		short, full := page("--help"), page("--help-all")
		for _, name := range command.CommonFlags(cmd) {
			if cmd.Flag(name) == nil || !strings.Contains(short, " --"+name+" ") {
				t.Errorf("%q is named as common, but is no flag or is not shown", name)
			}
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !strings.Contains(full, " --"+flag.Name+" ") {
				t.Errorf("--help-all lacks --%s", flag.Name)
			}
		})
	})
}

func TestAVariableDoesNotAskForHelp(t *testing.T) {
	t.Setenv("TERMFLOW_HELP_ALL", "true")
	ran := false
	root := &cobra.Command{Use: "job", Run: func(*cobra.Command, []string) { ran = true }}
	if status := command.Execute(t.Context(), root, nil); status != command.Done || !ran {
		t.Errorf("status %d, ran %v", status, ran)
	}
}
