package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/platform/config"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/tfidf"
)

func rebuildCommand() *cobra.Command {
	var options struct {
		indexOptions

		Abandon bool `flag:"abandon" help:"Drop a rebuild that was interrupted, instead of finishing it."`
	}
	var analysis settings.AnalysisOptions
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
	command.AddCommonFlags(cmd, "analyzer language stop-words phrases numbers tf idf norm abandon elasticsearch")
	return withCorpus(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, _ []string) error {
		c.Options.NoIndex = options.NoIndex
		var err error
		if options.Abandon {
			err = c.AbandonRebuild(ctx)
		} else {
			err = rebuild(ctx, con, c, &analysis, &scoring)
		}
		if errors.Is(err, corpus.ErrIndexUnnamed) {
			return command.Usage(errors.New("a rebuild fills and switches the indices; set --elasticsearch, or --no-index if there are none"))
		}
		return err
	})
}

// rebuild changes the settings that were given, and keeps the others.
func rebuild(ctx context.Context, con *console, c *corpus.Corpus, options *settings.AnalysisOptions, scoring *tfidf.Options) error {
	active, err := c.Pipeline.Settings.Active()
	if err != nil {
		return err
	}
	stored, err := c.Scoring(ctx, active)
	if err != nil {
		return err
	}
	flags := con.cmd.Flags()
	analysis, err := mergeAnalysis(active.Analysis, options, flags)
	if err != nil {
		return command.Usage(err)
	}
	keepUnlessGiven(flags, "top", &scoring.Top, stored.Top)
	keepUnlessGiven(flags, "tolerance", &scoring.Tolerance, stored.Tolerance)
	epoch, err := c.Rebuild(ctx, corpus.RebuildRequest{Analysis: analysis, Scoring: scoring})
	if err != nil {
		return err
	}
	con.say("Rebuilt as epoch %d, with %s.", epoch.Number, strings.Join(settings.Format(analysis), " "))
	return nil
}

// mergeAnalysis returns the stored settings with those that were given changed.
func mergeAnalysis(stored *pb.Analysis, options *settings.AnalysisOptions, flags *pflag.FlagSet) (*pb.Analysis, error) {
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
