package loader

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/silence"
)

// Watch scans at an interval until ctx ends. A scan that fails is logged and
// does not stop the later ones.
func (s *Scanner) Watch(ctx context.Context, interval time.Duration, scopes []source.Source) {
	s.pace = newPace(time.Now)
	defer func() { s.pace = nil }()
	logged := map[string]bool{}
	for {
		problems := map[string]bool{}
		for _, problem := range s.scanIfIdle(ctx, scopes) {
			problems[problem] = true
			if !logged[problem] && ctx.Err() == nil {
				s.pipeline.Log.Warn("the scan is incomplete", zap.String("reason", problem))
			}
		}
		logged = problems
		if retry.Sleep(ctx, interval) != nil {
			return
		}
	}
}

// scanIfIdle does not scan while the last scan's requests are still waiting,
// since it would only ask for them again.
func (s *Scanner) scanIfIdle(ctx context.Context, scopes []source.Source) (problems []string) {
	const busy = 1000
	backlog, err := s.pipeline.Progress.Backlog(ctx, s.pipeline.Stage(topology.Loader))
	if err == nil && backlog < busy {
		var report Report
		report, err = s.scanDespiteSilence(ctx, scopes)
		for _, failure := range report.Failures {
			problems = append(problems, failure.ID+": "+failure.Reason)
		}
	}
	if err != nil {
		problems = append(problems, err.Error())
	}
	return problems
}

// scanDespiteSilence takes a silent server for an outage, so that the loader is
// not ready meanwhile. Other failures may be one source's, and wait for the next scan.
func (s *Scanner) scanDespiteSilence(ctx context.Context, scopes []source.Source) (Report, error) {
	return retry.Value(ctx, s.pipeline.Retrier, "scan the sources", func() (Report, error) {
		report, err := s.Scan(ctx, scopes)
		if errors.Is(err, silence.ErrSilent) {
			return report, err
		}
		return report, retry.Permanent(err)
	})
}
