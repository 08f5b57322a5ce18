package router

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// The values of --input-format and --input-framing.
const (
	auto = "auto"

	formatText     = "text"
	formatJSON     = "json"
	formatProtobuf = "protobuf"
	formatAvro     = "avro"

	framingBare  = "bare"
	framingCodec = "codec"
)

// Options names other producers' topics and says how to read them.
type Options struct {
	Topics       []string     `flag:"input-topic" placeholder:"TOPIC[:FORMAT]" help:"A topic of documents that others write. The key is the id, and a null value deletes."`
	Format       string       `flag:"input-format" default:"auto" enum:"auto,text,json,protobuf,avro" help:"What the values are. auto tells Avro, JSON objects and text apart, record by record; Protobuf must be named."`
	Framing      string       `flag:"input-framing" default:"auto" enum:"auto,bare,codec" help:"Whether values are bare or inside the large-message codec. auto dead-letters a record that reads both ways."`
	TextFields   []string     `flag:"input-text-field" placeholder:"NAME" default:"text" help:"JSON or Avro fields that hold the text; a dotted path reaches a nested one."`
	TitleField   string       `flag:"input-title-field" default:"title" help:"JSON or Avro field that holds the title. A record without it has its id for a title."`
	TimeField    string       `flag:"input-time-field" help:"JSON or Avro field that holds the document's time. A record without it has its Kafka timestamp."`
	OffloadPaths []string     `flag:"input-offload-path" placeholder:"LOCATION" help:"An s3://bucket/prefix under which producers keep their large values. A record that points anywhere else is dead-lettered."`
	MaxSize      config.Bytes `flag:"input-max-size" default:"256MB" min:"1" help:"Largest value to read, after decompression; a larger one is dead-lettered."`
}

var topicPattern = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

// Inputs checks the options and returns them in their stored form. They share
// --metadata-field with the options for reading files.
func (o *Options) Inputs(registry avro.Options, files extract.Options) ([]*pb.Input, error) {
	if len(files.MetadataFields) > 0 && len(files.TextFields)+len(o.Topics) == 0 {
		return nil, errors.New("--metadata-field takes the fields of rows or records: add --text-field or --input-topic")
	}
	paths, err := o.Paths()
	if err := errors.Join(err, registry.Validate()); err != nil {
		return nil, err
	}
	var inputs []*pb.Input
	for _, entry := range o.Topics {
		topic, format, _ := strings.Cut(entry, ":")
		format = cmp.Or(format, o.Format)
		switch {
		case !topicPattern.MatchString(topic):
			return nil, fmt.Errorf("--input-topic %q is not a topic's name; those have only letters, digits, '.', '_' and '-'", topic)
		case !slices.Contains([]string{auto, formatText, formatJSON, formatProtobuf, formatAvro}, format):
			return nil, fmt.Errorf("--input-topic %s: the format must be auto, text, json, protobuf or avro", entry)
		case format == formatAvro && !registry.Enabled():
			return nil, fmt.Errorf("topic %s is Avro, which needs --schema-registry", topic)
		case slices.ContainsFunc(inputs, func(input *pb.Input) bool { return input.GetTopic() == topic }):
			return nil, fmt.Errorf("--input-topic names %s twice", topic)
		case len(o.TextFields) == 0:
			return nil, errors.New("--input-text-field is empty; name the field that holds the text")
		}
		inputs = append(inputs, &pb.Input{
			Topic: topic, Format: format, Framing: o.Framing,
			TextField: strings.Join(o.TextFields, ","), TitleField: o.TitleField, TimeField: o.TimeField, MetadataFields: files.MetadataFields,
			OffloadPaths: paths, MaxSize: int64(o.MaxSize), Registry: registry.Enabled() && (format == auto || format == formatAvro),
		})
	}
	return inputs, nil
}

// Paths returns the offload paths, each ending in a slash so that it holds no
// more than its own folder.
func (o *Options) Paths() ([]string, error) {
	var paths []string
	for _, path := range o.OffloadPaths {
		if rest, ok := strings.CutPrefix(path, s3Scheme); !ok || rest == "" || rest[0] == '/' {
			return nil, fmt.Errorf("--input-offload-path %s is not s3://bucket/prefix", path)
		}
		paths = append(paths, strings.TrimRight(path, "/")+"/")
	}
	return paths, nil
}

// AddInputs adds inputs to the pipeline's, and retires those others for which
// retire is true. The documents of a retired input stay.
func AddInputs(ctx context.Context, p *pipeline.Pipeline, inputs []*pb.Input, retire func(topic string) bool) error {
	named := map[string]bool{}
	for _, input := range inputs {
		if p.Settings.IsOwn(input.GetTopic()) {
			return fmt.Errorf("--input-topic %s is one of the pipeline's own topics; name one that another producer writes", input.GetTopic())
		}
		named[input.GetTopic()] = true
	}
	return p.Settings.Update(ctx, func(definition *pb.Definition) error {
		kept := slices.DeleteFunc(definition.GetInputs(), func(old *pb.Input) bool { return named[old.GetTopic()] || retire(old.GetTopic()) })
		definition.Inputs = slices.Concat(kept, inputs)
		slices.SortFunc(definition.GetInputs(), func(a, b *pb.Input) int { return cmp.Compare(a.GetTopic(), b.GetTopic()) })
		return nil
	})
}

// InputPaths returns the offload paths of the pipeline's inputs.
func InputPaths(p *pipeline.Pipeline) []string {
	var paths []string
	for _, input := range p.Settings.Definition().GetInputs() {
		paths = append(paths, input.GetOffloadPaths()...)
	}
	return paths
}
