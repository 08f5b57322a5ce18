package doctor

import (
	"context"
	"slices"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/platform/display"
)

// CorpusCheck has the counts. It is a Note if any object has failed.
const CorpusCheck = "corpus"

// checkHealth reports the counts and the problems of `termflow status`. It has no time
// limit, since it may have to read the whole manifest.
func (d *doctor) checkHealth(ctx context.Context) {
	view := d.pipeline.NewManifestView()
	summary, err := view.Summarize(ctx)
	var problems []health.Problem
	if err == nil {
		problems, err = d.corpus.Problems(ctx, view, func(s source.Source) bool { return d.reached[s] })
	}
	if err != nil {
		d.report(CorpusCheck, Failed, "%v", err)
		return
	}
	verdict, advice := OK, ""
	if summary.Failed > 0 {
		verdict, advice = Note, "; `termflow status` names the failures"
	}
	d.report(CorpusCheck, verdict, "%s, %s skipped, %s failed%s",
		display.Plural(summary.Documents, "document"), display.Count(summary.Skipped), display.Count(summary.Failed), advice)

	// A problem says more than the check of the same thing, unless that got no answer.
	superseded := map[string]bool{}
	for _, problem := range problems {
		s, _ := source.Parse(problem.Source) // no source is never reached
		superseded[checkOf(problem)] = problem.Source == "" || d.reached[s]
	}
	d.findings = slices.DeleteFunc(d.findings, func(f Finding) bool { return superseded[f.Check] })
	for _, problem := range problems {
		d.report(checkOf(problem), Failed, "%s", problem)
	}
}

func checkOf(problem health.Problem) string {
	switch {
	case problem.Kind == health.ScanStale:
		return "scans of " + problem.Source
	case problem.Source != "":
		return "source " + problem.Source
	case problem.Stage != "":
		return "stage " + problem.Stage
	}
	return "pipeline"
}
