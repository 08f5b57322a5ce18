package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/platform/retry"
)

const (
	// drainTimeout is how long a batch may run on after a rebalance or SIGTERM.
	// A longer one is abandoned uncommitted, and its next owner does it again.
	drainTimeout     = 5 * time.Second
	rebalanceTimeout = 30 * time.Second
	rejoinBackoff    = 250 * time.Millisecond
)

// Stage is one step of the chain, run as a consumer group.
//
// The loop that runs it keeps two rules, so that stages need not. An input
// offset is committed only after Process has returned for it. And every offset
// of an output partition is accounted for: a record that its owner did not see
// acknowledged goes to Redo.
type Stage struct {
	Name   string // for logs and metrics
	Group  string
	Inputs []string
	// Outputs are the topics that the stage alone writes, partitioned like its
	// inputs. The group's offsets in them are the checkpoints of the accounting.
	Outputs []string
	// Foreign means that others write the stage's one input, and may delete,
	// recreate or repartition it.
	Foreign bool
	// InTimeOrder means that the inputs are merged by their records' Time, as far as they have any to merge.
	InTimeOrder bool
	// Changelog means that the stage restores its state from its outputs. Offsets are then
	// committed only while those hold, up to their checkpoints, just what the inputs have caused.
	Changelog bool
	// CommitTag, if set, begins the commits' metadata. Offsets that were committed
	// under another tag are void, so the stage starts over when it changes.
	CommitTag string
	// FetchBytes, if set, shrinks the fetches of a stage that gains nothing from
	// large batches. A broker sends at least one whole batch regardless.
	FetchBytes int32
	// BatchTime, if set, sizes each batch to take about this long, so that the
	// offsets of a stage with slow records show how far it has come.
	BatchTime time.Duration
	// StateDir, if set, is the folder of the stage's local state. The member notes its
	// partitions there, to ask for the same ones after a restart.
	StateDir string
	// Open takes over one partition, restoring whatever state it needs. Its
	// context ends when the partition is taken away.
	Open func(context.Context, *Partition) (Task, error)
}

// Task is a stage's work on one partition. Its functions are never called
// concurrently. They wait out outages; an error from one stops the service.
type Task struct {
	// Process handles records in their input's order. They are all of one, unless InTimeOrder is set.
	Process func(context.Context, []Record) error
	// Redo makes sure that the keys of these records, of one output, will be
	// written again from the truth. A stage with outputs must have it.
	Redo func(ctx context.Context, suspects []Record) error
	// Tick does a short piece of work that no record asks for, and says how soon
	// it wants to run again. It also runs after every batch and every Wake.
	Tick func(context.Context) (time.Duration, error)
	Wake <-chan struct{}
	// CommitMetadata gives a short text to commit with the offsets. Unlike a record
	// it cannot land late, because the group refuses a former owner's commits.
	CommitMetadata func() string
	// Close runs when the partition is given up.
	Close func()
}

// Run works as a member of the stage's group until ctx ends, which is no error.
func (c *Client) Run(ctx context.Context, stage Stage) error {
	balancer := newBalancer(stage.StateDir)
	group, err := kafkago.NewConsumerGroup(kafkago.ConsumerGroupConfig{
		ID: stage.Group, Brokers: c.options.Brokers, Dialer: c.dialer,
		// Subscribing to the outputs keeps their checkpoints from expiring.
		Topics:            slices.Concat(stage.Inputs, stage.Outputs),
		GroupBalancers:    []kafkago.GroupBalancer{balancer},
		SessionTimeout:    c.options.SessionTimeout,
		HeartbeatInterval: min(time.Second, c.options.SessionTimeout/6),
		RebalanceTimeout:  rebalanceTimeout,
		JoinGroupBackoff:  rejoinBackoff,
	})
	if err != nil {
		return fmt.Errorf("group %s: %w", stage.Group, err)
	}
	defer leave(group)
	defer c.stages.Delete(stage.Group)
	c.metrics.declare(stage)

	c.stages.Store(stage.Group, fmt.Errorf("%s is joining its group", stage.Name))
	for {
		generation, err := retry.Value(ctx, c.retrier, "join the consumer group", func() (*kafkago.Generation, error) {
			generation, err := group.Next(ctx)
			if err != nil {
				return nil, c.explain(err)
			}
			return generation, nil
		})
		if err == nil {
			err = c.runGeneration(ctx, stage, generation, balancer)
		}
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", stage.Name, err)
		}
	}
}

