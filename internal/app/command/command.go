// Package command is what all five binaries do alike: flags from variables,
// help, signals, error messages and exit statuses.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/version"
)

// The exit statuses.
const (
	Done       = 0
	Failed     = 1
	WrongUsage = 2
	SomeFailed = 3
)

// ErrSomeFailed ends a command that did its job, and has named the documents that failed.
var ErrSomeFailed = errors.New("some documents failed")

type usageError struct{ error }

// Usage marks an error as a mistake in the command line.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// Main runs a command with the process's arguments and exits. The first SIGINT
// or SIGTERM asks it to finish, and a second ends it at once.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Execute(ctx, root, os.Args[1:]))
}

// Execute runs a command, reports its error, and returns the exit status.
func Execute(ctx context.Context, root *cobra.Command, args []string) int {
	// Whatever cobra refuses before the command starts is a usage error.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		started = true
		return Usage(config.ApplyEnv(cmd.Flags()))
	}
	root.Version = version.Version
	root.SilenceErrors, root.SilenceUsage = true, true
	setUpHelp(root)
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		completeChoices(root)
	}
	cmd, err := execute(ctx, root, args)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return Done
	case errors.Is(err, ErrSomeFailed):
		return SomeFailed
	case misused || !started:
		report(root, strings.Join(strings.Fields(err.Error()), " ")+fmt.Sprintf(" (see `%s --help`)", cmd.CommandPath()))
		return WrongUsage
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		report(root, "interrupted; nothing is lost, and the same command goes on from here")
		return Failed
	}
	for line := range strings.Lines(err.Error()) {
		report(root, strings.TrimSuffix(line, "\n"))
	}
	return Failed
}

func execute(ctx context.Context, root *cobra.Command, args []string) (*cobra.Command, error) {
	if cmd, rest, err := root.Find(args); err == nil && takesQuery(cmd) {
		separated, err := separateQuery(cmd, rest)
		if err != nil {
			return cmd, err
		}
		args = slices.Concat(strings.Fields(cmd.CommandPath())[1:], separated)
	}
	root.SetArgs(append([]string{}, args...)) // nil would mean the process's
	return root.ExecuteContextC(ctx)
}

// completeChoices lets a shell offer the values of the flags that list theirs.
func completeChoices(cmd *cobra.Command) {
	for _, section := range config.Describe(cmd.Flags()) {
		for _, setting := range section.Settings {
			if len(setting.Choices) > 0 {
				choices := cobra.FixedCompletions(setting.Choices, cobra.ShellCompDirectiveNoFileComp)
				_ = cmd.RegisterFlagCompletionFunc(setting.Flag, choices) // fails only if the flag has its own already
			}
		}
	}
	for _, sub := range cmd.Commands() {
		completeChoices(sub)
	}
}

func report(root *cobra.Command, message string) {
	fmt.Fprintf(root.ErrOrStderr(), "%s: %s\n", root.Name(), display.Visible(message))
}
