package tfidf

import (
	"context"
	"strconv"
	"time"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// shareBatch publishes what a batch did to the frequencies, unless more of a
// bulk load is right behind it. A share that is held back at a crash is not
// lost: the next owner counts the vectors and publishes the difference.
func (o *owner) shareBatch(ctx context.Context, batch []kafka.Record) error {
	if len(batch) < bulkBatch || o.schedule.inSweep() {
		return o.publishShare(ctx)
	}
	documents, index := o.pipeline.Topic(topology.Documents), o.partition.Index
	ends, err := o.pipeline.Kafka.Ends(ctx, kafka.Layout{documents: index + 1})
	if err != nil {
		return err
	}
	last, err := strconv.ParseInt(batch[len(batch)-1].Header(record.HeaderDocumentOffset), 10, 64)
	if err != nil || last+1 >= ends[documents][index] || !o.schedule.holdShare(time.Now()) {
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
	record := kafka.Record{Topic: o.topic(topology.Frequencies), Key: shareKey(o.partition.Index, share)}
	if err := o.pipeline.Payloads.SetMessage(ctx, &record, share); err != nil {
		return err
	}
	return o.partition.Write(ctx, []kafka.Record{record})
}

func shareKey(partition int, share *pb.Share) []byte {
	return []byte(strconv.Itoa(partition) + "/" + strconv.FormatUint(uint64(share.GetSequence()), 10))
}
