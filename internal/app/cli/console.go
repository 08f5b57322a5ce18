package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/observe"
	"github.com/termflow/termflow/internal/search"
)

// console is one invocation of a command. Results go to out; progress, logs
// and summaries go to standard error.
type console struct {
	cmd      *cobra.Command
	out      io.Writer
	progress *output.Progress
	log      *zap.Logger
	options  corpus.Options
}

// withConsole completes a command whose own flags are declared: it adds the
// flags that say where the corpus is, and makes run its action.
func withConsole(cmd *cobra.Command, run func(ctx context.Context, con *console, args []string) error) *cobra.Command {
	con := &console{cmd: cmd}
	con.options.Bind(cmd.Flags())
	command.AddCommonFlags(cmd, "data brokers prefix")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		con.out, con.progress = cmd.OutOrStdout(), output.NewProgress(cmd.ErrOrStderr())
		defer con.progress.Clear()
		if !cmd.Flags().Changed("log-level") {
			con.options.Log.Level = "warn" // the services' routine would drown the summary
		}
		con.log = observe.NewLogger(con.options.Log, con.progress)
		if err := con.options.Pipeline.Topology.Validate(); err != nil {
			return command.Usage(err)
		}
		con.options.Observer, con.options.LocationFlags = con, con.locationFlags()
		err := run(con.options.WithRetryDeadline(cmd.Context()), con, args)
		if _, bad := errors.AsType[*search.QueryError](err); bad {
			return command.Usage(err)
		}
		return err
	}
	return cmd
}

type corpusAction func(ctx context.Context, con *console, c *corpus.Corpus, args []string) error

// withCorpus is withConsole for a command that works on an existing corpus.
func withCorpus(cmd *cobra.Command, run corpusAction) *cobra.Command {
	return withConnection(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, args []string) error {
		if err := c.Open(ctx); err != nil {
			return err
		}
		return run(ctx, con, c, args)
	})
}

// withConnection is withCorpus for a command that opens the pipeline itself.
func withConnection(cmd *cobra.Command, run corpusAction) *cobra.Command {
	return withConsole(cmd, func(ctx context.Context, con *console, args []string) error {
		c, err := corpus.Connect(ctx, con.options, con.log, nil, false)
		if err != nil {
			return err
		}
		return closing(c, run(ctx, con, c, args))
	})
}

// closing closes a corpus after a command. A failure to close outranks the
// mere news that some documents failed.
func closing(c *corpus.Corpus, err error) error {
	if errors.Is(err, command.ErrSomeFailed) {
		return cmp.Or(c.CloseAfter(nil), err)
	}
	return c.CloseAfter(err)
}

// say prints a line to standard error. Its arguments may be users' text.
func (con *console) say(format string, args ...any) {
	fmt.Fprintln(con.progress, display.Visible(fmt.Sprintf(format, args...)))
}

// Step implements corpus.Observer.
func (con *console) Step(what string) { con.progress.Set(what) }

// counted is a query.Progress.
func (con *console) counted(step string, done, total int) {
	con.progress.Set(fmt.Sprintf("%s: %s of %s", step, display.Count(int64(done)), display.Count(int64(total))))
}

// Rebuilding implements corpus.Observer.
func (con *console) Rebuilding(reason string) { con.say("Rebuilding, because %s.", reason) }

// Progress draws how much work each stage has in hand.
func (con *console) Progress(progress progress.Report) {
	if !con.progress.Enabled() {
		return
	}
	stages := make([]string, len(progress.Stages))
	for i, stage := range progress.Stages {
		stages[i] = stage.Name + " " + display.Count(stage.Lag)
	}
	line := "to do: " + strings.Join(stages, " > ")
	if progress.Lag() == 0 {
		line = "rescoring"
	}
	if progress.Objects.Total > 0 {
		line = objectsDone(progress.Objects) + "; " + line
	}
	con.progress.Set(line)
}

func objectsDone(objects progress.Objects) string {
	return display.Count(objects.Done) + " of " + display.Plural(objects.Total, "object")
}

// warn prints a problem that is not the command's own result.
func (con *console) warn(problem health.Problem) { con.say("Warning: %s.", problem) }

// nameFailures prints each failure, and returns the error that gives exit status 3.
func (con *console) nameFailures(failures []manifest.Failure) error {
	for _, failure := range failures {
		con.say("failed: %s: %s", shortID(failure.ID), failure.Reason)
	}
	if len(failures) > 0 {
		return command.ErrSomeFailed
	}
	return nil
}

// locationFlags repeats the flags that say where the corpus is, for a command
// that we suggest.
func (con *console) locationFlags() string {
	var flags strings.Builder
	for _, name := range []string{"data", "brokers", "prefix", "elasticsearch"} {
		flag := con.cmd.Flags().Lookup(name)
		value := flag.Value.String()
		if !flag.Changed || os.Getenv(config.EnvName(name)) == value {
			continue
		}
		if name == "elasticsearch" && strings.Contains(value, "@") {
			value = "URL" // it holds a password
		}
		fmt.Fprintf(&flags, " --%s %s", name, display.ShellWord(value))
	}
	return flags.String()
}

// shortID shows a file under the working directory by its relative path.
func shortID(id string) string {
	if dir, err := os.Getwd(); err == nil && dir != "/" {
		return cmp.Or(strings.TrimPrefix(id, "file://"+filepath.ToSlash(dir)+"/"), id)
	}
	return id
}
