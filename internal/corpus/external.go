package corpus

import (
	"context"
	"fmt"
	"slices"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader/router"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

// ExternalTopics says what to change about the topics that others write or read.
// Like sources, they are remembered until they are ended by name.
type ExternalTopics struct {
	Inputs []*pb.Input
	// Retire names inputs to stop reading.
	Retire []string
	// Export replaces the pipeline's if ChangeExport is set, and ends it if it is nil.
	Export       *pb.Export
	ChangeExport bool
	Registry     avro.Options
}

// record stores the inputs and the export, once it is sure that they can work.
func (e *ExternalTopics) record(ctx context.Context, p *pipeline.Pipeline) error {
	for _, input := range e.Inputs {
		cluster, err := p.Kafka.Describe(ctx, input.GetTopic())
		if err != nil {
			return err
		}
		if len(cluster.Topics) == 0 {
			return fmt.Errorf("topic %s does not exist; check --input-topic and --brokers", input.GetTopic())
		}
	}
	if err := router.AddInputs(ctx, p, e.Inputs, func(topic string) bool { return slices.Contains(e.Retire, topic) }); err != nil {
		return err
	}
	r, err := router.New(p, e.Registry, nil)
	if err != nil {
		return err
	}
	if err := r.Check(); err != nil {
		return fmt.Errorf("%w, or stop reading it with --retire-input-topic", err)
	}
	if !e.ChangeExport {
		return p.Settings.SetExport(ctx, p.Settings.Definition().GetExport()) // makes up for a deleted topic
	}
	return exporter.Set(ctx, p, e.Export, e.Registry)
}
