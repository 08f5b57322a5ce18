// Package deadletter sets aside the records that a stage cannot use, so that they block nothing.
package deadletter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/request"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Our own headers on a dead letter.
const (
	// HeaderGroup names the consumer group that gave up on the record.
	HeaderGroup = "termflow.group"
	// HeaderWrapped marks a value that was too large for the dead-letter topic.
	// It is then a reference to an offloaded copy of the original bytes.
	HeaderWrapped = "termflow.wrapped"
	// HeaderRetried marks the letter of a record that failed again when it was retried.
	HeaderRetried = "termflow.retried"
	// HeaderInManifest marks a letter whose failure the manifest records too, and so tells the end of.
	HeaderInManifest = "termflow.in.manifest"
	// These tell a routed record's place in its log, so that it can be routed again
	// without overtaking a later record.
	HeaderOriginLog  = "termflow.origin.log"
	HeaderOriginTime = "termflow.origin.time" // in Unix milliseconds
)

// Environment is what a queue needs from its pipeline.
type Environment struct {
	Log      *zap.Logger
	Settings *settings.Store
	Payloads *payload.Store
	Records  *record.Reader
	Requests *request.Queue
}

// Queue is the dead-letter topic. It is safe for concurrent use.
type Queue struct {
	Environment

	sent *prometheus.CounterVec
	// reloadedAt holds, by id, when a document was last reloaded for a lost value.
	reloadedAt sync.Map
}

// New returns a pipeline's queue. The registry may be nil.
func New(env Environment, registry prometheus.Registerer) *Queue {
	options := prometheus.CounterOpts{Name: "termflow_dead_letters_total", Help: "Records set aside as bad data."}
	return &Queue{Environment: env, sent: promauto.With(registry).NewCounterVec(options, []string{"stage"})}
}

// DeclareMetrics exports the counters of these stages, as zero if they are new.
func (q *Queue) DeclareMetrics(stages []kafka.Stage) {
	for _, stage := range stages {
		q.sent.WithLabelValues(stage.Name)
	}
}

// Consume is payload.Store.With for a stage. It reports whether the record holds a
// live version that use accepted. If not, the stage treats it as a deletion:
// a version that fails removes its predecessor, as a fresh run would.
func (q *Queue) Consume(ctx context.Context, stage kafka.Stage, rec kafka.Record, use func(payload []byte) error) (bool, error) {
	if rec.Value == nil {
		return false, nil
	}
	err := q.Payloads.With(ctx, rec, use)
	if payload.IsLostValue(err) {
		return false, q.reloadLost(ctx, stage, rec, err)
	}
	if bad, ok := errors.AsType[*record.BadDataError](err); ok {
		return false, q.Send(ctx, stage, rec, bad.Cause)
	}
	if errors.Is(err, payload.ErrSuperseded) {
		return false, nil
	}
	return err == nil, err
}

// ID names what a letter is about: its document or, if its key is no id, the place of its record.
func ID(letter kafka.Record) string {
	if id := string(letter.Key); record.CheckID(id) == nil {
		return id
	}
	return letter.Header(kafka.HeaderTopic) + "/" + letter.Header(kafka.HeaderPartition) + "@" + letter.Header(kafka.HeaderOffset)
}

// Send sets a record aside with the reason.
func (q *Queue) Send(ctx context.Context, stage kafka.Stage, failed kafka.Record, cause error) error {
	letter := kafka.Record{
		Topic: q.Settings.Topology.Topic(topology.DeadLetters), Partition: kafka.PartitionFor(failed.Key, q.Settings.Partitions()),
		Key: failed.Key, Value: failed.Value, Headers: failed.Headers,
	}
	letter.SetHeader(kafka.HeaderTopic, []byte(failed.Topic))
	letter.SetHeader(kafka.HeaderPartition, []byte(strconv.Itoa(failed.Partition)))
	letter.SetHeader(kafka.HeaderOffset, []byte(strconv.FormatInt(failed.Offset, 10)))
	letter.SetHeader(kafka.HeaderDescription, []byte(stage.Name))
	letter.SetHeader(kafka.HeaderClass, fmt.Appendf(nil, "%T", cause))
	letter.SetHeader(kafka.HeaderMessage, []byte(kafka.Reason(cause)))
	letter.SetHeader(kafka.HeaderStackTrace, nil)
	letter.SetHeader(HeaderGroup, []byte(stage.Group))
	if failed.Topic == q.Settings.Topology.Topic(topology.Documents) {
		letter.SetHeader(record.HeaderDocumentOffset, strconv.AppendInt(nil, failed.Offset, 10))
	}
	if letter.Size() > kafka.MaxRecordBytes {
		if err := q.shrink(ctx, &letter); err != nil {
			return err
		}
	}
	q.Log.Info("dead letter", zap.String("stage", stage.Name), zap.ByteString("key", letter.Key), zap.Error(cause))
	q.sent.WithLabelValues(stage.Name).Inc()
	return q.Settings.Kafka.Produce(ctx, []kafka.Record{letter})
}

