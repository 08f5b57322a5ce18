package settings

import (
	"context"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// A source's last scan is kept beside the definition, so that it needs no topic or right
// of its own. Its keys end in the source's location, so compaction drops the scans before it.
const (
	scanKey      = "scan "
	omissionsKey = "omissions "
)

// NewValue returns an empty message of the type that the settings topic has under a key.
func NewValue(key string) proto.Message {
	switch {
	case strings.HasPrefix(key, scanKey):
		return &pb.Scan{}
	case strings.HasPrefix(key, omissionsKey):
		return &pb.Omissions{}
	}
	return &pb.Definition{}
}

// applyScan reports whether a record belongs to a scan. One that cannot be read counts as a deletion.
func (s *Store) applyScan(rec kafka.Record) bool {
	key := string(rec.Key)
	value := NewValue(key)
	if _, isDefinition := value.(*pb.Definition); isDefinition {
		return false
	}
	if rec.Offset < s.next {
		return true // a concurrent Refresh is further on
	}
	if s.scans == nil {
		s.scans = map[string]proto.Message{}
	}
	s.scans[key] = value
	if record.UnmarshalInline(rec.Value, value) != nil {
		delete(s.scans, key)
	}
	return true
}

func (s *Store) stored(key string) proto.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scans[key]
}

// Locations lists the remembered sources.
func (s *Store) Locations() []string {
	locations := []string{}
	for _, source := range s.Definition().GetSources() {
		locations = append(locations, source.GetLocation())
	}
	return locations
}

// Scan returns a source's last scan, or nil. Do not modify it.
func (s *Store) Scan(location string) *pb.Scan {
	scan, _ := s.stored(scanKey + location).(*pb.Scan)
	return scan
}

// Omissions returns what a source's last listing left out, or nil. Do not modify it.
func (s *Store) Omissions(location string) *pb.Omissions {
	omissions, _ := s.stored(omissionsKey + location).(*pb.Omissions)
	return omissions
}

// SetScans stores scans and omissions by location, as far as they are new and of remembered sources.
func (s *Store) SetScans(ctx context.Context, scans map[string]*pb.Scan, omissions map[string]*pb.Omissions) error {
	values := map[string]proto.Message{}
	for _, location := range s.Locations() {
		if scan := scans[location]; scan != nil {
			values[scanKey+location] = scan
		}
		if omitted := omissions[location]; omitted != nil {
			values[omissionsKey+location] = omitted
		}
	}
	var records []kafka.Record
	for key, value := range values {
		if stored := s.stored(key); proto.Equal(stored, value) || stored == nil && proto.Size(value) == 0 {
			continue
		}
		encoded, err := record.MarshalInline(value)
		if err != nil {
			return err
		}
		records = append(records, s.keyed(key, encoded))
	}
	return s.write(ctx, records)
}

// ForgetScans deletes what is stored of the sources that are no longer remembered.
func (s *Store) ForgetScans(ctx context.Context) error {
	return s.write(ctx, s.tombstones())
}

func (s *Store) tombstones() (records []kafka.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	remembered := map[string]bool{}
	for _, source := range s.definition.GetSources() {
		remembered[source.GetLocation()] = true
	}
	for key := range s.scans {
		if _, location, _ := strings.Cut(key, " "); !remembered[location] {
			records = append(records, s.keyed(key, nil))
		}
	}
	return records
}

func (s *Store) keyed(key string, value []byte) kafka.Record {
	return kafka.Record{Topic: s.Topology.Topic(topology.Settings), Key: []byte(key), Value: value}
}

// write produces records and reads them back.
func (s *Store) write(ctx context.Context, records []kafka.Record) error {
	if len(records) == 0 {
		return nil
	}
	if err := s.Kafka.Produce(ctx, records); err != nil {
		return err
	}
	return s.Refresh(ctx)
}
