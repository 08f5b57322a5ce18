// Package router copies records from topics that others write, documents and
// metadata, to the loader's inbox, in the partition that owns their id.
//
// Those topics may have any partition count and partitioner. Each copy carries
// its place in the original log, so the owner can tell which is newest however
// late or often they arrive.
package router

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/parallel"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// workers hides the latency of fetching and offloading large values.
const workers = 8

// Router routes the metadata topic and the pipeline's inputs.
type Router struct {
	pipeline *pipeline.Pipeline
	registry *avro.Registry // nil without one
	paths    []string
}

// New returns a router for an open pipeline. Whatever a record or the
// definition names, it fetches other producers' values only from paths.
func New(p *pipeline.Pipeline, registry avro.Options, paths []string) (*Router, error) {
	r := &Router{pipeline: p, paths: paths}
	if !registry.Enabled() {
		return r, nil
	}
	var err error
	r.registry, err = avro.Open(registry, p.Retrier)
	return r, err
}

// route is the way from one topic to the inbox.
type route struct {
	*Router

	stage kafka.Stage
	kind  pb.Kind
	input *pb.Input

	warnings atomic.Int64
	surveyed sync.Once
}

// routes lists the metadata topic's route, then each input's.
func (r *Router) routes() []*route {
	p := r.pipeline
	metadata := &pb.Input{Topic: p.Topic(topology.Metadata), Format: formatJSON, Framing: auto, MaxSize: MaxMetadataBytes}
	routes := []*route{{Router: r, stage: p.Stage(topology.MetadataRouter), kind: pb.Kind_KIND_METADATA, input: metadata}}
	for _, input := range p.Settings.Definition().GetInputs() {
		routes = append(routes, &route{Router: r, stage: p.Stage(topology.InputRouter(input.GetTopic())), kind: pb.Kind_KIND_DOCUMENT, input: input})
	}
	return routes
}

// check says why this process must leave the topic to others.
func (r *route) check() error {
	if r.input.GetRegistry() && r.registry == nil {
		return fmt.Errorf("topic %s is read with a Schema Registry; set --schema-registry", r.input.GetTopic())
	}
	return nil
}

// Check reports an input of the pipeline that this router cannot read.
func (r *Router) Check() error {
	var err error
	for _, route := range r.routes() {
		err = errors.Join(err, route.check())
	}
	return err
}

// Service routes each topic that exists, following the inputs as they change.
func (r *Router) Service() pipeline.Service {
	p := r.pipeline
	warned := map[string]bool{}
	return pipeline.Service{Plan: func(ctx context.Context, _ []settings.Epoch) (pipeline.Jobs, error) {
		routes := r.routes()
		names := make([]string, len(routes))
		for i, route := range routes {
			names[i] = route.input.GetTopic()
		}
		cluster, err := p.Kafka.Describe(ctx, names...)
		if err != nil {
			return nil, err
		}
		jobs := pipeline.Jobs{}
		for i, route := range routes {
			topic, exists := cluster.Topics[names[i]]
			problem := route.check()
			if !exists {
				problem = errors.New("it does not exist; it is read as soon as it does")
			}
			if problem == nil {
				jobs[fmt.Sprint(topic, route.input)] = func(ctx context.Context) error { return route.run(ctx, topic.ID) }
			} else if !warned[names[i]] {
				p.Log.Warn("a topic is not being read", zap.String("topic", names[i]), zap.Error(problem))
			}
			warned[names[i]] = problem != nil
		}
		return jobs, nil
	}}
}

// run routes one incarnation of the topic.
func (r *route) run(ctx context.Context, incarnation string) error {
	name := r.input.GetTopic()
	process := func(work context.Context, records []kafka.Record) error {
		// Fetches go by name, so only now is it certain whose records these are.
		cluster, err := r.pipeline.Kafka.Describe(work, name)
		if err != nil {
			return err
		}
		if cluster.Topics[name].ID != incarnation {
			<-work.Done() // the job is about to start over
			return work.Err()
		}
		return r.forward(work, record.OriginLog(name, incarnation, records[0].Partition), records)
	}
	stage := r.stage
	stage.CommitTag = incarnation
	stage.Open = func(context.Context, *kafka.Partition) (kafka.Task, error) {
		return kafka.Task{Process: process}, nil
	}
	return r.pipeline.Kafka.Run(ctx, stage)
}

