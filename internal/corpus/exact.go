package corpus

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/shares"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/internal/ranking/vector"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// errDamaged means that an offloaded vector or share is lost. The epoch has been
// marked, so that chooseEpoch replaces it.
var errDamaged = errors.New("an offloaded value is damaged or missing, even after a rebuild; check the disk or bucket of --offload-path")

// Printer takes exact scores in two steps, so that the costly one can use every core.
type Printer struct {
	// Encode is called concurrently and in any order.
	Encode func(id string, scores *pb.Scores) ([]byte, error)
	// Print gets the results in id order. They are valid only during the call.
	Print func(id string, encoded []byte) error
	// Flush follows the last of them.
	Flush func() error
}

// printExactScores prints the selected live documents, with their top terms scored
// afresh from the published vectors and frequencies. Unlike the scores topic,
// these have no tolerance. It prints nothing if it returns errDamaged.
func (c *Corpus) printExactScores(ctx context.Context, epoch settings.Epoch, top int, selected func(id string) bool, printer Printer) error {
	frequencies := shares.NewFollower(c.Pipeline, epoch.Number)
	if err := frequencies.Load(ctx); err != nil {
		return err
	}
	if lost, err := c.hasLostShare(ctx, epoch, frequencies.Table); err != nil {
		return err
	} else if lost {
		return cmp.Or(c.Pipeline.Settings.MarkDamaged(ctx, epoch.Number), errDamaged)
	}
	topic := c.Pipeline.EpochTopic(epoch.Number, topology.TermCounts)
	ends, err := c.Pipeline.Kafka.Ends(ctx, kafka.Layout{topic: c.Pipeline.Settings.Partitions()})
	if err != nil {
		return err
	}
	results, err := newSpool(printer)
	if err != nil {
		return err
	}
	defer results.close()

	var lostVector atomic.Bool
	readers, readCtx := errgroup.WithContext(ctx)
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for partition, end := range ends[topic] {
		readers.Go(func() error {
			ranker, err := scoring.NewRanker(epoch.Analysis, scoring.Options{Top: top})
			if err != nil {
				return err
			}
			s := &partitionScorer{c, ranker, frequencies.Table, selected, results, map[string]bool{}}
			err = c.Pipeline.Kafka.Read(readCtx, topic, partition, 0, end, func(batch kafka.Batch) error { return s.scoreBatch(readCtx, batch) })
			if len(s.lost) > 0 {
				lostVector.Store(true)
			}
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	if lostVector.Load() {
		return cmp.Or(c.Pipeline.Settings.MarkDamaged(ctx, epoch.Number), errDamaged)
	}
	return errors.Join(results.print(), printer.Flush())
}

// partitionScorer scores one partition of term-counts.
type partitionScorer struct {
	corpus   *Corpus
	ranker   *scoring.Ranker
	table    *frequency.Table
	selected func(id string) bool
	results  *spool
	lost     map[string]bool // the ids whose latest vector so far is damaged or missing
}

func (s *partitionScorer) scoreBatch(ctx context.Context, batch kafka.Batch) error {
	for _, record := range kafka.Latest(batch.Records) {
		id := string(record.Key)
		if !s.selected(id) {
			continue
		}
		delete(s.lost, id)
		scores, err := s.corpus.score(ctx, s.ranker, s.table, record)
		switch {
		case payload.IsLostValue(err):
			s.lost[id] = true
		case payload.Unreadable(err): // tfidf does not count it either
		case err != nil:
			return err
		}
		if err := s.results.put(id, scores); err != nil {
			return err
		}
	}
	return nil
}

// hasLostShare tells a table that lacks a lost value from one that was read
// between a late write and its redo.
func (c *Corpus) hasLostShare(ctx context.Context, epoch settings.Epoch, table *frequency.Table) (lost bool, err error) {
	if table.Whole() {
		return false, nil
	}
	err = c.Pipeline.Records.ReadAll(ctx, c.Pipeline.EpochTopic(epoch.Number, topology.Frequencies), func(record kafka.Record) error {
		err := c.Pipeline.Payloads.With(ctx, record, func([]byte) error { return nil })
		lost = lost || payload.IsLostValue(err)
		if payload.Unreadable(err) {
			return nil
		}
		return err
	})
	return lost, err
}

func (c *Corpus) score(ctx context.Context, ranker *scoring.Ranker, table *frequency.Table, rec kafka.Record) (scores *pb.Scores, err error) {
	if rec.Value == nil {
		return nil, nil //nolint:nilnil // a deleted document has no scores
	}
	err = c.Pipeline.Payloads.With(ctx, rec, func(payload []byte) error {
		counts, err := vector.DecodeTermCounts(payload)
		if err == nil {
			table.View(func(corpus frequency.View) { scores = ranker.Score(counts, corpus) })
		}
		return record.BadData(err)
	})
	return scores, err
}
