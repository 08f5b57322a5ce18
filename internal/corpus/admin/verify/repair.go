package verify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/indexer"
)

const (
	// repairKey marks the records that a repair writes only for their side effect.
	repairKey = "termflow:repair"
	// mostFiller is how far a partition is moved on to overtake an entry's
	// version. Beyond that, new indices are the cheaper way.
	mostFiller = 100_000
	// blindFiller overtakes the version of an entry that was deleted by hand,
	// which no scan shows.
	blindFiller = 1000
	// rounds are for causes, for the scores that those did not put right, and
	// for index entries that no write displaces.
	rounds = 3
)

// Repair mends a report's differences, and returns the report of a fresh
// verification after it. The timeout bounds each wait for running services.
func (v *Verifier) Repair(ctx context.Context, report *Report, timeout time.Duration) (*Report, error) {
	for round := 1; round <= rounds && len(report.Differences) > 0; round++ {
		v.Corpus.Options.Observer.Step("repairing")
		var err error
		if needsRebuild(report, round) {
			err = v.rebuild(ctx)
		} else {
			err = v.request(ctx, report, round)
		}
		if err == nil {
			err = v.settle(ctx, timeout)
		}
		if err == nil {
			report, err = v.Verify(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return report, nil
}

func needsRebuild(report *Report, round int) bool {
	onlyIndices := report.Differences[0].Place.rank() >= InIndices.rank()
	return report.indexLost || round == rounds && onlyIndices && report.Settled ||
		slices.ContainsFunc(report.Differences, func(d Difference) bool { return d.ahead > mostFiller })
}

// request asks the owners of what differs to publish it again.
func (v *Verifier) request(ctx context.Context, report *Report, round int) error {
	has := func(place Place) bool {
		return slices.ContainsFunc(report.Differences, func(d Difference) bool { return d.Place == place })
	}
	// Wrong frequencies skew nearly every score, and mending them rescores those.
	scoresFollow := round == 1 && has(InFrequencies)
	var ids []string
	for _, difference := range report.Differences {
		place := difference.Place
		follows := scoresFollow && (place == InScores || place == InKeywordsIndex)
		if place != InFrequencies && place != InIndices && !follows && record.CheckID(difference.Subject) == nil {
			ids = append(ids, difference.Subject)
		}
	}
	records := v.filler(report, round)
	if has(InFrequencies) {
		records = append(records, v.emptyPatches(report)...)
	}
	if err := v.Corpus.Pipeline.Kafka.Produce(ctx, records); err != nil {
		return err
	}
	if has(InIndices) {
		index, err := v.Corpus.Index(ctx)
		if err == nil {
			err = indexer.New(v.Corpus.Pipeline, index, v.Indexer, nil).Show(ctx, report.epoch)
		}
		if err != nil {
			return err
		}
	}
	slices.Sort(ids)
	return v.Corpus.Pipeline.Requests.Reload(ctx, slices.Compact(ids))
}

// emptyPatches change no df. Each partition's owner answers a record that it
// did not write with a snapshot.
func (v *Verifier) emptyPatches(report *Report) []kafka.Record {
	topic := v.Corpus.Pipeline.EpochTopic(report.epoch.Number, topology.Frequencies)
	var patches []kafka.Record
	for partition, documents := range report.partitionSizes {
		value, _ := record.MarshalInline(&pb.Share{Sequence: math.MaxUint32, Documents: documents}) // only text can fail to encode
		patches = append(patches, kafka.Record{Topic: topic, Partition: partition, Key: []byte(repairKey), Value: value})
	}
	return patches
}

// filler returns deletions of a document that never was. They use up offsets,
// so that the next real record outranks an entry whose version was raised by hand.
func (v *Verifier) filler(report *Report, round int) []kafka.Record {
	type partition struct {
		topic string
		index int
	}
	needed := map[partition]int64{}
	for _, difference := range report.Differences {
		if difference.Place.rank() <= InIndices.rank() {
			continue
		}
		at := partition{feeder(v.Corpus.Pipeline.Topology, report.epoch.Number, difference.Place), record.PartitionOf(difference.Subject, v.Corpus.Pipeline.Settings.Partitions())}
		needed[at] = max(needed[at], difference.ahead)
		if round > 1 && difference.Problem == problemMissing {
			needed[at] = max(needed[at], blindFiller)
		}
	}
	var records []kafka.Record
	for at, count := range needed {
		records = append(records, slices.Repeat([]kafka.Record{{Topic: at.topic, Partition: at.index, Key: []byte(repairKey)}}, int(count))...)
	}
	return records
}

func (v *Verifier) rebuild(ctx context.Context) error {
	c := v.Corpus
	if len(c.Pipeline.Settings.Epochs()) > 1 {
		return errors.New("only new indices can mend this, and a rebuild has begun; let `termflow rebuild` finish it")
	}
	if err := c.LockWriter(); err != nil {
		return fmt.Errorf("only a rebuild can mend the indices: %w", err)
	}
	c.Options.Observer.Rebuilding("only new indices can mend this")
	_, err := c.Rebuild(ctx, corpus.RebuildRequest{})
	return err
}

// settle does the queued work, or waits for the services to.
func (v *Verifier) settle(ctx context.Context, timeout time.Duration) error {
	if drained, err := v.Corpus.Drain(ctx); drained || err != nil {
		return err
	}
	v.Corpus.Options.NoIndex = v.Indexer == topology.NoIndexer // what is not verified is not waited for
	err := v.Corpus.Wait(ctx, timeout)
	if errors.Is(err, corpus.ErrNotSettled) {
		return fmt.Errorf("the repairs are queued, but %w; then verify again", err)
	}
	return err
}

// MendDamage rebuilds an epoch that is known to be damaged, since comparing it would
// tell nothing. Without repair, it returns the damage as an error.
func MendDamage(ctx context.Context, c *corpus.Corpus, repair bool) error {
	active, err := c.Pipeline.Settings.Active()
	if err != nil || !c.Pipeline.Settings.Damaged(active.Number) {
		return err
	}
	if repair {
		c.Options.Observer.Rebuilding(health.DamageReason)
		if drained, err := c.Drain(ctx); drained || err != nil {
			return err
		}
	}
	fix := "run `termflow rebuild`"
	if c.Options.Embedded() {
		fix = "mend it with --repair, or let `termflow run` finish"
	}
	return fmt.Errorf("%s; %s", health.DamageReason, fix)
}