// leave hands the partitions over at once, but does not let a stuck
// coordinator hold up a shutdown.
func leave(group *kafkago.ConsumerGroup) {
	left := make(chan struct{})
	go func() {
		defer close(left)
		_ = group.Close() // it returns no error
	}()
	select {
	case <-left:
	case <-time.After(drainTimeout):
	}
}

// errFenced means that the group has moved on without this member.
var errFenced = errors.New("the partition has a new owner")

// errRevoked is why a generation's context ends in a rebalance.
var errRevoked = fmt.Errorf("the group is rebalancing: %w", context.Canceled)

// runGeneration runs the assigned partitions until the group rebalances.
func (c *Client) runGeneration(ctx context.Context, stage Stage, generation *kafkago.Generation, balancer *balancer) error {
	ctx, revoke := context.WithCancelCause(ctx)
	defer revoke(nil)
	done := make(chan struct{})
	defer close(done)
	// The member rejoins only once this returns, so no two generations overlap.
	generation.Start(func(member context.Context) {
		select {
		case <-member.Done():
			revoke(errRevoked)
			<-done
		case <-done:
		}
	})

	partitions := c.assigned(stage, generation)
	numbers := slices.Sorted(maps.Keys(partitions))
	c.log.Info("partitions assigned", zap.String("stage", stage.Name), zap.Int("count", len(partitions)),
		zap.Int32("generation", generation.ID), zap.Ints("partitions", numbers))
	if err := balancer.hold(numbers, time.Now()); err != nil {
		c.log.Warn("after a restart, this instance may get other partitions", zap.String("stage", stage.Name), zap.Error(err))
	}
	c.stages.Store(stage.Group, fmt.Errorf("%s is restoring its state", stage.Name))

	tasks, ctx := errgroup.WithContext(ctx)
	var opening sync.WaitGroup
	for _, partition := range partitions {
		opening.Add(1)
		tasks.Go(func() error { return partition.run(ctx, opening.Done) })
	}
	tasks.Go(func() error { return c.inspect(ctx, partitions) })
	opening.Wait()
	if ctx.Err() == nil {
		c.stages.Store(stage.Group, nil)
	}
	<-ctx.Done()
	if err := tasks.Wait(); !errors.Is(err, errFenced) && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (c *Client) assigned(stage Stage, generation *kafkago.Generation) map[int]*Partition {
	partitions := map[int]*Partition{}
	for topic, assignments := range generation.Assignments {
		for _, assignment := range assignments {
			p := partitions[assignment.ID]
			if p == nil {
				p = &Partition{
					Index: assignment.ID, client: c, stage: stage, generation: generation, inspected: make(chan map[place]int64, 1),
					positions: map[string]int64{}, ledgers: map[string]*ledger{},
				}
				partitions[assignment.ID] = p
			}
			p.places = append(p.places, place{topic, assignment.ID})
			p.uncommitted = p.uncommitted || assignment.Offset < 0
			if offset := max(assignment.Offset, 0); slices.Contains(stage.Outputs, topic) {
				p.ledgers[topic] = &ledger{checkpoint: offset}
			} else {
				p.positions[topic] = offset
			}
		}
	}
	return partitions
}

// Ready says why this client's stages are not working yet, or returns nil.
func (c *Client) Ready() error {
	unready := errors.New("no stage is running yet")
	for _, reason := range c.stages.Range {
		unready, _ = reason.(error)
		if unready != nil {
			break
		}
	}
	return unready
}
