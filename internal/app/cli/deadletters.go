package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/admin/deadletters"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
)

func deadLettersCommand() *cobra.Command {
	cmd := listLettersCommand("dead-letters", "List, show and retry the records that a stage has given up on")
	cmd.AddCommand(
		listLettersCommand("list", "List the dead letters whose failures still stand"),
		showLetterCommand(), retryLettersCommand(), dismissLettersCommand(),
	)
	return cmd
}

// withDeadLetters is withCorpus for a command that starts from the dead letters.
func withDeadLetters(cmd *cobra.Command, run func(context.Context, *console, *corpus.Corpus, *deadletters.Queue, []string) error) *cobra.Command {
	return withCorpus(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, args []string) error {
		if err := c.Pipeline.Settings.Check(ctx); err != nil {
			return err
		}
		queue, err := deadletters.Read(ctx, c.Pipeline)
		if err != nil {
			return err
		}
		return run(ctx, con, c, queue, args)
	})
}

func listLettersCommand(use, short string) *cobra.Command {
	var options struct {
		Output output.Options
		All    bool `flag:"all" help:"Also list the letters that a newer version or a retry has overtaken."`
	}
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
	config.Bind(cmd.Flags(), "Dead letters", &options)
	command.AddCommonFlags(cmd, "format all")
	return withDeadLetters(cmd, func(_ context.Context, con *console, _ *corpus.Corpus, queue *deadletters.Queue, _ []string) error {
		listed := queue.Open()
		summary := fmt.Sprintf("%s; --all lists %s more.", display.Plural(len(listed), "open dead letter"), display.Count(len(queue.Letters)-len(listed)))
		if options.All || len(listed) == len(queue.Letters) {
			listed, summary = queue.Letters, display.Plural(len(listed), "open dead letter")+"."
		}
		err := printLetters(con, options.Output, listed)
		con.say("%s", summary)
		return err
	})
}

func printLetters(con *console, format output.Options, listed []*deadletters.Letter) error {
	return list(con, format, columns("letter time open stage id reason"), listed, func(l *deadletters.Letter) []any {
		return []any{l.Name, l.Time, l.Open, l.Stage, idCell(format, l.ID), l.Reason}
	})
}

func showLetterCommand() *cobra.Command {
	var format output.Options
	cmd := &cobra.Command{Use: "show LETTER|ID", Short: "Show a dead letter's headers and the record that failed", Args: cobra.ExactArgs(1)}
	config.Bind(cmd.Flags(), "Dead letters", &format)
	command.AddCommonFlags(cmd, "format")
	return withDeadLetters(cmd, func(ctx context.Context, con *console, _ *corpus.Corpus, queue *deadletters.Queue, args []string) error {
		chosen, err := queue.Select(args)
		if err != nil {
			return err
		}
		shown, err := queue.Show(ctx, chosen[0])
		if err != nil {
			return err
		}
		const widestValue = 2000
		w := output.New(con.out, format, output.Column{Name: "name"}, output.Column{Name: "value", MaxWidth: widestValue})
		if format.Format == output.JSONL {
			return errors.Join(w.Write(shown), w.Close())
		}
		row := func(name string, value any) {
			if value != "" {
				w.Row(name, value)
			}
		}
		row("letter", shown.Name)
		row("time", shown.Time)
		row("id", shown.ID)
		row("open", shown.Open)
		row("reason", shown.Reason)
		for _, name := range slices.Sorted(maps.Keys(shown.Headers)) {
			row(name, shown.Headers[name])
		}
		row("offloaded", shown.Offloaded)
		row("error", shown.Error)
		row("value", jsonCell{shown.Value})
		return w.Close()
	})
}

func retryLettersCommand() *cobra.Command {
	var format output.Options
	var registry avro.Options
	cmd := &cobra.Command{
		Use: "retry [LETTER|ID...]", Short: "Try the open dead letters again, or those named",
		Long: `A document is loaded as it is now. A record of another producer's topic is routed again from its
letter, and cannot overtake a later one.
The exit status is 3 if some cannot be retried, or fail again.`,
	}
	config.Bind(cmd.Flags(), "Dead letters", &format)
	config.Bind(cmd.Flags(), "Schema Registry", &registry)
	command.AddCommonFlags(cmd, "format")
	return withDeadLetters(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, queue *deadletters.Queue, args []string) error {
		chosen, err := queue.Select(args)
		if err != nil {
			return err
		}
		retried, refused, err := queue.Retry(ctx, registry, chosen)
		if err != nil {
			return err
		}
		if err := printLetters(con, format, retried); err != nil {
			return err
		}
		again, err := awaitRetries(ctx, con, c, retried)
		if err != nil {
			return err
		}
		return con.nameFailures(append(refused, again...))
	})
}

// awaitRetries does the work if nothing else will, and returns what failed again.
func awaitRetries(ctx context.Context, con *console, c *corpus.Corpus, retried []*deadletters.Letter) ([]manifest.Failure, error) {
	if len(retried) == 0 {
		con.say("Nothing was retried.")
		return nil, nil
	}
	drained, err := c.Drain(ctx)
	if err != nil {
		return nil, err
	}
	if !drained {
		con.say("Queued %s; `termflow status --wait` tells how they fare.", display.Plural(len(retried), "dead letter"))
		return nil, nil
	}
	ids := map[string]bool{}
	for _, letter := range retried {
		ids[letter.ID] = true
	}
	failures, err := c.Pipeline.NewManifestView().CurrentFailures(ctx)
	failures = slices.DeleteFunc(failures, func(f manifest.Failure) bool { return !ids[f.ID] })
	con.say("Retried %s; %s failed again.", display.Plural(len(retried), "dead letter"), display.Count(len(failures)))
	return failures, err
}

func dismissLettersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "dismiss", Short: "Close the dead letters so far without retrying them", Args: cobra.NoArgs,
		Long: "For records that no retry can mend.\nAn object that fails to load stays open until it is mended or removed.",
	}
	return withDeadLetters(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, queue *deadletters.Queue, _ []string) error {
		if err := queue.Dismiss(ctx); err != nil {
			return err
		}
		after, err := deadletters.Read(ctx, c.Pipeline)
		if err != nil {
			return err
		}
		open := len(after.Open())
		con.say("Dismissed %s; %s still open.", display.Plural(max(len(queue.Open())-open, 0), "dead letter"), display.Count(open))
		return nil
	})
}
