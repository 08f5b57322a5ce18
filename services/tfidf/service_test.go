package tfidf_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/shares"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/tfidf"
)

const corpusSize = 20

// rig is a tfidf service on one partition, with the test in the tokenizer's place.
type rig struct {
	*pipeline.Pipeline
	t       *testing.T
	options tfidf.Options
	stop    func() error
	// lastDocument is the offset that the vectors claim to derive from.
	lastDocument int
}

// newRig returns a swept corpus whose next sweep cannot begin: documents are
// waiting upstream, and no delay ever runs out.
func newRig(t *testing.T) *rig {
	t.Helper()
	broker := kafkatest.NewBroker(t)
	broker.Pipeline.Topology.Partitions = 1
	r := &rig{Pipeline: broker.CreatePipeline(nil), t: t, options: config.Defaults[tfidf.Options]()}
	r.options.FirstScoreDelay, r.options.RescoreDelay = time.Hour, time.Hour
	analysis, err := new(config.Defaults[settings.AnalysisOptions]()).Analysis()
	r.must(err)
	r.must(r.Settings.Begin(kafkatest.Context(t), analysis))
	r.start()
	r.send(0, corpusSize, "first")
	kafkatest.Eventually(t, "it is swept", func() bool { return r.progress().Settled() })
	waiting := []kafka.Record{{Topic: r.Topic(topology.Documents), Key: []byte("a")}, {Topic: r.Topic(topology.Documents), Key: []byte("b")}}
	r.must(r.Kafka.Produce(kafkatest.Context(t), waiting))
	r.restart() // which forgets its last look upstream
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) start() {
	r.stop = kafkatest.Run(r.t, r.Pipeline, tfidf.New(r.Pipeline, r.options, r.t.TempDir(), nil).Service(nil))
}

func (r *rig) restart() {
	r.t.Helper()
	r.must(r.stop())
	r.start()
}

// send writes one batch of documents with one term, and waits for its commit.
func (r *rig) send(from, to int, term string, headers ...kafka.Header) {
	r.t.Helper()
	ctx := kafkatest.Context(r.t)
	var vectors []kafka.Record
	for id := from; id < to; id++ {
		rec := kafka.Record{Topic: r.EpochTopic(1, topology.TermCounts), Key: fmt.Append(nil, id), Headers: headers}
		rec.SetHeader(record.HeaderDocumentOffset, fmt.Append(nil, r.lastDocument))
		r.must(r.Payloads.SetMessage(ctx, &rec, &pb.TermCounts{Terms: vector.Pack([]nlp.Term{{Term: term, Word: term, Count: 1}})}))
		vectors = append(vectors, rec)
	}
	r.must(r.Kafka.Produce(ctx, vectors))
	kafkatest.Eventually(r.t, "the batch is committed", func() bool {
		backlog, err := r.Progress.Backlog(ctx, r.EpochStage(1, topology.TFIDF))
		return err == nil && backlog == 0
	})
}

func (r *rig) progress() *progress.Report {
	r.t.Helper()
	progress, err := r.Progress.Measure(kafkatest.Context(r.t), 1, topology.NoIndexer)
	r.must(err)
	// The tokenizer is not there to account for the vectors.
	progress.Stages = progress.Stages[len(progress.Stages)-1:]
	return &progress
}

func (r *rig) scored() int {
	r.t.Helper()
	ids := map[string]bool{}
	r.must(r.Records.ReadAll(kafkatest.Context(r.t), r.EpochTopic(1, topology.Scores), func(record kafka.Record) error {
		ids[string(record.Key)] = true
		return nil
	}))
	return len(ids)
}

func TestAnotherTopWithdrawsTheWatermark(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.send(0, 1, "first")
	if !r.progress().Settled() {
		t.Fatal("a restart and a repeated vector have unsettled it")
	}
	r.options.Top++
	r.restart()
	r.send(0, 1, "first")
	if r.progress().Settled() {
		t.Error("it counts as settled before a sweep with the new --top")
	}
}

func TestDocumentsLeftToTheSweepWithdrawTheWatermark(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// With the last document's vector in the batch, the share is not held back.
	r.lastDocument = 1
	r.send(corpusSize, 2*corpusSize, "second")
	// A rebuild under traffic goes by Swept, and would switch to an epoch without their scores.
	if scored := r.scored(); scored != corpusSize || r.progress().SweptFrom(0) {
		t.Errorf("%d documents have scores, with %+v", scored, r.progress())
	}
}

func TestABriefInstanceLeavesFirstScoresToTheEndUnlessToldOtherwise(t *testing.T) {
	t.Parallel()
	store := kafkatest.NewBroker(t).CreatePipeline(nil).Settings
	for _, c := range []struct {
		brief bool
		args  []string
		want  time.Duration
	}{{false, nil, 30 * time.Second}, {true, nil, time.Hour}, {true, []string{"--first-score-delay=30s"}, 30 * time.Second}} {
		options, flags := tfidf.Options{Brief: c.brief}, pflag.NewFlagSet("", pflag.ContinueOnError)
		config.Bind(flags, "", &options)
		err := flags.Parse(c.args)
		options.FollowUnlessGiven(flags)
		if got := options.In(store, 1).FirstScoreDelay; got != c.want || err != nil {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestAwaitedDocumentsAreNotLeftToTheSweep(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.send(corpusSize, 2*corpusSize, "second", kafka.Header{Key: record.HeaderAwaited, Value: []byte("true")})
	if scored := r.scored(); scored != 2*corpusSize {
		t.Errorf("%d documents have scores", scored)
	}
}

func TestAShareThatIsHeldBackWithdrawsTheWatermark(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.send(0, corpusSize, "second")
	if r.progress().SweptFrom(0) {
		t.Error("the batch is committed under the old watermark, so it counts as settled until the share is written")
	}
	published := shares.NewFollower(r.Pipeline, 1)
	kafkatest.Eventually(t, "the share follows", func() (counted bool) {
		r.must(published.Load(kafkatest.Context(t)))
		published.View(func(corpus frequency.View) { counted = corpus.DF(frequency.Terms, "second") == corpusSize })
		return counted
	})
}
