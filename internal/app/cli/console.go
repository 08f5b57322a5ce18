package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/observe"
	"github.com/termflow/termflow/internal/platform/retry"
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
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		con.out, con.progress = cmd.OutOrStdout(), output.NewProgress(cmd.ErrOrStderr())
		defer con.progress.Clear()
		if !cmd.Flags().Changed("log-level") {
			con.options.Log.Level = "warn" // the services' routine would drown the summary
		}
		if con.log, err = observe.NewLogger(con.options.Log, con.progress); err != nil {
			return command.Usage(err)
		}
		if err := con.options.Pipeline.Validate(); err != nil {
			return command.Usage(err)
		}
		return run(cmd.Context(), con, args)
	}
	return cmd
}

// withCorpus is withConsole for a command that works on an existing corpus.
func withCorpus(cmd *cobra.Command, run func(ctx context.Context, con *console, c *corpus.Corpus, args []string) error) *cobra.Command {
	return withConsole(cmd, func(ctx context.Context, con *console, args []string) error {
		c, err := corpus.Open(ctx, con.options, con.log)
		if err != nil {
			return err
		}
		return closing(c, run(ctx, con, c, args))
	})
}

// withStartingCorpus is withCorpus for a command that is often run right after
// the services were started. On a cluster it gives them a moment to create the
// pipeline and satisfy ready.
func withStartingCorpus(cmd *cobra.Command, ready func(*corpus.Corpus) error,
	run func(ctx context.Context, con *console, c *corpus.Corpus, args []string) error,
) *cobra.Command {
	const patience, pause = 5 * time.Second, 200 * time.Millisecond
	return withConsole(cmd, func(ctx context.Context, con *console, args []string) error {
		c, err := corpus.Connect(ctx, con.options, con.log, nil, false)
		if err != nil {
			return err
		}
		for deadline := time.Now().Add(patience); ; {
			err := c.Open(ctx)
			if err == nil {
				if err = ready(c); err == nil {
					return closing(c, run(ctx, con, c, args))
				}
			} else if !errors.Is(err, pipeline.ErrNoPipeline) {
				return closing(c, err)
			}
			if con.options.Embedded() || time.Now().After(deadline) || retry.Sleep(ctx, pause) != nil {
				return closing(c, err)
			}
		}
	})
}

// closing closes a corpus after a command. A failure to close outranks the
// mere news that some documents failed.
func closing(c *corpus.Corpus, err error) error {
	closeErr := c.Close()
	if disk.OutOfRoom(errors.Join(err, closeErr)) && c.Folder() != nil {
		if full := c.Folder().Full(); full != nil {
			return full
		}
	}
	if closeErr != nil && errors.Is(err, command.ErrSomeFailed) {
		return closeErr
	}
	return errors.Join(err, closeErr)
}

// say prints a line to standard error. Its arguments may be users' text.
func (con *console) say(format string, args ...any) {
	fmt.Fprintln(con.progress, display.Visible(fmt.Sprintf(format, args...)))
}

// showProgress draws how much work each stage has in hand.
func (con *console) showProgress(progress pipeline.Progress) {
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
	con.progress.Set(line)
}

// nameFailures prints each failure, and returns the error that gives exit status 3.
func (con *console) nameFailures(failures []pipeline.Failure) error {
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
		} else if strings.ContainsAny(value, " \t'\"$`\\*?&;|<>()#~!") {
			value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
		}
		fmt.Fprintf(&flags, " --%s %s", name, value)
	}
	return flags.String()
}

// shortID shows a file under the working directory by its relative path.
func shortID(id string) string {
	if dir, err := os.Getwd(); err == nil && dir != "/" {
		return strings.TrimPrefix(id, "file://"+filepath.ToSlash(dir)+"/")
	}
	return id
}
