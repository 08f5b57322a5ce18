// Package push takes documents straight from an application. It reads them at once, so that
// the sender hears of a fault, and writes them to the loader's inbox as foreign documents.
package push

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/ingest/convert"
	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// MaxDocuments bounds one request, all of whose documents its answer lists.
const MaxDocuments = 10_000

// Fault is the kind of reason for which a push is refused.
type Fault int

// The faults.
const (
	// Malformed is an id, a parameter or a line that cannot be used.
	Malformed Fault = iota
	TooLarge
	// SourceID is an id that belongs to a source.
	SourceID
	// NoDocument is content of a type that is not read, such as an image.
	NoDocument
	// Unreadable is content that is damaged, encrypted or without text.
	Unreadable
	// NotNow is a pipeline that must be seen to first.
	NotNow
)

// RefusedError means that nothing of a request was stored.
type RefusedError struct {
	Fault  Fault
	Reason string
}

func (e *RefusedError) Error() string { return e.Reason }

func refuse(fault Fault, format string, args ...any) error {
	return &RefusedError{fault, fmt.Sprintf(format, args...)}
}

// Change is all that one id is to hold from now on. With no documents it is a deletion.
type Change struct {
	ID string
	// Warning names what could not be read, or was read on a guess.
	Warning string

	content *pb.Copy
}

// Documents lists the ids of the change's documents: its own, or those of its members.
func (c Change) Documents() []string {
	var ids []string
	for id := range record.DocumentsOf(c.content) {
		ids = append(ids, id)
	}
	return ids
}

func newChange(id string) Change {
	return Change{ID: id, content: &pb.Copy{Id: id, Kind: pb.Kind_KIND_DOCUMENT}}
}

// now is the time of a document that states none, as exact as the indices keep it.
func now() time.Time { return time.Now().Truncate(time.Millisecond) }

// Writer takes pushes for an open corpus. It is safe for concurrent use.
type Writer struct {
	corpus     *corpus.Corpus
	maxSize    config.Bytes
	extractor  *extract.Extractor
	converters convert.Set
}

// NewWriter returns a writer that takes files with up to maxSize of text. Close it afterwards.
func NewWriter(c *corpus.Corpus, maxSize config.Bytes) (*Writer, error) {
	converters, err := c.Options.Converting.Parse()
	if err != nil {
		return nil, err
	}
	extractor, err := extract.New(extract.Options{MaxObjectSize: maxSize})
	return &Writer{corpus: c, maxSize: maxSize, extractor: extractor, converters: converters}, err
}

// Close releases the extractor. No call may be running.
func (w *Writer) Close() error { return w.extractor.Close() }

// Deletion returns the change that removes an id's documents, if it has any.
func (w *Writer) Deletion(id string) (Change, error) { return newChange(id), w.checkID(id) }

// Store returns once Kafka has the changes, and a data folder has them on disk. If it fails
// with anything but a *RefusedError, any of them may yet take effect. Awaited ones are scored at once.
func (w *Writer) Store(ctx context.Context, awaited bool, changes ...Change) error {
	for _, change := range changes {
		change.content.Awaited = awaited
	}
	if err := w.checkPipeline(ctx); err != nil {
		return err
	}
	return w.corpus.BetweenTidyings(func() error {
		records, err := w.encode(ctx, changes)
		if err != nil {
			return err
		}
		if err := w.corpus.Pipeline.Kafka.Produce(ctx, records); err != nil {
			return err
		}
		return w.corpus.Pipeline.Settings.Sync()
	})
}

func (w *Writer) checkPipeline(ctx context.Context) error {
	stored := w.corpus.Pipeline.Settings
	if stored.Definition().GetFormatVersion() < settings.FormatVersion {
		if err := stored.Refresh(ctx); err != nil {
			return err
		}
	}
	switch definition := stored.Definition(); {
	case definition.GetFormatVersion() < settings.FormatVersion:
		return refuse(NotNow, "the pipeline is an earlier release's, whose loader cannot read pushes; upgrade its services first")
	case definition.GetOffloadPath() == "" && w.corpus.Folder == nil:
		return refuse(NotNow, "the pipeline offloads to the data folder of `termflow run`; give this server the same --data")
	}
	return nil
}

// encode places each change where its partition of the inbox ends now. That is past every
// push confirmed so far, so a late duplicate of one loses, whatever the servers' clocks say.
func (w *Writer) encode(ctx context.Context, changes []Change) ([]kafka.Record, error) {
	p := w.corpus.Pipeline
	inbox, partitions := p.Topic(topology.Inbox), p.Settings.Partitions()
	ends, err := p.Kafka.Ends(ctx, kafka.Layout{inbox: partitions})
	if err != nil {
		return nil, err
	}
	topicID, stored := p.Settings.Definition().GetTopicIds()[inbox], timestamppb.New(time.Now())
	records := make([]kafka.Record, len(changes))
	for i, change := range changes {
		partition := record.PartitionOf(change.ID, partitions)
		change.content.Origin = &pb.Origin{Log: record.OriginLog(inbox, topicID, partition), Offset: ends[inbox][partition], Time: stored}
		records[i] = kafka.Record{Topic: inbox, Partition: partition, Key: record.CopyKey(change.content)}
		encoded, err := proto.Marshal(change.content)
		if err != nil {
			return nil, err
		}
		err = p.Payloads.Offer(ctx, &records[i], encoded)
		if refused, ok := errors.AsType[*payload.RefusedError](err); ok {
			return nil, refuse(NotNow, "%q is too large for Kafka, and %v", change.ID, refused)
		} else if err != nil {
			return nil, err
		}
	}
	return records, nil
}
