package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/metadata"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
)

// largestMetadataFile is read into memory whole.
const largestMetadataFile = 512_000_000

type importOptions struct {
	metadata.Options

	Output output.Options
	DryRun bool `flag:"dry-run" help:"Print each document's id and metadata, and import nothing."`
}

func metadataCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "metadata", Short: "Give documents fields of your own to filter by", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(metadataImportCommand())
	return cmd
}

func metadataImportCommand() *cobra.Command {
	var options importOptions
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Load metadata from CSV, TSV or JSON Lines", Args: cobra.ExactArgs(1),
		Long: `Each row replaces one document's metadata, and a row with nothing but the id deletes it.
Metadata may come before its document. FILE may be - for standard input.`,
		Example: `  termflow metadata import authors.csv --id-field path --list-field tags
  termflow metadata import reports.jsonl --base s3://bucket/reports`,
	}
	config.Bind(cmd.Flags(), "Import", &options)
	command.AddCommonFlags(cmd, "id-field base list-field encoding format")
	return withConsole(cmd, func(ctx context.Context, con *console, args []string) error {
		if err := options.Validate(); err != nil {
			return command.Usage(err)
		}
		data, err := readMetadataFile(cmd.InOrStdin(), args[0])
		if err != nil {
			return err
		}
		rows, unread := metadata.Read(data, options.Options)
		if unread != nil && len(rows) == 0 {
			return fmt.Errorf("%s: %w", args[0], unread)
		}
		// An embedded corpus may begin with its metadata.
		create := con.options.Embedded() && !options.DryRun
		c, err := corpus.Connect(ctx, con.options, con.log, nil, create)
		if err != nil {
			return err
		}
		open := c.Open
		if create {
			open = c.Create
		}
		if err := open(ctx); err != nil {
			return closing(c, err)
		}
		return closing(c, (&importer{con, c, options, args[0]}).run(ctx, rows, unread))
	})
}

func readMetadataFile(stdin io.Reader, name string) ([]byte, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		stdin = file
	}
	data, err := io.ReadAll(io.LimitReader(stdin, largestMetadataFile+1))
	if len(data) > largestMetadataFile {
		return nil, fmt.Errorf("%s is over the limit of %s; split it", name, display.Bytes(largestMetadataFile))
	}
	return data, err
}

// importer is one `termflow metadata import`.
type importer struct {
	*console

	corpus *corpus.Corpus
	flags  importOptions
	file   string
}

// run imports the rows that were read. unread names those that were not.
func (i *importer) run(ctx context.Context, rows []metadata.Row, unread error) error {
	view := i.corpus.Pipeline.NewManifestView()
	if err := view.Update(ctx); err != nil {
		return err
	}
	resolver, err := metadata.NewResolver(i.corpus.Pipeline.Settings.Definition(), view, i.flags.Base, filepath.Dir(i.file))
	if err != nil {
		return err
	}
	entries, problems := resolver.Entries(rows)
	if err := view.Err(); err != nil {
		return err
	}
	var failures []manifest.Failure
	for _, problem := range append([]error{unread}, problems...) {
		if problem != nil {
			failures = append(failures, manifest.Failure{ID: i.file, Reason: problem.Error()})
		}
	}
	if i.flags.DryRun {
		err = list(i.console, i.flags.Output, columns("id metadata"), entries, func(e metadata.Entry) []any { return []any{e.ID, string(e.Metadata)} })
	} else {
		err = i.publish(ctx, entries)
	}
	if err != nil {
		return err
	}
	outcome := i.nameFailures(failures)
	if len(rows) > 0 && rows[0].GuessedEncoding != "" {
		i.say("Guessed the encoding of %s: %s. If its words look wrong, name it with --encoding.", i.file, rows[0].GuessedEncoding)
	}
	i.summarise(entries, view)
	return cmp.Or(view.Err(), outcome)
}

func (i *importer) publish(ctx context.Context, entries []metadata.Entry) error {
	if i.options.Embedded() {
		if err := i.corpus.Folder.Full(); err != nil {
			return err // the broker would only seem to be away
		}
	}
	if err := metadata.Publish(ctx, i.corpus.Pipeline, entries); err != nil {
		return err
	}
	_, err := i.corpus.Drain(ctx)
	i.progress.Clear()
	if errors.Is(err, settings.ErrNoEpoch) {
		return nil // the first run joins it
	}
	return err
}

func (i *importer) summarise(entries []metadata.Entry, view *manifest.View) {
	var deleted int
	var waiting []string
	for _, entry := range entries {
		if entry.Metadata == nil {
			deleted++
		} else if view.Entry(entry.ID).GetDocument() == nil {
			waiting = append(waiting, entry.ID)
		}
	}
	if !i.flags.DryRun {
		i.say("Metadata set for %s and deleted for %s.", display.Plural(len(entries)-deleted, "document"), display.Count(deleted))
	}
	if len(waiting) > 0 {
		i.say("Not in the corpus yet: %s, such as %s. Their metadata waits for them; if the ids are wrong, check --id-field and --base.",
			display.Plural(len(waiting), "document"), waiting[0])
	}
}
