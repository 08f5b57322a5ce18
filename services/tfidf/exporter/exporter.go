// Package exporter rewrites the scores topic for consumers that know nothing of
// termflow: keyed by document id, as JSON or registered Avro, outside the codec.
package exporter

import (
	"context"
	"fmt"
	"slices"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Service exports the active epoch's scores, whenever the pipeline has an export.
func Service(p *pipeline.Pipeline) pipeline.Service {
	return pipeline.Service{Plan: func(ctx context.Context, epochs []settings.Epoch) (pipeline.Jobs, error) {
		export := p.Settings.Definition().GetExport()
		active, _ := p.Settings.Active() // without one, there are no epochs either
		if export == nil || !slices.ContainsFunc(epochs, func(epoch settings.Epoch) bool { return epoch.Number == active.Number }) {
			return pipeline.Jobs{}, nil
		}
		e := &exporter{pipeline: p, export: export, epoch: active.Number, stage: p.EpochStage(active.Number, topology.Exporter(export))}
		return pipeline.Jobs{e.stage.Group + " " + export.GetId(): e.run}, e.checkTopics(ctx)
	}}
}

type exporter struct {
	pipeline *pipeline.Pipeline
	export   *pb.Export
	epoch    int
	stage    kafka.Stage
	outputs  []output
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
	for _, topic := range e.export.GetTopics() {
		form := forms[topology.ExportRole(topic.GetRole())]
		e.outputs = append(e.outputs, output{e.name(topic), form, newEncoder(e.export.GetFormat(), topic.GetSchemaId(), form.schema)})
	}
	e.stage.Open = e.open
	return e.pipeline.Kafka.Run(ctx, e.stage)
}

// output is one exported topic.
type output struct {
	topic  string
	form   form
	encode encoder
}

// records returns what a document's scores become in each topic. A deleted one has nil.
func (e *exporter) records(key []byte, scores *pb.Scores) ([]kafka.Record, error) {
	var records []kafka.Record
	for _, out := range e.outputs {
		values := tombstone()
		if scores != nil {
			var err error
			if values, err = out.form.values(string(key), scores, out.encode); err != nil {
				return nil, fmt.Errorf("it cannot be exported to %s: %w", out.topic, err)
			}
		}
		for _, value := range values {
			records = append(records, kafka.Record{Topic: out.topic, Key: key, Value: value})
		}
	}
	return records, nil
}
