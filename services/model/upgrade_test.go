package model_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/indexer"
	"github.com/termflow/termflow/services/tfidf"
	"github.com/termflow/termflow/services/tokenizer"
)

// outdated is a pipeline with the first release's version numbers, one document,
// and indices that searches reach.
type outdated struct {
	*pipeline.Pipeline

	t        *testing.T
	broker   *kafkatest.Broker
	analysis *pb.Analysis // as the unchanged flags give it today
	index    search.Index
}

func newOutdated(t *testing.T) *outdated {
	t.Helper()
	ctx, options := kafkatest.Context(t), config.Defaults[settings.AnalysisOptions]()
	options.IDF = "smooth"
	analysis, err := options.Analysis()
	op.Must(t, err)
	index, err := embedded.Open(t.TempDir())
	op.Must(t, err)
	t.Cleanup(func() { op.Must(t, index.Close()) })
	o := &outdated{t: t, broker: kafkatest.NewBroker(t), analysis: analysis, index: index}
	o.Pipeline = o.broker.CreatePipeline(nil)

	op.Must(t, o.Settings.Begin(ctx, analysis))
	op.Must(t, o.Settings.Update(ctx, func(definition *pb.Definition) error {
		definition.FormatVersion, definition.Epochs[0].Analysis.Version = 1, "1"
		return nil
	}))
	op.Must(t, index.Prepare(ctx, 1, search.Stamp{PipelineID: o.Settings.Definition().GetId()}))
	op.Must(t, index.Activate(ctx, 1))
	op.Must(t, o.Settings.AddIndexer(ctx, 1, topology.ElasticIndexer))
	payload, err := record.EncodeDocument(&pb.Document{Description: &pb.Description{Language: "en"}}, []byte("whales"))
	op.Must(t, err)
	document := kafka.Record{Topic: o.Topic(topology.Documents), Key: []byte("a"), Partition: record.PartitionOf("a", o.Settings.Partitions())}
	op.Must(t, o.Payloads.Set(ctx, &document, payload))
	op.Must(t, o.Kafka.Produce(ctx, []kafka.Record{document}))
	stop := o.startEarlier(topology.Loader)
	o.eventually("the loader has accounted for the document", func() bool {
		report, err := o.Progress.MeasureStages(ctx, o.Stage(topology.Loader))
		return err == nil && report.Settled()
	})
	op.Must(t, stop())
	return o
}

// start runs a service as a process of its own would.
func (o *outdated) start(name string) (p *pipeline.Pipeline, stop func() error) {
	p = o.broker.CreatePipeline(nil)
	services := map[string][]pipeline.Service{
		"tokenizer": {tokenizer.Service(p, o.analysis)},
		"tfidf":     {tfidf.New(p, config.Defaults[tfidf.Options](), o.t.TempDir(), nil).Service(o.analysis), p.UpgradeFinisher()},
		"indexer":   {indexer.New(p, o.index, topology.ElasticIndexer, nil).Service(true)},
	}
	return p, kafkatest.Run(o.t, p, services[name]...)
}

// startEarlier has a member in a group of the outdated epoch, as the earlier release's service does.
func (o *outdated) startEarlier(stage topology.Stage) (stop func() error) {
	client, named := o.broker.Connect(nil).Kafka, o.EpochStage(1, stage)
	ignore := func(context.Context, []kafka.Record) error { return nil }
	named.Open = func(context.Context, *kafka.Partition) (kafka.Task, error) {
		return kafka.Task{Process: ignore, Redo: ignore}, nil
	}
	stop = kafkatest.Go(o.t, func(ctx context.Context) error { return client.Run(ctx, named) })
	kafkatest.Eventually(o.t, "the earlier service has joined", func() bool { return client.Ready() == nil })
	return stop
}

func (o *outdated) eventually(what string, holds func() bool) {
	o.t.Helper()
	kafkatest.Eventually(o.t, what, func() bool {
		op.Must(o.t, o.Settings.Refresh(o.t.Context()))
		return holds()
	})
}

