package query

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/searches"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
	"github.com/termflow/termflow/internal/search/syntax"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// ErrNoSearchLog means that no server has begun a search log, or that it was erased.
var ErrNoSearchLog = errors.New("there is no search log")

// SearchesQuery asks what was searched for in a period.
type SearchesQuery struct {
	// Until is itself left out. Either may be zero, for no bound.
	Since, Until time.Time
	// Limit is for each list, and 0 means all.
	Limit int
}

// Searches reads the bounds as the period of a question to the search log.
func (b Bounds) Searches(limit int, now time.Time) (SearchesQuery, error) {
	since, until, err := b.parse(now)
	return SearchesQuery{Since: since, Until: until, Limit: limit}, err
}

func (q SearchesQuery) holds(at time.Time) bool {
	return !at.Before(q.Since) && (q.Until.IsZero() || at.Before(q.Until))
}

// Searches is what the search log says of a period.
type Searches struct {
	// Waiting is the SearchLog's.
	Waiting int64 `json:"waiting"`
	// Stale is set by the API, on an answer from before the log last changed.
	Stale bool `json:"stale,omitempty"`
	searches.Report
}

// SearchLog is the state of the search log.
type SearchLog struct {
	// ID tells it from one that was erased.
	ID string
	// Ends has those of the joined searches' partitions.
	Ends []int64
	// Waiting counts the events that the joiner has yet to join, whatever their time.
	Waiting int64
}

// SearchLog measures the log, or returns ErrNoSearchLog.
func (e *Explorer) SearchLog(ctx context.Context) (SearchLog, error) {
	return withSearchLog(ctx, e, func(_ context.Context, log SearchLog) (SearchLog, error) { return log, nil })
}

// Searches tallies a period of the log, or returns ErrNoSearchLog.
func (e *Explorer) Searches(ctx context.Context, q SearchesQuery, reserve Reserve) (Searches, error) {
	return withSearchLog(ctx, e, func(ctx context.Context, log SearchLog) (Searches, error) {
		tally, err := e.tallySearches(ctx, q, log.Ends, reserve)
		if err != nil {
			return Searches{}, err
		}
		return Searches{Waiting: log.Waiting, Report: tally.Report(q.Limit)}, nil
	})
}

// withSearchLog gives work up if Kafka goes away or the log is erased, since its reads would be retried for ever.
func withSearchLog[T any](ctx context.Context, e *Explorer, work func(context.Context, SearchLog) (T, error)) (T, error) {
	return whileKafkaAnswers(ctx, e.corpus, func(ctx context.Context) (none T, err error) {
		stage, err := e.joiner(ctx)
		if err != nil {
			return none, err
		}
		notErased := func(ctx context.Context) error {
			now, err := e.joiner(ctx)
			if errors.Is(err, ErrNoSearchLog) || err == nil && now.CommitTag != stage.CommitTag {
				return e.noSearchLog()
			}
			return nil // an outage is for whileKafkaAnswers to tell
		}
		return whilePassing(ctx, notErased, ErrNoSearchLog, func(ctx context.Context) (T, error) {
			report, err := e.corpus.Pipeline.Progress.MeasureStages(ctx, stage)
			if err != nil {
				return none, err
			}
			return work(ctx, SearchLog{ID: stage.CommitTag, Ends: report.Ends[e.corpus.Pipeline.Topic(searchlog.Joined)], Waiting: report.Stages[0].Lag})
		})
	})
}

func (e *Explorer) joiner(ctx context.Context) (none kafka.Stage, err error) {
	if err := e.CheckOpen(); err != nil {
		return none, err
	}
	store := e.corpus.Pipeline.Settings
	if err := store.Refresh(ctx); err != nil {
		return none, err
	}
	enabled, err := store.Enabled(ctx, searchlog.Joiner)
	switch {
	case err != nil:
		return none, err
	case len(enabled) == 0:
		return none, e.noSearchLog()
	}
	return enabled[0], nil
}

func (e *Explorer) noSearchLog() error {
	return fmt.Errorf("%w; one begins with the next search on `termflow serve --search-log%s`", ErrNoSearchLog, e.corpus.Options.LocationFlags)
}

// tallySearches reads to the ends even for a period that is over, since a search's last version may be written at any time.
func (e *Explorer) tallySearches(ctx context.Context, q SearchesQuery, ends []int64, reserve Reserve) (_ *searches.Tally, err error) {
	const recordBytes = 300 // in the tally, if no two have the same query
	client, topic := e.corpus.Pipeline.Kafka, e.corpus.Pipeline.Topic(searchlog.Joined)
	starts := make([]int64, len(ends))
	var records int64
	for partition, end := range ends {
		starts[partition], err = client.OffsetSince(ctx, topic, partition, q.Since)
		if err != nil {
			return nil, err
		}
		records += max(0, end-starts[partition])
	}
	if err := reserve(ctx, recordBytes*records); err != nil {
		return nil, err
	}
	tally := searches.NewTally(foldQuery)
	count := kafka.EachRecord(func(rec kafka.Record) error {
		if q.holds(rec.Time) {
			putJoined(tally, rec)
		}
		return nil
	})
	for partition, end := range ends {
		if err := client.Read(ctx, topic, partition, starts[partition], end, count); err != nil {
			return nil, err
		}
		tally.EndPartition()
	}
	return tally, nil
}

// foldQuery removes the differences that a search forgives.
func foldQuery(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if word != syntax.Or {
			words[i] = fulltext.Spelling(search.Fold(word))
		}
	}
	return strings.Join(words, " ")
}

// putJoined passes over junk, and over an opening that waits for its search.
func putJoined(tally *searches.Tally, rec kafka.Record) {
	if rec.Value == nil {
		tally.Withdraw(rec.Key)
		return
	}
	var row pb.JoinedSearch
	err := record.UnmarshalInline(rec.Value, &row)
	asked := row.GetSearch()
	if err != nil || !row.GetLate() && isBlank(asked.GetQuery()) {
		return
	}
	tally.Put(rec.Key, searches.Search{
		Query: asked.GetQuery(), Previous: row.GetPreviousQuery(), Session: row.GetSession(), Ranks: row.GetRanks(),
		Empty: asked.GetHits() == 0, Late: row.GetLate(), Dropped: int64(asked.GetDropped()),
	})
}
