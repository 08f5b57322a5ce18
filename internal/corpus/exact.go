package corpus

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/shares"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/parallel"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// errDamaged means that an offloaded vector or share is lost. The epoch has been
// marked, so that chooseEpoch replaces it.
var errDamaged = errors.New("an offloaded value is damaged or missing, even after a rebuild; check the disk or bucket of --offload-path")

// Printer takes exact scores in two steps, so that the costly one can use every core.
type Printer struct {
	// Encode is called concurrently and in any order.
	Encode func(id string, scores *pb.Scores) ([]byte, error)
	// Print gets the results in id order.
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
	results, err := disk.NewSpool() // with --top 0, the scores outgrow the corpus
	if err != nil {
		return err
	}
	defer results.Close()

	var lostVector atomic.Bool
	err = parallel.Each(ctx, c.Pipeline.Settings.Partitions(), runtime.GOMAXPROCS(0), func(ctx context.Context, partition int) error {
		ranker, err := scoring.NewRanker(epoch.Analysis, scoring.Options{Top: top})
		if err != nil {
			return err
		}
		s := &partitionScorer{c.Pipeline.Payloads, ranker, frequencies.Table, selected, printer, results, map[string]bool{}}
		err = c.Pipeline.Kafka.ReadToEnd(ctx, topic, partition, 0, func(batch kafka.Batch) error { return s.scoreBatch(ctx, batch) })
		if len(s.lost) > 0 {
			lostVector.Store(true)
		}
		return err
	})
	if err != nil {
		return err
	}
	if lostVector.Load() {
		return cmp.Or(c.Pipeline.Settings.MarkDamaged(ctx, epoch.Number), errDamaged)
	}
	return errors.Join(printer.printAll(results), printer.Flush())
}

func (p Printer) printAll(results *disk.Spool) error {
	for _, id := range results.Keys() {
		encoded, err := results.Get(id)
		if err == nil {
			err = p.Print(id, encoded)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// partitionScorer scores one partition of term-counts.
type partitionScorer struct {
	payloads *payload.Store
	ranker   *scoring.Ranker
	table    *frequency.Table
	selected func(id string) bool
	printer  Printer
	results  *disk.Spool
	lost     map[string]bool // the ids whose latest vector so far is damaged or missing
}

func (s *partitionScorer) scoreBatch(ctx context.Context, batch kafka.Batch) error {
	for _, rec := range kafka.Latest(batch.Records) {
		id := string(rec.Key)
		if !s.selected(id) {
			continue
		}
		delete(s.lost, id)
		s.results.Delete(id)
		if rec.Value == nil {
			continue
		}
		switch err := s.payloads.With(ctx, rec, record.DecodingCounts(func(counts *pb.TermCounts) error { return s.score(id, counts) })); {
		case payload.IsLostValue(err):
			s.lost[id] = true
		case payload.Unreadable(err): // tfidf does not count it either
		case err != nil:
			return err
		}
	}
	return nil
}

func (s *partitionScorer) score(id string, counts *pb.TermCounts) error {
	var scores *pb.Scores
	s.table.View(func(corpus frequency.View) { scores = s.ranker.Score(counts, corpus) })
	encoded, err := s.printer.Encode(id, scores)
	if err != nil {
		return err
	}
	return s.results.Put(id, encoded)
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
