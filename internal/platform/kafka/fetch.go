package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"github.com/termflow/termflow/internal/platform/silence"
)

const (
	// fetchBytes bounds memory: a reader holds at most two fetches.
	fetchBytes      = 1 << 20
	leastFetchBytes = 128 << 10
	// fetchWait delays no record. It only says how often an idle reader asks again,
	// and is short enough not to look like silence.
	fetchWait = silence.Limit / 3
)

// Batch is a stretch of one partition.
type Batch struct {
	Records []Record
	// Next is the offset after the stretch. Markers, aborted records and
	// compaction can put it beyond the last record.
	Next int64
}

// At returns the batch's record at an offset, if it has one.
func (b Batch) At(offset int64) (Record, bool) {
	at, found := slices.BinarySearchFunc(b.Records, offset, func(r Record, offset int64) int { return cmp.Compare(r.Offset, offset) })
	if !found {
		return Record{}, false
	}
	return b.Records[at], true
}

// EachRecord turns a visitor of records into one of batches.
func EachRecord(visit func(Record) error) func(Batch) error {
	return func(batch Batch) error {
		for _, record := range batch.Records {
			if err := visit(record); err != nil {
				return err
			}
		}
		return nil
	}
}

// Read passes the records from one offset up to, but not including, another.
func (c *Client) Read(ctx context.Context, topic string, partition int, from, to int64, visit func(Batch) error) error {
	return c.read(ctx, place{topic, partition}, span{from, to}, fetchBytes, visit)
}

// ReadToEnd is Read up to where the partition ends now.
func (c *Client) ReadToEnd(ctx context.Context, topic string, partition int, from int64, visit func(Batch) error) error {
	end, err := c.End(ctx, topic, partition)
	if err != nil {
		return err
	}
	return c.Read(ctx, topic, partition, from, end, visit)
}

func (c *Client) read(ctx context.Context, at place, left span, maxBytes int32, visit func(Batch) error) error {
	for size := int32(leastFetchBytes); left.from < left.to; {
		batch, err := c.fetch(ctx, at, left.from, min(size, maxBytes))
		if err != nil {
			return err
		}
		if batch.Next == left.from {
			continue
		}
		size = nextFetchBytes(batch.Records)
		if batch.Next > left.to {
			batch.Records = slices.DeleteFunc(batch.Records, func(r Record) bool { return r.Offset >= left.to })
			batch.Next = left.to
		}
		if err := visit(batch); err != nil {
			return err
		}
		left.from = batch.Next
	}
	return nil
}

// nextFetchBytes keeps a fetch to a few thousand records like these. A whole
// one of small records would take twenty times its size once it is decoded.
func nextFetchBytes(records []Record) int32 {
	const wanted = 1024 // before compression
	size := 0
	for i := range records {
		size += records[i].Size()
	}
	return int32(min(max(size*wanted/max(len(records), 1), leastFetchBytes), fetchBytes))
}

// Fetch returns the committed records that start at an offset, waiting a
// moment for some. Aborted records and transaction markers never come out.
//
// It sends the request itself because kafka-go's Reader lets both through.
func (c *Client) Fetch(ctx context.Context, topic string, partition int, from int64) (Batch, error) {
	return c.fetch(ctx, place{topic, partition}, from, fetchBytes)
}

// FetchFew is Fetch for a reader that wants single records. A broker sends at least one whole batch regardless.
func (c *Client) FetchFew(ctx context.Context, topic string, partition int, from int64) (Batch, error) {
	const fewBytes = 16 << 10
	return c.fetch(ctx, place{topic, partition}, from, fewBytes)
}

func (c *Client) fetch(ctx context.Context, at place, from int64, maxBytes int32) (Batch, error) {
	var batch Batch
	err := c.do(ctx, "read from Kafka", func(ctx context.Context) error {
		response, err := c.fetchOnce(ctx, at, from, maxBytes)
		if errors.Is(err, kafkago.OffsetOutOfRange) {
			batch, err = c.skipExpired(ctx, at, from)
		} else if err == nil {
			batch, err = readCommitted(response, at, from)
		}
		if err != nil {
			return fmt.Errorf("topic %s, partition %d, offset %d: %w", at.topic, at.partition, from, err)
		}
		return nil
	})
	return batch, err
}