func (o *outdated) awaitUpgraded() {
	o.t.Helper()
	o.eventually("searches see the new epoch, and the old one is dropped", func() bool {
		topics, err := o.Kafka.Describe(o.t.Context(), topology.TopicNames(o.EpochTopics(1))...)
		op.Must(o.t, err)
		indices, err := o.index.Epochs(o.t.Context())
		op.Must(o.t, err)
		return len(topics.Topics) == 0 && len(indices) == 1 && indices[0].Number > 1
	})
	detail, err := o.index.Get(o.t.Context(), "a")
	op.Must(o.t, errors.Join(err, o.Settings.Refresh(o.t.Context())))
	definition, active := o.Settings.Definition(), o.Settings.Epochs()[0]
	if len(detail.Keywords) != 1 || definition.GetLastEpoch() != 2 || definition.GetFormatVersion() != settings.FormatVersion ||
		active.Analysis.GetIdf() != "smooth" || active.Analysis.GetVersion() != strconv.Itoa(nlp.Version) {
		o.t.Errorf("the index has %+v, and the definition is %v", detail, definition)
	}
}

func TestServicesStandByUntilTheEarlierReleaseHasLeft(t *testing.T) {
	t.Parallel()
	for _, last := range []topology.Stage{topology.Loader, topology.ElasticIndexer.Stage()} {
		t.Run(last.Name, func(t *testing.T) {
			t.Parallel()
			o := newOutdated(t)
			stopEarlier := o.startEarlier(last)
			var stops []func() error
			for _, name := range slices.Repeat([]string{"indexer", "tfidf", "tokenizer"}, 2) {
				p, stop := o.start(name)
				o.eventually(name+" stands by", func() bool { return p.Ready() == nil })
				stops = append(stops, stop)
			}
			if definition := o.Settings.Definition(); definition.GetFormatVersion() != 1 || len(definition.GetEpochs()) != 1 {
				t.Fatalf("the earlier release would trip over %v", definition)
			}
			if err := o.Settings.RaiseFormat(t.Context(), false); !errors.Is(err, settings.ErrEarlierRunning) {
				t.Fatalf("a command gets %v", err)
			}

			op.Must(t, stopEarlier())
			o.awaitUpgraded()
			for _, stop := range stops {
				op.Must(t, stop())
			}
		})
	}
}

func TestAnUpgradeWaitsForAServiceThatStartsLate(t *testing.T) {
	t.Parallel()
	for _, order := range [][]string{{"tfidf", "tokenizer", "indexer"}, {"indexer", "tfidf", "tokenizer"}} {
		t.Run(order[2], func(t *testing.T) {
			t.Parallel()
			o := newOutdated(t)
			o.start(order[0])
			o.start(order[1])
			o.eventually("the others have done what they can", func() bool {
				if !o.Settings.IsLive(2) {
					return false
				}
				report, err := o.Progress.Measure(t.Context(), 2, topology.ElasticIndexer)
				op.Must(t, err)
				return report.SweptFrom(0) && report.Rescoring == 0
			})
			if !o.Settings.Upgrading() {
				t.Fatalf("it switched without the %s", order[2])
			}
			o.start(order[2])
			o.awaitUpgraded()
		})
	}
}

func TestOtherSettingsAreRefusedBeforeAnUpgrade(t *testing.T) {
	t.Parallel()
	o := newOutdated(t)
	o.analysis.Idf = "plain"
	err := o.Run(kafkatest.Context(t), tokenizer.Service(o.Pipeline, o.analysis))
	if err == nil || o.Settings.Upgrading() {
		t.Fatalf("got %v, and the definition %v", err, o.Settings.Definition())
	}
	op.Mentions(t, err.Error(), "analysed with --idf=smooth, not --idf=plain, and")
}
