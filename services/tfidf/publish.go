package tfidf

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/frequency"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Why a scores record is written, as a metric's label.
const (
	reasonChanged = "changed"
	reasonDrifted = "drifted"
	reasonRedone  = "redone"
)

// outbox holds scores records until they are written and mirrored together.
type outbox struct {
	records []kafka.Record
	mirror  []cache.Change
	bytes   int
}

// republish queues a document's current scores, or its deletion.
func (o *owner) republish(ctx context.Context, id string, headers []kafka.Header, reason string) error {
	stored, err := o.vector(id)
	if err != nil {
		return err
	}
	return o.queue(ctx, id, stored, headers, reason)
}

func (o *owner) queue(ctx context.Context, id string, stored storedVector, headers []kafka.Header, reason string) error {
	rec := kafka.Record{Topic: o.topic(topology.Scores), Key: []byte(id), Headers: headers}
	var payload []byte
	if stored.counts != nil {
		var scores *pb.Scores
		o.tally.View(func(corpus frequency.View) {
			scores = o.ranker.Score(stored.counts, corpus)
			o.setAlarms(id, stored, scores, corpus)
		})
		record.CopyUserFields(scores, stored.counts)
		scores.VectorOffset = stored.offset
		var err error
		if payload, err = proto.Marshal(scores); err != nil {
			return err
		}
		if err := o.pipeline.Payloads.Set(ctx, &rec, payload); err != nil {
			return err
		}
	}
	o.scored.WithLabelValues(reason).Inc()
	o.outbox.records = append(o.outbox.records, rec)
	o.outbox.mirror = append(o.outbox.mirror, cache.Change{ID: id, Value: payload})
	o.outbox.bytes += len(id) + len(payload)
	if o.outbox.bytes < kafka.MaxRecordBytes {
		return nil
	}
	return o.flush(ctx)
}

func (o *owner) flush(ctx context.Context) error {
	if o.alarms != nil {
		if err := o.alarms.write(bufferedAlarms); err != nil {
			return err
		}
	}
	pending := o.outbox
	o.outbox = outbox{}
	if len(pending.records) == 0 {
		return nil
	}
	if err := o.partition.Write(ctx, pending.records); err != nil {
		return err
	}
	return o.published.Apply(o.partition.Position(o.topic(topology.Scores)), pending.mirror...)
}

// shareBatch publishes what a batch did to the frequencies, unless more of a
// bulk load is right behind it. A share that is held back at a crash is not
// lost: the next owner counts the vectors and publishes the difference.
func (o *owner) shareBatch(ctx context.Context, batch []kafka.Record) error {
	if len(batch) < bulkBatch || o.schedule.inSweep() {
		return o.publishShare(ctx)
	}
	end, err := o.pipeline.Kafka.End(ctx, o.pipeline.Topic(topology.Documents), o.partition.Index)
	if err != nil {
		return err
	}
	last, err := strconv.ParseInt(batch[len(batch)-1].Header(record.HeaderDocumentOffset), 10, 64)
	if err != nil || last+1 >= end || !o.schedule.holdShare(time.Now()) {
		return o.publishShare(ctx)
	}
	return nil
}

func (o *owner) publishShare(ctx context.Context) error {
	o.schedule.releaseShare()
	share := o.tally.Next()
	if share == nil {
		return nil
	}
	key := fmt.Appendf(nil, "%d/%d", o.partition.Index, share.GetSequence())
	record := kafka.Record{Topic: o.topic(topology.Frequencies), Key: key}
	if err := o.pipeline.Payloads.SetMessage(ctx, &record, share); err != nil {
		return err
	}
	return o.partition.Write(ctx, []kafka.Record{record})
}
