package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/ranking/scoring"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/tfidf"
)

// rebuilder is one `termflow rebuild`.
type rebuilder struct {
	flags struct {
		indexOptions

		Abandon   bool `flag:"abandon" help:"Drop a rebuild that was interrupted, instead of finishing it."`
		IfChanged bool `flag:"if-changed" help:"Rebuild only if the pipeline has other settings. On a cluster without a pipeline, create it with these."`
	}
	analysis settings.AnalysisOptions
	scoring  tfidf.Options
}

func rebuildCommand() *cobra.Command {
	r := &rebuilder{}
	cmd := &cobra.Command{
		Use: "rebuild", Short: "Analyse the stored documents again, with new settings or into a lost index", Args: cobra.NoArgs,
		Long: `Builds new topics and indices beside the old ones, then switches over; searches work throughout.
Settings that are not given stay as they are. Services without analysis flags follow, as does
run --watch. A service that was given other settings stops at the switch.`,
		Example: `  termflow rebuild --stop-words words.txt
  termflow rebuild --phrases --idf smooth`,
	}
	config.Bind(cmd.Flags(), "Rebuild", &r.flags)
	config.Bind(cmd.Flags(), "Analysis", &r.analysis)
	config.Bind(cmd.Flags(), "Scoring", &r.scoring)
	command.AddCommonFlags(cmd, "analyzer language stop-words phrases numbers tf idf if-changed abandon elasticsearch")
	return withConnection(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, _ []string) error {
		err := r.run(ctx, con, c)
		if errors.Is(err, corpus.ErrIndexUnnamed) {
			return command.Usage(errors.New("a rebuild fills and switches the indices; set --elasticsearch, or --no-index if there are none"))
		}
		return err
	})
}

func (r *rebuilder) run(ctx context.Context, con *console, c *corpus.Corpus) error {
	c.Options.NoIndex = r.flags.NoIndex
	if err := r.open(ctx, c); err != nil {
		return err
	}
	if r.flags.Abandon {
		return c.AbandonRebuild(ctx)
	}
	request, err := r.request(ctx, c, con.cmd.Flags())
	if err != nil {
		return err
	}
	if r.flags.IfChanged {
		same, err := c.KeepIfSame(ctx, request)
		if err != nil {
			return err
		}
		if same {
			con.say("Nothing to rebuild: the pipeline has %s.", strings.Join(settings.Format(request.Analysis), " "))
			return nil
		}
	}
	epoch, err := c.Rebuild(ctx, request)
	if err != nil {
		return err
	}
	con.say("Rebuilt as %s.", describeEpoch(epoch))
	return nil
}

// open has --if-changed begin a pipeline, so that it can run before the services or beside their start.
func (r *rebuilder) open(ctx context.Context, c *corpus.Corpus) error {
	opened := c.Open(ctx)
	if !r.flags.IfChanged || r.flags.Abandon || c.Options.Embedded() || len(c.Pipeline.Settings.Epochs()) > 0 {
		return opened
	}
	if opened != nil && !errors.Is(opened, pipeline.ErrNoPipeline) {
		return opened
	}
	analysis, err := r.analysis.Analysis()
	if err != nil {
		return command.Usage(err)
	}
	if err := c.Create(ctx); err != nil {
		return err
	}
	return c.Pipeline.Settings.Begin(ctx, analysis)
}

// request changes the settings that were given, and keeps the others.
func (r *rebuilder) request(ctx context.Context, c *corpus.Corpus, flags *pflag.FlagSet) (none corpus.RebuildRequest, err error) {
	active, err := c.Pipeline.Settings.Active()
	if err != nil {
		return none, err
	}
	stored, err := c.Scoring(ctx, active)
	if err != nil {
		return none, err
	}
	analysis, err := mergeAnalysis(active.Analysis, &r.analysis, flags)
	if err != nil {
		return none, command.Usage(err)
	}
	keepUnlessGiven(flags, "top", &r.scoring.Top, stored.Top)
	keepUnlessGiven(flags, "tolerance", &r.scoring.Tolerance, stored.Tolerance)
	return corpus.RebuildRequest{Analysis: analysis, Scoring: &r.scoring, Impose: config.AnyGiven[scoring.Options](flags)}, nil
}

func describeEpoch(epoch settings.Epoch) string {
	return fmt.Sprintf("epoch %d, with %s", epoch.Number, strings.Join(settings.Format(epoch.Analysis), " "))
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
