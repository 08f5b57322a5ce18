// Package exporter rewrites the scores topic for consumers that know nothing of
// termflow: keyed by document id, as JSON or registered Avro, outside the codec.
package exporter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	hamba "github.com/hamba/avro/v2"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// scoreSchema is the record of bakdata's Kafka Streams demo, so its consumers work unchanged.
const scoreSchema = `{"type":"record","name":"TfIdfScore","namespace":"com.bakdata.kafka.tfidf",` +
	`"fields":[{"name":"term","type":"string"},{"name":"tf_idf","type":"double"}]}`

type score struct {
	Term  string  `avro:"term"   json:"term"`
	TFIDF float64 `avro:"tf_idf" json:"tf_idf"`
}

// Service exports the active epoch's scores, whenever the pipeline has an export.
func Service(p *pipeline.Pipeline) pipeline.Service {
	return pipeline.Service{Plan: func(ctx context.Context, epochs []settings.Epoch) (pipeline.Jobs, error) {
		export := p.Settings.Definition().GetExport()
		active, _ := p.Settings.Active() // without one, there are no epochs either
		if export == nil || !slices.ContainsFunc(epochs, func(epoch settings.Epoch) bool { return epoch.Number == active.Number }) {
			return pipeline.Jobs{}, nil
		}
		e := &exporter{pipeline: p, export: export, stage: p.EpochStage(active.Number, topology.Exporter(export))}
		return pipeline.Jobs{e.stage.Group + " " + export.GetId(): e.run}, e.checkTopics(ctx)
	}}
}

type exporter struct {
	pipeline *pipeline.Pipeline
	export   *pb.Export
	stage    kafka.Stage
	schema   hamba.Schema
}

func (e *exporter) name(topic *pb.ExportTopic) string {
	return e.pipeline.Topic(topology.ExportRole(topic.GetRole()))
}

func (e *exporter) checkTopics(ctx context.Context) error {
	cluster, err := e.pipeline.Kafka.Describe(ctx, topology.TopicNames(e.pipeline.ExportTopics())...)
	if err != nil {
		return err
	}
	for _, topic := range e.export.GetTopics() {
		if cluster.Topics[e.name(topic)].ID != topic.GetTopicId() {
			return fmt.Errorf("topic %s was deleted or recreated; start again, and all scores are exported anew", e.name(topic))
		}
	}
	return nil
}

func (e *exporter) run(ctx context.Context) error {
	e.schema = hamba.MustParse(scoreSchema)
	e.stage.Open = func(_ context.Context, partition *kafka.Partition) (kafka.Task, error) {
		o := &owner{exporter: e, partition: partition}
		return kafka.Task{Process: o.process, Redo: o.redo}, nil
	}
	return e.pipeline.Kafka.Run(ctx, e.stage)
}

// records returns what a document's keywords become in each topic. Without
// keywords, that is a tombstone.
func (e *exporter) records(key []byte, keywords []*pb.Keyword) ([]kafka.Record, error) {
	var records []kafka.Record
	for _, topic := range e.export.GetTopics() {
		record, exported := kafka.Record{Topic: e.name(topic), Key: key}, keywords
		isLog := topology.ExportRole(topic.GetRole()) == topology.TermScores
		if isLog || len(keywords) == 0 {
			records = append(records, record)
		} else {
			exported = keywords[:1]
		}
		for _, keyword := range exported {
			var err error
			if record.Value, err = e.encode(topic, score{keyword.GetTerm(), keyword.GetScore()}); err != nil {
				return nil, err
			}
			records = append(records, record)
		}
	}
	return records, nil
}

func (e *exporter) encode(topic *pb.ExportTopic, value score) ([]byte, error) {
	if e.export.GetFormat() == formatAvro {
		return avro.Marshal(topic.GetSchemaId(), e.schema, value)
	}
	return json.Marshal(value)
}

// owner exports one partition for one generation of the group.
type owner struct {
	*exporter

	partition *kafka.Partition
	// ahead holds the keys that the scores topic has beyond the position. It is
	// read for the first suspects, and dropped when the position moves.
	ahead map[string]bool
}

