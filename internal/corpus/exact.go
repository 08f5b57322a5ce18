package corpus

import (
	"context"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/frequency"
	"github.com/termflow/termflow/internal/message"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/scoring"
	"github.com/termflow/termflow/internal/stream"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Printer takes exact scores in two steps, so that the costly one can use every core.
type Printer struct {
	// Encode is called concurrently and in any order.
	Encode func(id string, scores *pb.Scores) ([]byte, error)
	// Print gets the results in id order. They are valid only during the call.
	Print func(id string, encoded []byte) error
}

// ExactScores prints the selected live documents, with their top terms scored
// afresh from the published vectors and frequencies. Unlike the scores topic,
// these have no tolerance.
func (c *Corpus) ExactScores(ctx context.Context, epoch pipeline.Epoch, top int, selected func(id string) bool, printer Printer) error {
	frequencies := frequency.NewFollower(c.Pipeline, epoch.Number)
	if err := frequencies.Load(ctx); err != nil {
		return err
	}
	topic := c.EpochTopic(epoch.Number, pipeline.TermCounts)
	ends, err := c.Kafka.Ends(ctx, stream.Layout{topic: c.Partitions()})
	if err != nil {
		return err
	}
	results, err := newSpool(printer)
	if err != nil {
		return err
	}
	defer results.close()

	readers, readCtx := errgroup.WithContext(ctx)
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for partition, end := range ends[topic] {
		readers.Go(func() error {
			ranker, err := scoring.NewRanker(epoch.Analysis, scoring.Options{Top: top})
			if err != nil {
				return err
			}
			return c.Kafka.Read(readCtx, topic, partition, 0, end, func(batch stream.Batch) error {
				for _, record := range stream.Latest(batch.Records) {
					if id := string(record.Key); selected(id) {
						scores, err := c.score(readCtx, ranker, frequencies.Table, record)
						if err = errors.Join(err, results.put(id, scores)); err != nil {
							return err
						}
					}
				}
				return nil
			})
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	return results.print()
}

// score returns nil for a record that tfidf does not count either.
func (c *Corpus) score(ctx context.Context, ranker *scoring.Ranker, table *frequency.Table, record stream.Record) (scores *pb.Scores, err error) {
	if record.Value == nil {
		return nil, nil //nolint:nilnil // a deleted document has no scores
	}
	err = c.WithPayload(ctx, record, func(payload []byte) error {
		counts, err := message.DecodeTermCounts(payload)
		if err == nil {
			table.View(func(corpus frequency.Corpus) { scores = ranker.Score(counts, corpus) })
		}
		return pipeline.BadData(err)
	})
	if pipeline.Unreadable(err) {
		err = nil
	}
	return scores, err
}
