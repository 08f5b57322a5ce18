package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/platform/config"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader/router"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

// estate is the part of `termflow run` that deals with others' topics. Like
// sources, inputs and the export are remembered until they are ended by name.
type estate struct {
	input struct {
		router.Options

		Retire []string `flag:"retire-input-topic" placeholder:"TOPIC" help:"Stop reading a topic that an earlier run named. Its documents stay."`
	}
	output   exporter.Options
	registry avro.Options

	inputs []*pb.Input
	export *pb.Export
}

func (e *estate) bind(flags *pflag.FlagSet) {
	config.Bind(flags, "Input topics", &e.input)
	config.Bind(flags, "Export", &e.output)
	config.Bind(flags, "Schema Registry", &e.registry)
}

// check looks at the flags alone. Its errors are usage errors.
func (e *estate) check(args []string, embedded bool) (err error) {
	if len(args)+len(e.input.Topics)+len(e.input.Retire) == 0 {
		return errors.New("name a folder, a file or s3://bucket/prefix to load")
	}
	if embedded && len(e.input.Topics) > 0 {
		return errors.New("--input-topic needs --brokers, since no other producer can reach the embedded broker")
	}
	if e.inputs, err = e.input.Inputs(e.registry); err != nil {
		return err
	}
	e.export, err = e.output.Export(e.registry)
	return err
}

// prepare records the inputs and the export, once it is sure that they can work.
func (e *estate) prepare(ctx context.Context, c *corpus.Corpus) error {
	for _, input := range e.inputs {
		cluster, err := c.Kafka.Describe(ctx, input.GetTopic())
		if err != nil {
			return err
		}
		if len(cluster.Topics) == 0 {
			return fmt.Errorf("topic %s does not exist; check --input-topic and --brokers", input.GetTopic())
		}
	}
	if err := router.AddInputs(ctx, c.Pipeline, e.inputs, func(topic string) bool { return slices.Contains(e.input.Retire, topic) }); err != nil {
		return err
	}
	r, err := router.New(c.Pipeline, e.registry, nil)
	if err != nil {
		return err
	}
	if err := r.Check(); err != nil {
		return fmt.Errorf("%w, or stop reading it with --retire-input-topic", err)
	}
	if len(e.output.Topics) == 0 {
		return c.SetExport(ctx, c.Definition().GetExport()) // makes up for a deleted topic
	}
	return exporter.Set(ctx, c.Pipeline, e.export, e.registry)
}