func (c *Client) fetchOnce(ctx context.Context, at place, from int64, maxBytes int32) (*fetch.ResponsePartition, error) {
	response, err := send[*fetch.Response](ctx, c, &fetch.Request{
		ReplicaID: -1, SessionEpoch: -1,
		MaxWaitTime: int32(fetchWait.Milliseconds()), MinBytes: 1, MaxBytes: maxBytes,
		IsolationLevel: int8(kafkago.ReadCommitted),
		Topics: []fetch.RequestTopic{{Topic: at.topic, Partitions: []fetch.RequestPartition{{
			Partition:          int32(at.partition),
			CurrentLeaderEpoch: -1, FetchOffset: from, LogStartOffset: -1, PartitionMaxBytes: maxBytes,
		}}}},
	})
	if err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, errors.New("the broker answered a fetch without the partition")
	}
	partition := &response.Topics[0].Partitions[0]
	return partition, codeError(cmp.Or(response.ErrorCode, partition.ErrorCode))
}

// skipExpired moves past records that retention has removed.
func (c *Client) skipExpired(ctx context.Context, at place, from int64) (Batch, error) {
	starts, err := c.listOffsets(ctx, []place{at}, kafkago.FirstOffset)
	if err != nil {
		return Batch{}, err
	}
	if starts[at] <= from {
		return Batch{}, errors.New("the offset is past the end, so the topic was recreated or lost data")
	}
	return Batch{Next: starts[at]}, nil
}

// readCommitted flattens a response, leaving out aborted transactions.
func readCommitted(response *fetch.ResponsePartition, at place, from int64) (Batch, error) {
	batch := Batch{Next: from}
	batches, _ := response.RecordSet.Records.(*protocol.RecordStream)
	if batches == nil {
		return batch, nil
	}
	aborts := response.AbortedTransactions
	slices.SortFunc(aborts, func(a, b fetch.ResponseTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	aborting := map[int64]bool{} // the producers that are inside an aborted transaction
	advance := func(baseOffset int64) {
		for len(aborts) > 0 && aborts[0].FirstOffset <= baseOffset {
			aborting[aborts[0].ProducerID] = true
			aborts = aborts[1:]
		}
		batch.Next = max(batch.Next, baseOffset+1)
	}
	for _, reader := range batches.Records {
		keep := true
		switch wire := reader.(type) {
		case *protocol.ControlBatch:
			advance(wire.BaseOffset)
			keep = false
			delete(aborting, wire.ProducerID) // a marker ends its producer's transaction
		case *protocol.RecordBatch:
			advance(wire.BaseOffset)
			keep = !wire.Attributes.Transactional() || !aborting[wire.ProducerID]
		}
		for {
			record, err := readRecord(reader, at)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return Batch{}, err
			}
			if keep && record.Offset >= from {
				batch.Records = append(batch.Records, record)
			}
			batch.Next = max(batch.Next, record.Offset+1)
		}
	}
	// The broker sent the batch that spans this offset, but compaction cut its
	// tail, and kafka-go does not say how far it reached.
	if batch.Next == from {
		batch.Next++
	}
	return batch, nil
}

func readRecord(reader protocol.RecordReader, at place) (Record, error) {
	wire, err := reader.ReadRecord()
	if err != nil {
		return Record{}, err
	}
	key, keyErr := readBytes(wire.Key)
	value, valueErr := readBytes(wire.Value)
	return Record{
		Topic: at.topic, Partition: at.partition, Offset: wire.Offset, Time: wire.Time,
		Key: key, Value: value, Headers: wire.Headers,
	}, errors.Join(keyErr, valueErr)
}

// readBytes copies pooled bytes out and returns them to their pool.
func readBytes(pooled protocol.Bytes) ([]byte, error) {
	if pooled == nil {
		return nil, nil
	}
	data, err := protocol.ReadAll(pooled)
	return data, errors.Join(err, pooled.Close())
}
