package pipeline

import (
	"context"
	"crypto/rand"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Definition returns the pipeline's definition as last read. Do not modify it.
func (p *Pipeline) Definition() *pb.Definition {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.definition
}

// Refresh reads what is new in the settings topic.
func (p *Pipeline) Refresh(ctx context.Context) error {
	topic := p.Topic(Settings)
	ends, err := p.Kafka.Ends(ctx, kafka.Layout{topic: 1})
	if err != nil {
		return err
	}
	p.mu.Lock()
	from := p.definitionNext
	p.mu.Unlock()
	return p.Kafka.Read(ctx, topic, 0, from, ends[topic][0], p.applySettings)
}

func (p *Pipeline) applySettings(batch kafka.Batch) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, record := range batch.Records {
		proposed := &pb.Definition{}
		if err := UnmarshalInline(record.Value, proposed); err != nil || proposed.GetRevision() != p.definition.GetRevision()+1 {
			continue // a writer that lost the race, or no definition at all
		}
		if version := proposed.GetFormatVersion(); version > FormatVersion {
			return fmt.Errorf("the pipeline has format %d and this termflow knows up to %d; upgrade termflow", version, FormatVersion)
		}
		p.definition = proposed
	}
	p.definitionNext = max(p.definitionNext, batch.Next)
	return nil
}

// Update changes the definition. It calls change on the newest one, again and
// again, until change has nothing left to do; so change must be idempotent.
func (p *Pipeline) Update(ctx context.Context, change func(*pb.Definition) error) error {
	for wrote := false; ; wrote = true {
		if err := p.Refresh(ctx); err != nil {
			return err
		}
		current := p.Definition()
		next := &pb.Definition{}
		proto.Merge(next, current)
		if err := change(next); err != nil {
			return err
		}
		switch done := proto.Equal(next, current); {
		case done && wrote:
			return p.Sync()
		case done:
			return nil
		}
		next.Revision++
		value, err := MarshalInline(next)
		if err != nil {
			return err
		}
		key := fmt.Appendf(nil, "%d-%s", next.GetRevision(), rand.Text())
		if err := p.Kafka.Produce(ctx, []kafka.Record{{Topic: p.Topic(Settings), Key: key, Value: value}}); err != nil {
			return err
		}
	}
}

// Sync makes safe the topics that no source can bring back. It must come before
// a write to them is confirmed.
func (p *Pipeline) Sync() error {
	if p.SyncTopics == nil {
		return nil
	}
	return p.SyncTopics(p.Topic(Settings), p.Topic(Metadata))
}
