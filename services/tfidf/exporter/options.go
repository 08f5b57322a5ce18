package exporter

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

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
