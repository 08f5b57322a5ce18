package loader

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/parallel"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// owner works on one partition for one generation of the group.
type owner struct {
	*Instance

	stage     kafka.Stage
	partition *kafka.Partition
	manifest  *mirror
	inbox     cache.Table // the newest copy of each kind and id
	hasCopies bool        // spares most pipelines two lookups a document
}

// restore brings the cache up to the group's offsets, reading only what it lacks.
func (o *owner) restore(ctx context.Context) error {
	manifestFrom, manifestErr := o.manifest.Position()
	inboxFrom, inboxErr := o.inbox.Position()
	if err := errors.Join(manifestErr, inboxErr); err != nil {
		return err
	}
	o.hasCopies = inboxFrom > 0
	err := o.partition.Restore(ctx, o.Pipeline.Topic(topology.Manifest), manifestFrom, func(batch kafka.Batch) error {
		return o.manifest.apply(batch.Next, batch.Records)
	})
	if err != nil {
		return err
	}
	return o.partition.Restore(ctx, o.Pipeline.Topic(topology.Inbox), inboxFrom, func(batch kafka.Batch) error {
		return o.receive(ctx, batch.Records, jobs{})
	})
}

// commitMetadata is the tally, from which readers take their totals.
func (o *owner) commitMetadata() string {
	return o.manifest.tally.CommitMetadata(o.partition.Position(o.Pipeline.Topic(topology.Manifest)))
}

// entry returns what the manifest holds under an id, or nil.
func (o *owner) entry(id string) (*pb.ManifestEntry, error) {
	value, err := o.manifest.Get(id)
	return decodeEntry(value), err
}

// job is all that one batch asks about one object, and what the manifest holds of it.
type job struct {
	object string
	record kafka.Record // one that asked, for a dead letter
	// entry is the manifest's for the object, or nil. A refresh puts it in entries, with those of its rows.
	entry   *pb.ManifestEntry
	entries map[string]*pb.ManifestEntry
	// listed is the fingerprint that every request agreed on, or "".
	listed     string
	forced     map[string]bool // the object's or its rows' ids
	allowEmpty bool
	// foreign means that the batch brought a copy of the document, and copied is
	// that copy if it is small, which saves a fetch.
	foreign bool
	copied  *pb.Copy
	// described lists the object's documents whose metadata the batch brought.
	described []string
}

type jobs map[string]*job

func (js jobs) add(id string, request *pb.Request, rec kafka.Record) *job {
	object := record.ObjectOf(id)
	j := js[object]
	if j == nil {
		j = &job{object: object, record: rec, listed: request.GetFingerprint(), forced: map[string]bool{}}
		js[object] = j
	}
	if request.GetForce() {
		j.forced[id] = true
	}
	if request.GetForce() || request.GetFingerprint() != j.listed {
		j.listed = ""
	}
	j.allowEmpty = j.allowEmpty || request.GetAllowEmpty()
	return j
}

func (o *owner) process(ctx context.Context, records []kafka.Record) error {
	todo, collect := jobs{}, o.collect
	if records[0].Topic == o.Pipeline.Topic(topology.Inbox) {
		collect = o.receive
	}
	if err := collect(ctx, records, todo); err != nil {
		return err
	}
	out := &publisher{owner: o, entries: map[string]*pb.ManifestEntry{}}
	if err := o.applyMetadata(ctx, out, todo); err != nil {
		return err
	}
	changed, err := o.changed(todo)
	if err != nil {
		return err
	}
	err = parallel.Each(ctx, len(changed), o.Options.Readers, func(ctx context.Context, i int) error {
		return o.refresh(ctx, out, changed[i])
	})
	if err != nil {
		return err
	}
	return out.finish(ctx)
}

// changed looks each job's object up in the manifest, and leaves out those that
// are loaded already as they were listed.
func (o *owner) changed(todo jobs) ([]*job, error) {
	var changed []*job
	err := o.manifest.WithCursor(func(manifest cache.Cursor) error {
		for _, object := range slices.Sorted(maps.Keys(todo)) {
			value, err := manifest.Get(object)
			if err != nil {
				return err
			}
			j := todo[object]
			j.entry = decodeEntry(value)
			if j.listed == "" || j.listed != j.entry.GetFingerprint() {
				changed = append(changed, j)
			}
		}
		return nil
	})
	return changed, err
}

// collect turns requests into jobs, and forwards those that belong elsewhere:
// a bucket's events land on any partition.
func (o *owner) collect(ctx context.Context, records []kafka.Record, todo jobs) error {
	var elsewhere []kafka.Record
	for _, record := range records {
		ids, request, err := o.readRequest(ctx, record)
		if err != nil {
			return err
		}
		for _, id := range ids {
			own, err := o.Pipeline.Requests.New(id, request)
			if err != nil {
				return err
			}
			if own.Partition == o.partition.Index {
				own.Offset = record.Offset
				todo.add(id, request, own)
			} else {
				elsewhere = append(elsewhere, own)
			}
		}
	}
	return o.Pipeline.Kafka.Produce(ctx, elsewhere)
}

// readRequest dead-letters a record that is no request, and returns no ids for it.
func (o *owner) readRequest(ctx context.Context, rec kafka.Record) ([]string, *pb.Request, error) {
	ids, request, err := parseRequest(rec)
	if err != nil {
		err = o.Pipeline.DeadLetters.Send(ctx, o.stage, rec, err)
	}
	return ids, request, err
}

// parseRequest reads one of our own requests, or a notification from outside.
func parseRequest(rec kafka.Record) ([]string, *pb.Request, error) {
	request := &pb.Request{}
	ids := []string{string(rec.Key)}
	var err error
	switch {
	case record.IsInline(rec.Value):
		err = proto.Unmarshal(rec.Value[1:], request)
	case rec.Value != nil:
		ids, err = source.ParseNotification(rec.Value)
	}
	for _, id := range ids {
		err = errors.Join(err, record.CheckID(id))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("not a request to load something: %w", err)
	}
	return ids, request, nil
}
