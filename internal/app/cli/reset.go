package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/admin/reset"
	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
)

type resetOptions struct {
	Output output.Options
	consentOptions
	DryRun bool `flag:"dry-run" help:"List what would be deleted, and stop."`
	indexOptions
}

func resetCommand() *cobra.Command {
	var options resetOptions
	cmd := &cobra.Command{
		Use: "reset", Short: "Delete the pipeline's topics, groups, offloaded values, indices and caches", Args: cobra.NoArgs,
		Long: `Lists what it will delete and asks first. Stop the services before.
Sources are never touched, but pushed documents have none, and are gone for good.
It works on a damaged pipeline too, and if it is interrupted, the same command finishes the job.`,
	}
	config.Bind(cmd.Flags(), "Reset", &options)
	command.AddCommonFlags(cmd, "format yes dry-run no-index elasticsearch")
	return withConsole(cmd, options.run)
}

func (o *resetOptions) run(ctx context.Context, con *console, _ []string) error {
	c, err := corpus.Connect(ctx, con.options, con.log, nil, false)
	if errors.Is(err, datadir.ErrUnreadable) {
		if discarded, err := o.discardTopics(ctx, con); !discarded {
			return err
		}
		c, err = corpus.Connect(ctx, con.options, con.log, nil, false)
	}
	if errors.Is(err, pipeline.ErrNoPipeline) {
		con.say("There is no corpus in %s, so nothing to delete.", con.options.Local.Data)
		return nil
	}
	if err != nil {
		return err
	}
	return closing(c, o.reset(ctx, con, c))
}

// discardTopics clears the way for an embedded broker that cannot start.
func (o *resetOptions) discardTopics(ctx context.Context, con *console) (discarded bool, err error) {
	folder, err := datadir.Open(con.options.Local.Data)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	if err := folder.LockWriter(); err != nil {
		return false, err
	}
	agreed, err := o.confirm(ctx, con, []reset.Item{{Kind: "topic", Name: "all in " + folder.Path(), Detail: "their files are damaged; the rest is listed once they are gone"}})
	if !agreed {
		return false, err
	}
	err = folder.DiscardTopics()
	return err == nil, err
}

func (o *resetOptions) reset(ctx context.Context, con *console, c *corpus.Corpus) error {
	plan, err := reset.Survey(ctx, c, !o.NoIndex)
	if err != nil {
		return err
	}
	if plan.Warning != "" {
		con.say("%s", plan.Warning)
	}
	if len(plan.Items) == 0 {
		con.say("There is nothing of a pipeline named %s to delete.", c.Pipeline.Prefix())
		return nil
	}
	if agreed, err := o.confirm(ctx, con, plan.Items); !agreed {
		return err
	}
	con.progress.Set("deleting")
	if err := plan.Execute(ctx); err != nil {
		return err
	}
	con.say("Deleted the pipeline %s.", c.Pipeline.Prefix())
	return nil
}

// confirm lists the items and asks. A dry run declines without an error.
func (o *resetOptions) confirm(ctx context.Context, con *console, items []reset.Item) (bool, error) {
	if err := listItems(con, o.Output, items); err != nil {
		return false, err
	}
	if o.DryRun {
		con.say("Nothing was deleted, since this is a dry run.")
		return false, nil
	}
	err := o.ask(ctx, con)
	return err == nil, err
}

func listItems(con *console, format output.Options, items []reset.Item) error {
	return list(con, format, columns("kind name detail"), items, func(item reset.Item) []any {
		return []any{item.Kind, item.Name, item.Detail}
	})
}

type consentOptions struct {
	Yes bool `flag:"yes" help:"Do not ask. Without a terminal, nothing is deleted unless this is set."`
}

// ask returns nil if what was just listed may be deleted.
func (o consentOptions) ask(ctx context.Context, con *console) error {
	in, isFile := con.cmd.InOrStdin().(*os.File)
	switch {
	case o.Yes:
		return nil
	case !isFile || !term.IsTerminal(int(in.Fd())):
		return errors.New("nothing was deleted, because there is no terminal to ask on; add --yes to go ahead")
	}
	fmt.Fprint(con.cmd.ErrOrStderr(), "Delete all this for good? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(in).ReadString('\n') // no answer is a no
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was deleted")
}
