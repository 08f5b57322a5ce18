package exporter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

const (
	formatAvro = "avro"
	none       = "none"
	// documents is the flag's word for a topic that cannot have that name, since the loader's does.
	documents = "documents"
)

// Options says which topics to write for other consumers.
type Options struct {
	Topics []string `flag:"export" placeholder:"TOPIC" help:"What to write for other consumers: documents (each one's keywords, title and metadata, in the topic PREFIX.document-keywords), top-terms (each one's best stem), term-scores (a log with a record per stem), or none."`
	Format string   `flag:"export-format" default:"json" enum:"json,avro" help:"Format of the exported values. avro needs --schema-registry."`
}

// Export checks the options and returns what they ask for, or nil for no export.
func (o *Options) Export(registry avro.Options) (*pb.Export, error) {
	roles := o.roles()
	if len(roles) == 0 || slices.Equal(roles, []string{none}) {
		return nil, nil //nolint:nilnil // no export is the answer
	}
	if o.Format == formatAvro && !registry.Enabled() {
		return nil, errors.New("--export-format avro needs --schema-registry")
	}
	export := &pb.Export{Format: o.Format}
	for _, role := range roles {
		if !topology.ExportRole(role).Exported {
			return nil, fmt.Errorf("--export %s is not a topic to export; name any of %s, %s and %s, or else %s",
				role, documents, topology.TopTerms, topology.TermScores, none)
		}
		export.Topics = append(export.Topics, &pb.ExportTopic{Role: role})
	}
	return export, registry.Validate()
}

// roles returns the names of the topics, in one order however they were given.
func (o *Options) roles() []string {
	roles := make([]string, len(o.Topics))
	for i, topic := range o.Topics {
		roles[i] = strings.ReplaceAll(strings.ToLower(topic), "_", "-")
		if roles[i] == documents {
			roles[i] = topology.DocumentKeywords.Name
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles)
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
			role := topology.ExportRole(topic.GetRole())
			if topic.SchemaId, err = registry.Register(ctx, p.Topic(role)+"-value", forms[role].schema); err != nil {
				return err
			}
		}
	}
	return p.Settings.SetExport(ctx, export)
}