// shrink fits in a record from a topic with a higher size limit than ours. Of
// an outsize key or headers only the start is kept; the letter says where the
// whole record is.
func (q *Queue) shrink(ctx context.Context, letter *kafka.Record) error {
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
	return q.Payloads.Set(ctx, letter, letter.Value)
}

// reloadLost dead-letters a record whose value is lost, and has its document
// published again, which closes the letter.
func (q *Queue) reloadLost(ctx context.Context, stage kafka.Stage, rec kafka.Record, cause error) error {
	id, documents := string(rec.Key), q.Settings.Topology.Topic(topology.Documents)
	if rec.Topic == q.Settings.Topology.Topic(topology.Inbox) || record.CheckID(id) != nil {
		return q.Send(ctx, stage, rec, cause) // only its producer can send it again
	}
	if rec.Header(record.HeaderDocumentOffset) == "" && rec.Topic != documents {
		// A sweep's scores do not say which version they are of, so any later one ends the failure.
		end, err := q.Settings.Kafka.End(ctx, documents, rec.Partition)
		if err != nil {
			return err
		}
		rec.SetHeader(record.HeaderDocumentOffset, strconv.AppendInt(nil, end-1, 10))
	}
	if err := q.Send(ctx, stage, rec, cause); err != nil {
		return err
	}
	// A value that was lost again after its reload means a bad store, and another would never end.
	last, _ := q.reloadedAt.Load(id)
	if at, ok := last.(time.Time); ok && rec.Time.After(at) && time.Since(at) < time.Hour {
		return nil
	}
	q.reloadedAt.Store(id, time.Now().Add(-time.Millisecond)) // a record's time is rounded down
	return q.Requests.Reload(ctx, []string{id})
}

// Dismissals returns, by partition, the offset in the dead-letter topic before
// which every letter has been retried or dismissed.
func (q *Queue) Dismissals(ctx context.Context) ([]int64, error) {
	if err := q.Settings.Refresh(ctx); err != nil {
		return nil, err
	}
	if dismissed := q.Settings.Definition().GetDismissed(); len(dismissed) == q.Settings.Partitions() {
		return slices.Clone(dismissed), nil
	}
	// The first release kept them as a group's offsets, which expire.
	names := q.Settings.Topology
	return q.Settings.Kafka.Positions(ctx, names.RetriedGroup(), names.Topic(topology.DeadLetters), q.Settings.Partitions())
}

// Dismiss closes the letters before these offsets. It never reopens any.
func (q *Queue) Dismiss(ctx context.Context, before []int64) error {
	return q.Settings.Update(ctx, func(definition *pb.Definition) error {
		dismissed := slices.Clone(before)
		for partition, offset := range definition.GetDismissed() {
			dismissed[partition] = max(dismissed[partition], offset)
		}
		definition.Dismissed = dismissed
		return nil
	})
}

// MigrateDismissals moves the first release's into the settings topic.
func (q *Queue) MigrateDismissals(ctx context.Context) error {
	dismissed, err := q.Dismissals(ctx)
	if err != nil || slices.Max(dismissed) == 0 {
		return err
	}
	return q.Dismiss(ctx, dismissed)
}

// Read passes every retained dead letter, and whether it has been
// retried or dismissed. It returns where the partitions end.
//
// A stage that has lost its offsets fails on the same records again. Those
// letters count as dismissed if their earlier twins are.
func (q *Queue) Read(ctx context.Context, visit func(letter kafka.Record, dismissed bool) error) ([]int64, error) {
	before, err := q.Dismissals(ctx)
	if err != nil {
		return nil, err
	}
	closed := map[string]bool{}
	return q.Records.ReadFrom(ctx, q.Settings.Topology.Topic(topology.DeadLetters), nil, func(letter kafka.Record) error {
		failure := strings.Join([]string{
			letter.Header(HeaderGroup), letter.Header(HeaderOriginLog), letter.Header(kafka.HeaderTopic),
			letter.Header(kafka.HeaderPartition), letter.Header(kafka.HeaderOffset), string(letter.Key),
		}, " ")
		if letter.Offset < before[letter.Partition] {
			closed[failure] = true
		} else if letter.Header(HeaderRetried) != "" {
			delete(closed, failure)
		}
		return visit(letter, closed[failure])
	})
}
