package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/pkg/largemsg"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want it to mention %q", err, part)
		}
	}
}

func TestInstancesThatStartTogetherAgreeAndLoseNoUpdate(t *testing.T) {
	t.Parallel()
	broker, ctx := kafkatest.NewBroker(t), kafkatest.Context(t)
	ids := make([]string, 5)
	var group errgroup.Group
	for i := range ids {
		p, location := broker.NewPipeline(nil), fmt.Sprint(i)
		group.Go(func() error {
			if err := errors.Join(p.Create(ctx), p.Settings.Begin(ctx, &pb.Analysis{Tf: location})); err != nil {
				return err
			}
			ids[i] = p.Settings.Definition().GetId()
			return p.Settings.Update(ctx, func(d *pb.Definition) error {
				if !strings.Contains(fmt.Sprint(d.GetSources()), `"`+location+`"`) {
					d.Sources = append(d.Sources, &pb.Source{Location: location})
				}
				return nil
			})
		})
	}
	must(t, group.Wait())
	broker.Compact()
	final := broker.CreatePipeline(nil).Settings.Definition()
	for _, id := range ids {
		if id != final.GetId() || len(final.GetEpochs()) != 1 || len(final.GetSources()) != len(ids) {
			t.Fatalf("ids %v, and %v", ids, final)
		}
	}
}

func TestTopicsThatWouldSkewAreRefused(t *testing.T) {
	t.Parallel()
	const documents = "termflow.documents"
	good := map[string]string{"cleanup.policy": "compact", "delete.retention.ms": "315360000000"}
	with := func(name, value string) map[string]string {
		config := map[string]string{name: value}
		for k, v := range good {
			if k != name {
				config[k] = v
			}
		}
		return config
	}
	for want, config := range map[string]map[string]string{
		"set it to compact":      with("cleanup.policy", "compact,delete"),
		"could miss deletions":   with("delete.retention.ms", "86400000"),
		"max.message.bytes=1000": with("max.message.bytes", "1000"),
	} {
		broker := kafkatest.NewBroker(t)
		must(t, broker.CreateTopic(documents, 2, config))
		wantError(t, broker.NewPipeline(nil).Create(kafkatest.Context(t)), documents, want)
	}

	broker := kafkatest.NewBroker(t)
	p := broker.CreatePipeline(nil)
	must(t, broker.DeleteTopic(documents))
	must(t, broker.CreateTopic(documents, 2, good))
	wantError(t, p.Settings.Check(kafkatest.Context(t)), documents, "recreated", "termflow reset")
	broker.Pipeline.Topology.Partitions = 3
	wantError(t, broker.NewPipeline(nil).Open(kafkatest.Context(t)), "has 2 partitions, not 3")
}

func TestOtherSettingsAndNewerFormatsAreRefused(t *testing.T) {
	t.Parallel()
	broker, ctx := kafkatest.NewBroker(t), kafkatest.Context(t)
	p := broker.CreatePipeline(nil)
	must(t, p.Settings.Begin(ctx, &pb.Analysis{Analyzer: "plain"}))
	err := p.Run(ctx, pipeline.Service{
		Stage: topology.Tokenizer, Analysis: &pb.Analysis{Analyzer: "standard"},
		Work: func(context.Context, kafka.Stage, settings.Epoch) error { return errors.New("it ran") },
	})
	wantError(t, err, "--analyzer=plain, not --analyzer=standard", "termflow rebuild")

	wantError(t, p.Settings.Update(ctx, func(d *pb.Definition) error {
		d.FormatVersion = settings.FormatVersion + 1
		return nil
	}), "upgrade termflow")
	wantError(t, broker.NewPipeline(nil).Open(ctx), "upgrade termflow")
}

func deadLetters(t *testing.T, p *pipeline.Pipeline) (letters []kafka.Record) {
	t.Helper()
	must(t, p.Records.ReadAll(kafkatest.Context(t), p.Topic(topology.DeadLetters), func(letter kafka.Record) error {
		letters = append(letters, letter)
		return nil
	}))
	return letters
}

func TestAMissingValueFailsOnlyIfNoRecordHasReplacedIt(t *testing.T) {
	t.Parallel()
	broker, ctx := kafkatest.NewBroker(t), kafkatest.Context(t)
	broker.Pipeline.Payloads.OffloadThreshold = 0
	p := broker.CreatePipeline(nil)
	versions := make([]kafka.Record, 3)
	for i, key := range []string{"a", "a", "b"} {
		versions[i] = kafka.Record{Topic: p.Topic(topology.Documents), Key: []byte(key)}
		must(t, p.Payloads.Set(ctx, &versions[i], []byte("text")))
		must(t, p.Kafka.Produce(ctx, versions[i:i+1]))
	}
	// Not compacted, like a replica that becomes the leader after gc has run.
	must(t, os.RemoveAll(filepath.Join(p.Blobs, "blobs")))
	for _, version := range versions[:2] {
		if live, err := p.DeadLetters.Consume(ctx, p.EpochStage(1, topology.Tokenizer), version, func([]byte) error { return nil }); live || err != nil {
			t.Errorf("offset %d: live %v, %v", version.Offset, live, err)
		}
	}
	letters := deadLetters(t, p)
	if len(letters) != 1 || letters[0].Header(kafka.HeaderOffset) != "1" || letters[0].Header(kafka.HeaderDescription) != "tokenizer" {
		t.Errorf("got %+v", letters)
	}
}

