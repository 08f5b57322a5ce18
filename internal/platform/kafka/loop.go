package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/platform/retry"
)

// run owns the partition until ctx ends, then finishes its batch and commits.
func (p *Partition) run(ctx context.Context, opened func()) error {
	defer p.client.metrics.forget(p)
	task, err := p.open(ctx)
	opened()
	if err != nil {
		return err
	}
	if task.Close != nil {
		defer task.Close()
	}

	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() {
		if p.client.retrier.Trouble() != nil {
			abandon() // in an outage the batch would only use up its time
		}
		time.AfterFunc(p.drainTime(ctx), abandon)
	})()

	deliveries, stopReading := p.readInputs(ctx)
	defer stopReading()
	tick := time.NewTimer(time.Hour)
	defer tick.Stop()

	ends := p.openedAt
	for ctx.Err() == nil {
		if err := p.account(work, task, ends); err != nil {
			return err
		}
		if task.Tick != nil {
			wait, err := task.Tick(work)
			if err != nil {
				return err
			}
			tick.Reset(wait)
		}
		if err := p.commit(work); err != nil {
			return err
		}
		select {
		case next := <-deliveries:
			err = p.process(work, task, next)
		case ends = <-p.inspected:
			p.reportLag(ends)
		case <-tick.C:
		case <-task.Wake:
		case <-ctx.Done():
		}
		if err != nil {
			return err
		}
	}
	return p.commit(work)
}

// drainTime is how long the batch in hand may go on once ctx has ended. In a
// rebalance no heartbeats are sent meanwhile. A member that outstayed its session
// would have to join anew, and two of them would evict each other for ever.
func (p *Partition) drainTime(ctx context.Context) time.Duration {
	if errors.Is(context.Cause(ctx), errRevoked) {
		return min(drainTimeout, p.client.options.SessionTimeout/3)
	}
	return drainTimeout
}

func (p *Partition) open(ctx context.Context) (Task, error) {
	ends, err := p.client.endsOf(ctx, p.places)
	if err != nil {
		return Task{}, err
	}
	p.reportLag(ends)
	for topic := range p.positions {
		commits, err := p.client.Committed(ctx, p.stage.Group, Layout{topic: p.Index + 1})
		if err != nil {
			return Task{}, err
		}
		p.metadata = commits[topic][p.Index].Metadata
		break // every input has the same
	}
	p.openedAt = ends
	if tag := p.stage.CommitTag; p.uncommitted || !strings.HasPrefix(p.metadata, tag) {
		p.startOver(tag)
	}
	for at, end := range ends {
		if position := p.Position(at.topic); position > end {
			return Task{}, fmt.Errorf(
				"group %s is at offset %d of topic %s, partition %d, which ends at %d: the topic was recreated or lost data; run `termflow reset` and load again",
				p.stage.Group, position, at.topic, at.partition, end)
		}
	}
	if !p.uncommitted { // else even zeros are committed, so that the next owner can tell them from none
		p.committed = p.commits()
	}
	task, err := p.stage.Open(ctx, p)
	p.newMetadata = task.CommitMetadata
	return task, err
}

// startOver forgets offsets that were committed under another tag, or of which only some are left.
func (p *Partition) startOver(tag string) {
	p.metadata = tag
	for topic := range p.positions {
		p.positions[topic] = 0
	}
	for topic := range p.ledgers {
		p.ledgers[topic] = &ledger{}
	}
}

func (p *Partition) process(ctx context.Context, task Task, batch delivery) error {
	if batch.err != nil {
		return batch.err
	}
	if records := batch.records; len(records) > 0 {
		volumes := volumesOf(records) // first, since the task may filter them in place
		began := time.Now()
		if err := task.Process(ctx, records); err != nil {
			return err
		}
		p.sizeBatches(len(records), time.Since(began))
		for topic, volume := range volumes {
			p.client.metrics.consumed.add(volume.records, volume.bytes, p.stage.Name, topic)
		}
	}
	maps.Copy(p.positions, batch.next)
	return nil
}

// account hands the task every output record that we did not write. That is
// a paused former owner's late write, our own attempt landing after its retry,
// or what the last owner wrote after its final commit.
func (p *Partition) account(ctx context.Context, task Task, ends map[place]int64) error {
	for _, topic := range p.stage.Outputs {
		ledger := p.ledgers[topic]
		if ledger == nil {
			return fmt.Errorf("topic %s has no partition %d, so it does not match the stage's inputs", topic, p.Index)
		}
		for {
			gap, found := ledger.gap(ends[place{topic, p.Index}])
			if !found {
				break
			}
			if err := p.redo(ctx, task, topic, gap); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Partition) redo(ctx context.Context, task Task, topic string, gap span) error {
	return p.client.Read(ctx, topic, p.Index, gap.from, gap.to, func(batch Batch) error {
		// If we are the one who was paused, the gap is the rightful owner's work.
		if err := p.confirm(ctx); err != nil {
			return err
		}
		p.client.metrics.suspects.WithLabelValues(topic).Add(float64(len(batch.Records)))
		if suspects := slices.DeleteFunc(batch.Records, p.ledgers[topic].repeated); len(suspects) > 0 {
			p.client.log.Info("redoing records that this instance did not write", zap.String("topic", topic),
				zap.Int("partition", p.Index), zap.Int("records", len(suspects)))
			if err := task.Redo(ctx, suspects); err != nil {
				return err
			}
		}
		p.ledgers[topic].settle(batch.Next)
		return nil
	})
}

// inspectEvery is how often owners look for records that landed in their
// outputs behind their backs.
const inspectEvery = time.Second

// inspect keeps telling the partitions where their topics end. It asks once for
// all of them, since a request costs the broker far more than a partition in it.
func (c *Client) inspect(ctx context.Context, partitions map[int]*Partition) error {
	var places []place
	for _, p := range partitions {
		places = append(places, p.places...)
	}
	return retry.Every(ctx, inspectEvery, func() error {
		ends, err := c.endsOf(ctx, places)
		if err != nil {
			return err
		}
		for _, p := range partitions {
			select {
			case <-p.inspected: // a busy partition wants only the latest
			default:
			}
			p.inspected <- ends
		}
		return nil
	})
}
