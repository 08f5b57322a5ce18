package chaos_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/internal/corpus/admin/gc"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
)

const valuesCollected = "offloaded values removed by gc"

// operate runs a command until it succeeds, and returns all that it printed. A
// command does not wait for Kafka, so that is the one failure that it may have.
func (r *round) operate(ctx context.Context, args ...string) (printed string, err error) {
	var failure error
	err = rig.Await(ctx, func(ctx context.Context) error {
		result := rig.Run(ctx, r.t, r.Command("termflow", args...))
		if printed += result.Stdout; result.Status == 0 {
			return nil
		}
		lines := strings.Split(strings.TrimSpace(result.Stderr), "\n")
		err := fmt.Errorf("termflow %s: status %d: %s", args[0], result.Status, result.Stderr)
		if result.Status != 1 || !strings.Contains(lines[len(lines)-1], "Kafka at ") {
			failure = err
			return nil
		}
		r.logf("termflow %s is run again after: %s", args[0], lines[len(lines)-1])
		r.count("commands run again because Kafka was away", 1)
		return err
	})
	return printed, errors.Join(failure, err)
}

// collect has compaction orphan some offloaded values, and runs gc, which marks
// those and removes the ones that it marked the last time.
//
// The grace period is the time since then, the shortest with which gc removes
// all that it may. That is safe however long a fault holds up an upload's record,
// because the pipeline has settled at a checkpoint in between.
func (r *round) collect(ctx context.Context, _ *rand.Rand) error {
	if err := r.orphanValues(ctx); err != nil {
		return err
	}
	first, grace := r.collected.IsZero(), time.Since(r.began)
	if !first {
		grace = time.Since(r.collected)
	}
	printed, err := r.operate(ctx, "gc", "--grace", grace.String(), "--format", "jsonl")
	if err != nil {
		return err
	}
	r.collected = time.Now()
	var total gc.Result
	for line := range strings.Lines(printed) {
		var result gc.Result
		if err := json.Unmarshal([]byte(line), &result); err != nil {
			return err
		}
		total.Waiting, total.Removed = total.Waiting+result.Waiting, total.Removed+result.Removed
	}
	if total.Waiting == 0 || first != (total.Removed == 0) {
		return fmt.Errorf("it left %d values waiting and removed %d, with a grace period of %s", total.Waiting, total.Removed, grace)
	}
	r.count(valuesCollected, total.Removed)
	return nil
}

func (r *round) orphanValues(ctx context.Context) error {
	var doomed []kafka.Record
	err := rig.Await(ctx, func(ctx context.Context) error {
		records, err := r.Records(ctx, topology.Documents)
		doomed = slices.DeleteFunc(replacedIn(records), func(record kafka.Record) bool { return rig.OffloadedAt(record) == "" })
		if err == nil && len(doomed) == 0 {
			err = errors.New("no offloaded document has been replaced")
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.compact(ctx, doomed[:1], leaveToChurn)
}

// rebuild kills a rebuild once it has begun its epoch, and has the same command finish it.
func (r *round) rebuild(ctx context.Context, _ *rand.Rand) error {
	old := r.Epoch()
	doomed, kill := context.WithCancel(ctx)
	defer kill()
	ended := make(chan error, 1)
	go func() {
		_, err := r.operate(doomed, "rebuild")
		ended <- err
	}()
	err := rig.Await(ctx, func(ctx context.Context) error {
		err := r.Pipeline.Settings.Refresh(ctx)
		if err == nil && len(ended) == 0 && int(r.Pipeline.Settings.Definition().GetLastEpoch()) == old {
			err = errors.New("no epoch has begun")
		}
		return err
	})
	if len(ended) > 0 {
		err = errors.Join(err, <-ended)
	} else {
		kill()
		<-ended
	}
	if err != nil {
		return err
	}

	if _, err := r.operate(ctx, "rebuild"); err != nil {
		return err
	}
	return rig.Await(ctx, func(ctx context.Context) error {
		if err := r.Pipeline.Settings.Refresh(ctx); err != nil {
			return err
		}
		left, err := r.Pipeline.Kafka.Describe(ctx, topology.TopicNames(r.Pipeline.EpochTopics(old))...)
		if err == nil && (r.Epoch() == old || len(left.Topics) > 0) {
			err = fmt.Errorf("epoch %d is active, and these topics of epoch %d are left: %v", r.Epoch(), old, left.Topics)
		}
		return err
	})
}
