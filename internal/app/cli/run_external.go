package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/services/loader/router"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

// externalOptions are the flags of `termflow run` for topics that others write or read.
type externalOptions struct {
	input struct {
		router.Options

		Retire []string `flag:"retire-input-topic" placeholder:"TOPIC" help:"Stop reading a topic that an earlier run named. Its documents stay."`
	}
	output   exporter.Options
	registry avro.Options
}

func (e *externalOptions) bind(flags *pflag.FlagSet) {
	config.Bind(flags, "Input topics", &e.input)
	config.Bind(flags, "Export", &e.output)
	config.Bind(flags, "Schema Registry", &e.registry)
}

// request looks at the flags alone. Its errors are usage errors.
func (e *externalOptions) request(args []string, embedded bool) (external corpus.ExternalTopics, err error) {
	if len(args)+len(e.input.Topics)+len(e.input.Retire) == 0 {
		return external, errors.New("name a folder, a file or s3://bucket/prefix to load")
	}
	if embedded && len(e.input.Topics) > 0 {
		return external, errors.New("--input-topic needs --brokers, since no other producer can reach the embedded broker")
	}
	external = corpus.ExternalTopics{Retire: e.input.Retire, ChangeExport: len(e.output.Topics) > 0, Registry: e.registry}
	if external.Inputs, err = e.input.Inputs(e.registry); err != nil {
		return external, err
	}
	external.Export, err = e.output.Export(e.registry)
	return external, err
}
