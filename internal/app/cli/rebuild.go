package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/tfidf"
)

type rebuildOptions struct {
	indexOptions

	Abandon bool `flag:"abandon" help:"Drop a rebuild that was interrupted, instead of finishing it."`
}

func rebuildCommand() *cobra.Command {
	var options rebuildOptions
	var analysis pipeline.AnalysisOptions
	var scoring tfidf.Options
	cmd := &cobra.Command{
		Use: "rebuild", Short: "Analyse the stored documents again, with new settings or into a lost index", Args: cobra.NoArgs,
		Long: `Builds new topics and indices beside the old ones, then switches over; searches work throughout.
Settings that are not given stay as they are. Services with other analysis settings stop at the
switch, so restart them with the new ones.`,
		Example: "  termflow rebuild --phrases --idf smooth",
	}
	config.Bind(cmd.Flags(), "Rebuild", &options)
	config.Bind(cmd.Flags(), "Analysis", &analysis)
	config.Bind(cmd.Flags(), "Scoring", &scoring)
	return withCorpus(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, _ []string) error {
		if err := c.LockWriter(); err != nil {
			return err
		}
		chain, err := c.ResumedChain(ctx)
		if err != nil {
			return err
		}
		defer chain.Catalog.Close()
		if options.NoIndex {
			chain.Indexer = pipeline.NoIndexer
		}
		if chain.Indexer == pipeline.ElasticIndexer && !c.Options.Elastic.Enabled() {
			return command.Usage(errors.New("a rebuild fills and switches the indices; set --elasticsearch, or --no-index if there are none"))
		}
		if options.Abandon {
			if err := c.AbandonRebuild(ctx); err != nil {
				return err
			}
			return c.Finish(ctx, chain)
		}
		wanted, err := mergeAnalysis(chain.Epoch.Analysis, &analysis, cmd.Flags())
		if err != nil {
			return command.Usage(err)
		}
		keepUnlessGiven(cmd.Flags(), "top", &scoring.Top, chain.TFIDF.Top)
		keepUnlessGiven(cmd.Flags(), "tolerance", &scoring.Tolerance, chain.TFIDF.Tolerance)
		chain.TFIDF, chain.Report = scoring, con.showProgress
		if !c.Options.Embedded() {
			chain.Catalog = nil // the deployed loader carries on, and only it may reach the sources
		}
		if err := c.Rebuild(ctx, chain, wanted); err != nil {
			return err
		}
		con.say("Rebuilt as epoch %d, with %s.", chain.Epoch.Number, strings.Join(pipeline.Format(wanted), " "))
		return nil
	})
}

// mergeAnalysis returns the stored settings with those that were given changed.
func mergeAnalysis(stored *pb.Analysis, options *pipeline.AnalysisOptions, flags *pflag.FlagSet) (*pb.Analysis, error) {
	keepUnlessGiven(flags, "analyzer", &options.Analyzer, stored.GetAnalyzer())
	keepUnlessGiven(flags, "language", &options.Language, stored.GetLanguage())
	keepUnlessGiven(flags, "phrases", &options.Phrases, stored.GetPhrases())
	keepUnlessGiven(flags, "numbers", &options.Numbers, stored.GetNumbers())
	keepUnlessGiven(flags, "tf", &options.TF, stored.GetTf())
	keepUnlessGiven(flags, "idf", &options.IDF, stored.GetIdf())
	keepUnlessGiven(flags, "norm", &options.Norm, stored.GetNorm())
	merged, err := options.Analysis()
	if err != nil {
		return nil, err
	}
	keepUnlessGiven(flags, "stop-words", &merged.StopWords, stored.GetStopWords())
	return merged, nil
}

func keepUnlessGiven[T any](flags *pflag.FlagSet, name string, setting *T, stored T) {
	if !flags.Changed(name) {
		*setting = stored
	}
}
