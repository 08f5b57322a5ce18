package daemon

import (
	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/platform/config"
)

// AnalysisOptions are the analysis flags of a service.
type AnalysisOptions struct {
	settings.AnalysisOptions

	Follow bool `flag:"follow-analysis" help:"Follow the pipeline's analysis through rebuilds, as a service without analysis flags does. Those that are given then only begin a new pipeline."`
}

// Follows reports whether the service works with whatever analysis the pipeline has.
func (o *AnalysisOptions) Follows(flags *pflag.FlagSet) bool {
	return o.Follow || !config.AnyGiven[settings.AnalysisOptions](flags)
}