func (o *owner) process(ctx context.Context, records []kafka.Record) error {
	// With --top 0, a batch of scores can be millions of records.
	const mostPending = 20_000
	o.ahead = nil
	var pending []kafka.Record
	for _, rec := range kafka.Latest(records) {
		var exported []kafka.Record
		live, err := o.pipeline.DeadLetters.Consume(ctx, o.stage, rec, record.Decoding(func(scores *pb.Scores) (err error) {
			exported, err = o.records(rec.Key, scores.GetKeywords())
			return record.BadData(err)
		}))
		if err == nil && !live {
			exported, err = o.records(rec.Key, nil)
		}
		if err != nil {
			return err
		}
		pending = append(pending, exported...)
		if len(pending) >= mostPending {
			if err := o.partition.Write(ctx, pending); err != nil {
				return err
			}
			pending = nil
		}
	}
	return o.partition.Write(ctx, pending)
}

// redo leaves out the suspects that are about to be exported anyway. That is
// nearly all of them when a new epoch takes over its predecessor's topic.
func (o *owner) redo(ctx context.Context, suspects []kafka.Record) error {
	position := o.partition.Position(o.stage.Inputs[0])
	if err := o.lookAhead(ctx, position); err != nil {
		return err
	}
	suspects = slices.DeleteFunc(kafka.Latest(suspects), func(suspect kafka.Record) bool { return o.ahead[string(suspect.Key)] })
	if position > 0 {
		return o.pipeline.Requests.RedoByReload(ctx, o.partition, suspects)
	}
	// All of the scores lie ahead, so these documents have none.
	var tombstones []kafka.Record
	for _, suspect := range suspects {
		if suspect.Value != nil {
			records, err := o.records(suspect.Key, nil)
			if err != nil {
				return err
			}
			tombstones = append(tombstones, records...)
		}
	}
	return o.partition.Write(ctx, tombstones)
}

func (o *owner) lookAhead(ctx context.Context, position int64) error {
	if o.ahead != nil {
		return nil
	}
	o.ahead = map[string]bool{}
	return o.pipeline.Kafka.ReadToEnd(ctx, o.stage.Inputs[0], o.partition.Index, position, kafka.EachRecord(func(record kafka.Record) error {
		o.ahead[string(record.Key)] = true
		return nil
	}))
}

const (
	formatAvro = "avro"
	none       = "none"
)

// Options says which topics to write for other consumers.
type Options struct {
	Topics []string `flag:"export" placeholder:"TOPIC" help:"Topics to write for other consumers: term-scores (a log with a record per keyword), top-terms (compacted, each document's best), or none."`
	Format string   `flag:"export-format" default:"json" enum:"json,avro" help:"Format of the exported values. avro needs --schema-registry."`
}

// Export checks the options and returns what they ask for, or nil for no export.
func (o *Options) Export(registry avro.Options) (*pb.Export, error) {
	if len(o.Topics) == 0 || slices.Equal(o.Topics, []string{none}) {
		return nil, nil //nolint:nilnil // no export is the answer
	}
	if o.Format == formatAvro && !registry.Enabled() {
		return nil, errors.New("--export-format avro needs --schema-registry")
	}
	export := &pb.Export{Format: o.Format}
	for _, role := range slices.Compact(slices.Sorted(slices.Values(o.Topics))) {
		if !topology.ExportRole(role).Exported {
			return nil, fmt.Errorf("--export %s is not a topic to export; name %s, %s or both, or else %s", role, topology.TermScores, topology.TopTerms, none)
		}
		export.Topics = append(export.Topics, &pb.ExportTopic{Role: role})
	}
	return export, registry.Validate()
}

// Set makes an export the pipeline's, or ends the pipeline's if it is nil. It
// registers the Avro schema, so that exporting itself needs no registry.
func Set(ctx context.Context, p *pipeline.Pipeline, export *pb.Export, options avro.Options) error {
	if export.GetFormat() == formatAvro {
		registry, err := avro.Open(options, p.Retrier)
		if err != nil {
			return err
		}
		export = proto.CloneOf(export)
		for _, topic := range export.GetTopics() {
			subject := p.Topic(topology.ExportRole(topic.GetRole())) + "-value"
			if topic.SchemaId, err = registry.Register(ctx, subject, scoreSchema); err != nil {
				return err
			}
		}
	}
	return p.Settings.SetExport(ctx, export)
}
