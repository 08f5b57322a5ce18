package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/services/loader"
)

func scanCommand() *cobra.Command {
	var options struct {
		Output output.Options
		Scan   loader.ScanOptions
	}
	cmd := &cobra.Command{
		Use:   "scan [SOURCE...]",
		Short: "Ask the loader for everything that is new, changed or gone",
		Long: `Scans all of the corpus's sources, or the parts of them that are named. Running services do
the loading, and "termflow status --wait" tells when they are done. If the corpus is embedded
and nothing is running, scan does the loading itself.`,
	}
	config.Bind(cmd.Flags(), "Scan", &options)
	return withStartingCorpus(cmd, hasSources, func(ctx context.Context, con *console, c *corpus.Corpus, args []string) error {
		catalog, scopes, err := openScopes(c, args)
		if err != nil {
			return err
		}
		defer catalog.Close()
		if err := c.Check(ctx); err != nil {
			return err
		}
		con.progress.Set("listing")
		scanner := loader.NewScanner(c.Pipeline, catalog, options.Scan)
		report, scanErr := scanner.Scan(ctx, scopes)
		drained, err := c.Drain(ctx, con.showProgress)
		if err == nil && drained {
			err = loader.RemoveSources(ctx, c.Pipeline, report.Vanished)
		}
		if err := errors.Join(scanErr, err); err != nil {
			return err
		}
		con.progress.Clear()
		w := output.New(con.out, options.Output,
			output.Column{Name: "listed", Right: true}, output.Column{Name: "changed", Right: true}, output.Column{Name: "deleted", Right: true})
		if err := errors.Join(w.Write(report, report.Listed, report.Changed, report.Deleted), w.Close()); err != nil {
			return err
		}
		if drained {
			failures, err := currentFailures(ctx, scanner.Census())
			if err != nil {
				return err
			}
			report.Failures = append(report.Failures, failures...)
		}
		return con.nameFailures(report.Failures)
	})
}

func hasSources(c *corpus.Corpus) error {
	if len(c.Definition().GetSources()) == 0 {
		return errors.New("the corpus has no sources; start a loader with --source, or use `termflow run`")
	}
	return nil
}

func currentFailures(ctx context.Context, census *pipeline.Census) ([]pipeline.Failure, error) {
	if err := census.Update(ctx); err != nil {
		return nil, err
	}
	return census.Failures(ctx)
}

// openScopes returns the remembered sources, and the parts of them that the
// arguments name: all, if there are none. Close the catalog.
func openScopes(c *corpus.Corpus, args []string) (*loader.Catalog, []source.Source, error) {
	scopes, err := source.ParseAll(args)
	if err != nil {
		return nil, nil, command.Usage(err)
	}
	catalog, err := loader.OpenCatalog(c.Pipeline, c.Definition().GetSources())
	if err != nil {
		return nil, nil, err
	}
	fix := "add it to the loader's --source"
	if c.Options.Embedded() {
		fix = "load it with `termflow run`"
	}
	for _, scope := range scopes {
		if len(catalog.Parts([]source.Source{scope})) == 0 {
			return nil, nil, errors.Join(fmt.Errorf("%s is not one of the corpus's sources; %s", scope, fix), catalog.Close())
		}
	}
	if len(scopes) == 0 {
		scopes = catalog.Sources()
	}
	return catalog, scopes, nil
}