func TestNoRecordOutgrowsADefaultBroker(t *testing.T) {
	t.Parallel()
	broker, ctx := kafkatest.NewBroker(t), kafkatest.Context(t)
	broker.Pipeline.Payloads.OffloadThreshold, broker.Stream.Compression = 50e6, "none"
	p := broker.CreatePipeline(nil)
	for size := 1_020_000; size < 1_060_000; size += 2000 {
		record := kafka.Record{Topic: p.Topic(topology.Documents), Key: make([]byte, 8000)}
		must(t, p.Payloads.Set(ctx, &record, make([]byte, size)))
		must(t, p.Kafka.Produce(ctx, []kafka.Record{record}))
		must(t, p.DeadLetters.Send(ctx, p.EpochStage(1, topology.Tokenizer), record, errors.New(strings.Repeat("why ", 1e5))))
	}
	foreign := kafka.Record{Topic: "theirs", Key: make([]byte, 2e6), Value: make([]byte, 3e6), Headers: []kafka.Header{{Key: "h", Value: make([]byte, 2e6)}}}
	must(t, p.DeadLetters.Send(ctx, p.Stage(topology.Loader), foreign, errors.New("bad")))
	wrapped := 0
	for _, letter := range deadLetters(t, p) {
		if letter.Header(deadletter.HeaderWrapped) != "" {
			value, err := p.Payloads.Codec.DecodeValue(ctx, letter.Value)
			must(t, err)
			wrapped += len(value)
		}
	}
	if wrapped != len(foreign.Value) {
		t.Errorf("%d bytes were kept of the foreign record's %d", wrapped, len(foreign.Value))
	}
}

func TestALostValueIsReloadedOnce(t *testing.T) {
	t.Parallel()
	broker, ctx := kafkatest.NewBroker(t), kafkatest.Context(t)
	broker.Pipeline.Payloads.OffloadThreshold = 0
	p := broker.CreatePipeline(nil)
	// The first release wrote no digest. The second version is the reload, which the store spoils too.
	for _, digest := range []bool{false, true} {
		record := kafka.Record{Topic: p.Topic(topology.Documents), Key: []byte("a"), Time: time.Now().Add(time.Minute)}
		must(t, p.Payloads.Set(ctx, &record, []byte("some text")))
		if !digest {
			record.Headers = nil
		}
		envelope, err := largemsg.InspectValue(record.Value)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(p.Blobs, strings.TrimPrefix(envelope.URI, "folder://")), []byte("some \x00\x00\x00\x00"), 0o600))
		if live, err := p.DeadLetters.Consume(ctx, p.EpochStage(1, topology.Tokenizer), record, func([]byte) error { return nil }); live || err != nil {
			t.Errorf("with digest %t: live %v, %v", digest, live, err)
		}
	}
	reloads, err := p.Progress.Backlog(ctx, p.Stage(topology.Loader))
	if letters := deadLetters(t, p); err != nil || reloads != 1 || len(letters) != 2 || !strings.Contains(letters[1].Header(kafka.HeaderMessage), "is damaged") {
		t.Errorf("%d reloads, %v, and the letters %+v", reloads, err, letters)
	}
}

// badSector is a store whose files can be listed but not read.
type badSector struct{ largemsg.Store }

func (badSector) Open(context.Context, largemsg.Location) (io.ReadCloser, int64, error) {
	return nil, 0, syscall.EIO
}

func TestAnUnreadableValueIsLostAndNoOutage(t *testing.T) {
	t.Parallel()
	broker, ctx := kafkatest.NewBroker(t), kafkatest.Context(t)
	p, record := broker.CreatePipeline(nil), kafka.Record{Topic: "t"}
	var err error
	p.Payloads.Codec, err = largemsg.New(largemsg.Config{Store: badSector{p.Payloads.Blobs}, BasePath: "folder://blobs/", Threshold: largemsg.OffloadAll})
	must(t, err)
	must(t, p.Payloads.Set(ctx, &record, []byte("text")))
	if err := p.Payloads.With(ctx, record, func([]byte) error { return nil }); !payload.IsLostValue(err) {
		t.Errorf("got %v", err)
	}
}
