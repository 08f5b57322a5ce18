package pipeline

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// Our own headers on a dead letter.
const (
	// HeaderGroup names the consumer group that gave up on the record.
	HeaderGroup = "termflow.group"
	// HeaderWrapped marks a value that was too large for the dead-letter topic.
	// It is then a reference to an offloaded copy of the original bytes.
	HeaderWrapped = "termflow.wrapped"
)

// Consume is WithPayload for a stage. It reports whether the record holds a
// live version that use accepted. If not, the stage treats it as a deletion:
// a version that fails removes its predecessor, as a fresh run would.
func (p *Pipeline) Consume(ctx context.Context, stage kafka.Stage, record kafka.Record, use func(payload []byte) error) (bool, error) {
	if record.Value == nil {
		return false, nil
	}
	err := p.WithPayload(ctx, record, use)
	if IsLostValue(err) {
		return false, p.reloadLost(ctx, stage, record, err)
	}
	if bad, ok := errors.AsType[*BadDataError](err); ok {
		return false, p.DeadLetter(ctx, stage, record, bad.Cause)
	}
	if errors.Is(err, ErrSuperseded) {
		return false, nil
	}
	return err == nil, err
}

// DeadLetter sets a record aside with the reason.
func (p *Pipeline) DeadLetter(ctx context.Context, stage kafka.Stage, failed kafka.Record, cause error) error {
	letter := kafka.DeadLetter(failed, stage.Name, cause)
	letter.Topic = p.Topic(DeadLetters)
	letter.Partition = kafka.PartitionFor(failed.Key, p.Partitions())
	letter.SetHeader(HeaderGroup, []byte(stage.Group))
	if failed.Topic == p.Topic(Documents) {
		letter.SetHeader(record.HeaderDocumentOffset, strconv.AppendInt(nil, failed.Offset, 10))
	}
	if letter.Size() > kafka.MaxRecordBytes {
		if err := p.shrink(ctx, &letter); err != nil {
			return err
		}
	}
	p.Log.Info("dead letter", zap.String("stage", stage.Name), zap.ByteString("key", letter.Key), zap.Error(cause))
	p.metrics.deadLetters.WithLabelValues(stage.Name).Inc()
	return p.Kafka.Produce(ctx, []kafka.Record{letter})
}

// shrink fits in a record from a topic with a higher size limit than ours. Of
// an outsize key or headers only the start is kept; the letter says where the
// whole record is.
func (p *Pipeline) shrink(ctx context.Context, letter *kafka.Record) error {
	const ownHeaders, mostHeaders, largestHeader = 8, 100, 4 << 10
	letter.Key = letter.Key[:min(len(letter.Key), record.MaxIDBytes)]
	split := len(letter.Headers) - ownHeaders
	theirs := slices.DeleteFunc(slices.Clone(letter.Headers[:split]), func(h kafka.Header) bool {
		return len(h.Key)+len(h.Value) > largestHeader
	})
	letter.Headers = slices.Concat(theirs[:min(len(theirs), mostHeaders)], letter.Headers[split:])
	if letter.Size() <= kafka.MaxRecordBytes {
		return nil
	}
	letter.SetHeader(HeaderWrapped, []byte("true"))
	return p.SetPayload(ctx, letter, letter.Value)
}
