package web

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/search"
)

var errNotLogging = errors.New("this server keeps no search log; start it with --search-log")

// loggedResults is the answer to a search, with its id if it was logged.
type loggedResults struct {
	search.Results

	SearchID searchlog.ID `json:"search_id,omitempty"`
}

// logSearch passes over a later page, unless it is told otherwise, since that continues a search.
func (c *call) logSearch(results search.Results) loggedResults {
	wanted := c.number("offset", 0) == 0
	if c.values.Has("log") {
		wanted = c.text("log") == "true"
	}
	answer := loggedResults{Results: results}
	if log := c.server.searchLog; log != nil && wanted && strings.TrimSpace(c.text("q")) != "" {
		answer.SearchID = log.Search(c.text("tab"), c.text("q"), results.Total)
	}
	return answer
}

func answerOpening(_ context.Context, c *call) (any, error) {
	id, rank := searchlog.ID(c.text("search")), c.number("rank", 0)
	switch {
	case c.server.searchLog == nil:
		return nil, errNotLogging
	case !id.Valid():
		return nil, search.BadQuery("the URL has no search's id in its parameter search; give it the search_id of the answer that had the hit")
	case rank < 1 || rank > searchlog.MaxRank:
		return nil, search.BadQuery("the parameter rank must be the hit's place among the results, from 1 to %d", searchlog.MaxRank)
	}
	c.server.searchLog.Opening(id, rank, c.text("id"))
	return struct{}{}, nil
}

// writeSearchLog keeps the log going until ctx ends. No failure of it stops the server, and
// one that the next try cures, as after the log was erased, is not worth a warning.
func (s *Server) writeSearchLog(ctx context.Context) {
	const pause, while = 250 * time.Millisecond, 30 * time.Second
	var failedAt, warnedAt time.Time
	for ; ctx.Err() == nil; _ = retry.Sleep(ctx, pause) {
		err := s.corpus.Use(ctx, func(ctx context.Context, explorer *query.Explorer) error {
			return explorer.WriteSearchLog(ctx, s.searchLog)
		})
		if ctx.Err() != nil || errors.Is(err, pipeline.ErrNoPipeline) {
			continue
		}
		if time.Since(failedAt) < while && time.Since(warnedAt) > while {
			warnedAt = time.Now()
			s.log.Warn("cannot write the search log; retrying", zap.Int("waiting", s.searchLog.Waiting()), zap.Error(err))
		}
		failedAt = time.Now()
	}
	if lost := s.searchLog.Waiting(); lost > 0 {
		s.log.Warn("stopping with events that never reached the search log", zap.Int("events", lost))
	}
}
