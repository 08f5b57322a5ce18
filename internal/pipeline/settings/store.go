// Package settings keeps what shapes a pipeline's state in the settings topic:
// its partitions, topic ids, epochs, analysis and export. Each source's last scan is there too.
package settings

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// FormatVersion covers the keys, values and headers of all the pipeline's topics.
const FormatVersion = 2

// Store is the settings topic, and the definition that it holds. It is safe for concurrent use.
type Store struct {
	Kafka    *kafka.Client
	Topology *topology.Topology
	// SyncTopics makes topics outlast a power cut. It is nil on a cluster,
	// whose replicas see to that.
	SyncTopics func(topics ...string) error

	mu         sync.Mutex
	definition *pb.Definition
	next       int64 // how far the topic has been read
	changed    chan struct{}
	scans      map[string]proto.Message // by key; see scans.go
}

// Definition returns the pipeline's definition as last read. Do not modify it.
func (s *Store) Definition() *pb.Definition {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.definition
}

// Partitions returns the partition count that the pipeline's topics share.
func (s *Store) Partitions() int { return int(s.Definition().GetPartitions()) }

// Changed returns a channel that is closed once a newer definition has been read.
func (s *Store) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

// WaitWhile returns once a Refresh has made a condition false, or with the error of ctx.
func (s *Store) WaitWhile(ctx context.Context, holds func() bool) error {
	for changed := s.Changed(); holds(); changed = s.Changed() {
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Load is Refresh for a pipeline that may not exist.
func (s *Store) Load(ctx context.Context) error {
	cluster, err := s.Kafka.Describe(ctx, s.Topology.Topic(topology.Settings))
	if err != nil || len(cluster.Topics) == 0 {
		return err
	}
	return s.Refresh(ctx)
}

// Refresh reads what is new in the settings topic.
func (s *Store) Refresh(ctx context.Context) error {
	s.mu.Lock()
	from := s.next
	s.mu.Unlock()
	return s.Kafka.ReadToEnd(ctx, s.Topology.Topic(topology.Settings), 0, from, s.apply)
}

func (s *Store) apply(batch kafka.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rec := range batch.Records {
		if s.applyScan(rec) {
			continue
		}
		proposed := &pb.Definition{}
		if err := record.UnmarshalInline(rec.Value, proposed); err != nil || proposed.GetRevision() != s.definition.GetRevision()+1 {
			continue // a writer that lost the race, or no definition at all
		}
		if version := proposed.GetFormatVersion(); version > FormatVersion {
			return fmt.Errorf("the pipeline has format %d and this termflow knows up to %d; upgrade termflow", version, FormatVersion)
		}
		s.definition = proposed
		if s.changed != nil {
			close(s.changed)
			s.changed = nil
		}
	}
	s.next = max(s.next, batch.Next)
	return nil
}

// Update changes the definition. It calls change on the newest one, again and
// again, until change has nothing left to do; so change must be idempotent.
func (s *Store) Update(ctx context.Context, change func(*pb.Definition) error) error {
	for wrote := false; ; wrote = true {
		if err := s.Refresh(ctx); err != nil {
			return err
		}
		current := s.Definition()
		proposed := &pb.Definition{}
		proto.Merge(proposed, current)
		if err := change(proposed); err != nil {
			return err
		}
		switch done := proto.Equal(proposed, current); {
		case done && wrote:
			return s.Sync()
		case done:
			return nil
		}
		proposed.Revision++
		value, err := record.MarshalInline(proposed)
		if err != nil {
			return err
		}
		key := fmt.Appendf(nil, "%d-%s", proposed.GetRevision(), rand.Text())
		if err := s.Kafka.Produce(ctx, []kafka.Record{{Topic: s.Topology.Topic(topology.Settings), Key: key, Value: value}}); err != nil {
			return err
		}
	}
}

// Sync makes safe the topics that no source can bring back. It must come before
// a write to them is confirmed.
func (s *Store) Sync() error {
	if s.SyncTopics == nil {
		return nil
	}
	return s.SyncTopics(s.Topology.Topic(topology.Settings), s.Topology.Topic(topology.Metadata), s.Topology.Topic(topology.Inbox))
}

// Create creates the shared topics and the first definition, unless another
// instance is quicker.
func (s *Store) Create(ctx context.Context, partitions int, offloadPath string) error {
	ids, err := s.createTopics(ctx, s.Topology.SharedTopics(), partitions)
	if err != nil {
		return err
	}
	// Looked at before the definition is, so that another instance that has
	// just created the pipeline and begun to load is not mistaken for leftovers.
	leftovers := s.CheckNoLeftovers(ctx)
	return s.Update(ctx, func(definition *pb.Definition) error {
		if definition.GetId() != "" {
			return nil
		}
		if leftovers != nil {
			return leftovers
		}
		definition.FormatVersion = FormatVersion
		definition.Id = rand.Text()
		definition.Partitions = uint32(partitions)
		definition.TopicIds = ids
		definition.OffloadPath = offloadPath
		return nil
	})
}

// CheckNoLeftovers refuses documents that no definition accounts for.
func (s *Store) CheckNoLeftovers(ctx context.Context) error {
	documents := s.Topology.Topic(topology.Documents)
	cluster, err := s.Kafka.Describe(ctx, documents)
	if err != nil {
		return err
	}
	ends, err := s.Kafka.Ends(ctx, kafka.Layout{documents: cluster.Topics[documents].Partitions})
	if ends.Sum(documents) > 0 {
		return fmt.Errorf("topic %s holds records but %s is empty, so it was deleted or recreated; run `termflow reset`, or choose another --prefix",
			documents, s.Topology.Topic(topology.Settings))
	}
	return err
}
