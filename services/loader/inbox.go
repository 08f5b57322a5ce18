package loader

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// heldCopy is the newest copy of one kind and id. A document's content stays
// in the inbox topic, at the offset, and the copy holds an empty one for it.
type heldCopy struct {
	offset int64
	copy   *pb.Copy
}

func inboxID(kind pb.Kind, id string) string { return string(rune(kind)) + id }

func (o *owner) held(kind pb.Kind, id string) (heldCopy, error) {
	if !o.hasCopies {
		return heldCopy{}, nil
	}
	value, err := o.inbox.Get(inboxID(kind, id))
	if value == nil || err != nil {
		return heldCopy{}, err
	}
	offset, size := binary.Varint(value)
	held := heldCopy{offset, &pb.Copy{}}
	if err := proto.Unmarshal(value[max(size, 0):], held.copy); err != nil {
		return heldCopy{}, fmt.Errorf("%w: %w", cache.ErrDamaged, err)
	}
	return held, nil
}

// receive takes in copies of foreign documents and of metadata, and adds a job
// for each document that they may change.
func (o *owner) receive(ctx context.Context, records []kafka.Record, todo jobs) error {
	var superseded []kafka.Record
	for _, rec := range records {
		_, err := o.Pipeline.DeadLetters.Consume(ctx, o.stage, rec, record.Decoding(func(received *pb.Copy) error {
			if err := record.CheckID(received.GetId()); err != nil {
				return record.BadData(fmt.Errorf("not a termflow.v1.Copy: %w", err))
			}
			if record.PartitionOf(received.GetId(), o.Pipeline.Settings.Partitions()) != o.partition.Index {
				return record.BadData(errors.New("the copy is not in its id's partition; only the loader may write to the inbox"))
			}
			older, err := o.accept(received, rec, todo)
			if older != nil {
				superseded = append(superseded, kafka.Record{Topic: rec.Topic, Key: record.CopyKey(older)})
			}
			return err
		}))
		if err != nil {
			return err
		}
	}
	// A superseded copy stays superseded, so these can never come too late.
	return o.partition.Write(ctx, superseded)
}

// accept keeps the newer of a copy and the one held, and returns the older.
func (o *owner) accept(received *pb.Copy, rec kafka.Record, todo jobs) (*pb.Copy, error) {
	held, err := o.held(received.GetKind(), received.GetId())
	if err != nil {
		return nil, err
	}
	order := 1
	if held.copy != nil {
		order = record.CompareOrigins(received.GetOrigin(), held.copy.GetOrigin())
	}
	if order < 0 {
		return received, nil
	}
	if err := errors.Join(o.hold(received, rec.Offset), o.addJob(received, rec, order == 0, todo)); err != nil || order == 0 {
		return nil, err
	}
	return held.copy, nil
}

func (o *owner) hold(received *pb.Copy, offset int64) error {
	summary := &pb.Copy{
		Id: received.GetId(), Kind: received.GetKind(), Origin: received.GetOrigin(),
		MetadataJson: received.GetMetadataJson(), Failure: received.GetFailure(),
	}
	if record.HasDocuments(received) {
		summary.Document = &pb.Document{}
	}
	value, err := proto.MarshalOptions{}.MarshalAppend(binary.AppendVarint(nil, offset), summary)
	if err != nil {
		return err
	}
	o.hasCopies = true
	return o.inbox.Apply(offset+1, cache.Change{ID: inboxID(received.GetKind(), received.GetId()), Value: value})
}

// addJob adds the job for a copy. A duplicate document is forced, because it may have
// displaced its twin just when a reload went looking for that.
func (o *owner) addJob(received *pb.Copy, rec kafka.Record, duplicate bool, todo jobs) error {
	if received.GetKind() == pb.Kind_KIND_METADATA {
		// Metadata for a document that is not loaded yet simply waits for it.
		if entry, err := o.entry(received.GetId()); entry.GetDocument() == nil {
			return err
		}
	}
	request, err := o.Pipeline.Requests.New(received.GetId(), &pb.Request{})
	if err != nil {
		return err
	}
	isDocument := received.GetKind() == pb.Kind_KIND_DOCUMENT
	j := todo.add(received.GetId(), &pb.Request{Force: duplicate && isDocument}, request)
	if !isDocument {
		j.described = append(j.described, received.GetId())
		return nil
	}
	j.foreign, j.copied = true, nil
	if record.IsInline(rec.Value) { // a large one is fetched again, within the memory budget
		j.copied = received
	}
	return nil
}

// loadForeign publishes the newest copy of a foreign document. It returns no
// entry if there is none, or if that copy is a deletion.
func (r *refresh) loadForeign(ctx context.Context) (*pb.ManifestEntry, error) {
	held, err := r.held(pb.Kind_KIND_DOCUMENT, r.object)
	if reason := held.copy.GetFailure(); reason != "" {
		r.seen.deadLettered = true
		return &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_FAILED, Reason: reason, Foreign: true}, nil
	}
	if held.copy.GetDocument() == nil || err != nil {
		return nil, err
	}
	entry := &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_LOADED, Foreign: true}
	publish := func(copied *pb.Copy) error {
		if copied.GetAwaited() {
			r.headers = []kafka.Header{{Key: record.HeaderAwaited, Value: []byte("true")}}
		}
		for id, document := range record.DocumentsOf(copied) {
			text := []byte(document.GetText())
			document.Text, entry.Size = "", entry.GetSize()+int64(len(text))
			Complete(document, text)
			if err := r.publish(ctx, id, document, text); err != nil {
				return err
			}
		}
		return nil
	}
	if r.copied != nil {
		err = publish(r.copied)
	} else {
		err = r.withCopyAt(ctx, held.offset, publish)
	}
	if cause := failure(err); cause != nil {
		entry.Outcome, entry.Reason = pb.Outcome_OUTCOME_FAILED, kafka.Reason(cause)
		return entry, nil
	}
	return entry, err
}

// withCopyAt fetches a foreign document from the inbox topic. If compaction has
// taken it, a later copy is on its way and will have the last word.
func (r *refresh) withCopyAt(ctx context.Context, offset int64, use func(*pb.Copy) error) error {
	rec, found, err := r.Pipeline.Records.At(ctx, r.Pipeline.Topic(topology.Inbox), r.partition.Index, offset)
	if !found || err != nil {
		return err
	}
	err = r.Pipeline.Payloads.With(ctx, rec, record.Decoding(use))
	if errors.Is(err, payload.ErrSuperseded) {
		return nil
	}
	return err
}