// forward writes a copy of each record of one log to the inbox.
func (r *route) forward(ctx context.Context, log string, records []kafka.Record) error {
	// Records without a key do not supersede each other: each gets its dead letter.
	keyless := func(record kafka.Record) bool { return len(record.Key) == 0 }
	keyed := slices.DeleteFunc(slices.Clone(records), keyless)
	records = append(kafka.Latest(keyed), slices.DeleteFunc(records, func(record kafka.Record) bool { return !keyless(record) })...)

	out := &outbox{kafka: r.pipeline.Kafka}
	err := parallel.Each(ctx, len(records), workers, func(ctx context.Context, i int) error {
		copied, err := r.copyOf(ctx, log, records[i])
		if err != nil || keyless(copied) {
			return err
		}
		return out.add(ctx, copied)
	})
	if err != nil {
		return err
	}
	return out.kafka.Produce(ctx, out.copies)
}

// outbox bounds the copies in hand, since a batch of small pointers may stand
// for a gigabyte of values. Their order does not matter.
type outbox struct {
	kafka *kafka.Client

	mu     sync.Mutex
	copies []kafka.Record
	bytes  int
}

func (o *outbox) add(ctx context.Context, copied kafka.Record) error {
	const mostBytes = 4 << 20
	o.mu.Lock()
	defer o.mu.Unlock()
	o.copies = append(o.copies, copied)
	o.bytes += copied.Size()
	if o.bytes < mostBytes {
		return nil
	}
	full := o.copies
	o.copies, o.bytes = nil, 0
	return o.kafka.Produce(ctx, full)
}

// copyOf returns a record's copy, or no record if it has no usable id. One that
// cannot be read is dead-lettered, and its copy removes its predecessor, as a
// fresh run would.
func (r *route) copyOf(ctx context.Context, log string, rec kafka.Record) (kafka.Record, error) {
	p, id := r.pipeline, string(rec.Key)
	if err := r.checkID(id); err != nil {
		return kafka.Record{}, r.deadLetter(ctx, log, rec, err)
	}
	origin := &pb.Origin{Log: log, Offset: rec.Offset, Time: timestamppb.New(rec.Time)}
	copied := &pb.Copy{Id: id, Kind: r.kind, Origin: origin}
	out := kafka.Record{Topic: p.Topic(topology.Inbox), Partition: record.PartitionOf(id, p.Settings.Partitions()), Key: record.CopyKey(copied)}
	if rec.Value != nil {
		err := r.withPayload(ctx, rec, func(readings ...[]byte) error {
			if err := r.fill(ctx, copied, rec, readings); err != nil {
				return err
			}
			return r.encode(ctx, &out, copied)
		})
		bad, failed := errors.AsType[*record.BadDataError](err)
		if !failed {
			return out, err
		}
		copied.Document, copied.MetadataJson = nil, ""
		if r.kind == pb.Kind_KIND_DOCUMENT {
			copied.Failure = kafka.Reason(bad.Cause)
			rec.SetHeader(deadletter.HeaderInManifest, []byte("true"))
		}
		if err := r.deadLetter(ctx, log, rec, bad.Cause); err != nil {
			return out, err
		}
	}
	return out, r.encode(ctx, &out, copied)
}

// encode never offloads metadata, which is small, and which no source could
// bring back if the store lost it.
func (r *route) encode(ctx context.Context, out *kafka.Record, copied *pb.Copy) (err error) {
	if r.kind == pb.Kind_KIND_METADATA {
		out.Value, err = record.MarshalInline(copied)
		return record.BadData(err)
	}
	return r.pipeline.Payloads.SetMessage(ctx, out, copied)
}

func (r *route) checkID(id string) error {
	err := record.CheckID(id)
	switch {
	case err != nil:
		return err
	case id[0] < ' ':
		return errors.New("the key starts with a control character, as Avro and the large-message codec do; write keys as plain strings")
	case r.kind == pb.Kind_KIND_DOCUMENT && record.IsRow(id):
		return fmt.Errorf("the id holds %s, which is reserved for the rows of files; use another", record.RowSeparator)
	}
	return nil
}

func (r *route) deadLetter(ctx context.Context, log string, record kafka.Record, cause error) error {
	record.SetHeader(deadletter.HeaderOriginLog, []byte(log))
	record.SetHeader(deadletter.HeaderOriginTime, strconv.AppendInt(nil, record.Time.UnixMilli(), 10))
	return r.pipeline.DeadLetters.Send(ctx, r.stage, record, cause)
}
