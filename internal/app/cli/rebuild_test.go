package cli_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon/loaderd"
	"github.com/termflow/termflow/internal/app/daemon/tfidfd"
	"github.com/termflow/termflow/internal/app/daemon/tokenizerd"
	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// deployment is services and commands on an in-process cluster, with no index and one input topic.
type deployment struct {
	*pipeline.Pipeline // the test's own view, open once settle has run

	t       *testing.T
	broker  *kafkatest.Broker
	fixture *clitest.Fixture
	flags   []string
}

const articles = "articles"

func newDeployment(t *testing.T) *deployment {
	t.Helper()
	broker := kafkatest.NewBroker(t)
	broker.Pipeline.Topology.Partitions, broker.Pipeline.Payloads.OffloadPath = 2, t.TempDir()
	d := &deployment{Pipeline: broker.NewPipeline(nil), t: t, broker: broker, fixture: clitest.New(t)}
	d.flags = []string{"--brokers", broker.ListenAddrs()[0], "--partitions", "2", "--offload-path", broker.Pipeline.Payloads.OffloadPath}
	op.Must(t, d.Kafka.CreateTopics(t.Context(), []kafka.TopicSpec{{Name: articles, Partitions: 1, Replication: 1}}))
	return d
}

// start runs a service. The function it returns stops it, and gives its log if it had failed.
func (d *deployment) start(cmd *cobra.Command, flags ...string) (stop func() error) {
	args := slices.Concat(d.flags, []string{"--data", d.t.TempDir(), "--log-level", "error"}, flags)
	return kafkatest.Go(d.t, func(ctx context.Context) error {
		var log strings.Builder
		cmd.SetErr(&log)
		if command.Execute(ctx, cmd, args) != command.Done {
			return fmt.Errorf("%s has exited: %s", cmd.Name(), &log)
		}
		return nil
	})
}

// startAll starts the services, the tokenizer and tfidf with these flags.
func (d *deployment) startAll(flags ...string) (stop func()) {
	stops := []func() error{
		d.start(loaderd.Command(), "--input-topic", articles+":text"), d.start(tokenizerd.Command(), flags...), d.start(tfidfd.Command(), flags...),
	}
	kafkatest.Eventually(d.t, "the services have begun the pipeline", func() bool {
		return d.Open(d.t.Context()) == nil && len(d.Settings.Epochs()) > 0 && len(d.Settings.Definition().GetInputs()) > 0
	})
	return func() {
		d.t.Helper()
		for _, stop := range stops {
			op.Must(d.t, stop())
		}
	}
}

func (d *deployment) rebuild(flags ...string) string {
	d.t.Helper()
	return d.fixture.Do(slices.Concat([]string{"rebuild", "--no-index"}, d.flags, flags)...).Stderr
}

// send writes a new version of the first documents.
func (d *deployment) send(ctx context.Context, count, version int) error {
	records := make([]kafka.Record, count)
	for i := range records {
		records[i] = kafka.Record{Topic: articles, Key: fmt.Append(nil, i), Value: fmt.Appendf(nil, "secret whale ship%d harbour%d", i%7, (i+version)%11)}
	}
	return d.Kafka.Produce(ctx, records)
}

// newest measures the newest epoch.
func (d *deployment) newest(ctx context.Context) (lag int64, settled bool, err error) {
	if err := d.Settings.Refresh(ctx); err != nil {
		return 0, false, err
	}
	epochs := d.Settings.Epochs()
	report, err := d.Progress.Measure(ctx, epochs[len(epochs)-1].Number, topology.NoIndexer)
	return report.Lag(), report.Settled(), err
}

// terms waits for the pipeline to settle, and returns the published terms of each document.
func (d *deployment) terms() map[string][]string {
	d.t.Helper()
	kafkatest.Eventually(d.t, "the pipeline settles", func() bool {
		_, settled, err := d.newest(d.t.Context())
		return settled && err == nil
	})
	terms := map[string][]string{}
	for _, rec := range kafka.Latest(op.Records(d.t, d.Pipeline, d.EpochTopic(d.Settings.Epochs()[0].Number, topology.Scores))) {
		scores := &pb.Scores{}
		op.Must(d.t, record.UnmarshalInline(rec.Value, scores))
		for _, keyword := range scores.GetKeywords() {
			terms[string(rec.Key)] = append(terms[string(rec.Key)], keyword.GetTerm())
		}
	}
	return terms
}

func stopWordFile(t *testing.T, words string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "stop-words.txt")
	op.Must(t, os.WriteFile(path, []byte(words), 0o600))
	return path
}

func TestARebuildEndsUnderTrafficThatNeverPauses(t *testing.T) {
	t.Parallel()
	const documents = 50
	d := newDeployment(t)
	// Slow commits keep the tokenizers a steady distance behind.
	d.broker.ControlKey(kmsg.OffsetCommit.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		d.broker.KeepControl()
		if commit, _ := request.(*kmsg.OffsetCommitRequest); strings.Contains(commit.Group, "tokenizer") {
			d.broker.SleepControl(func() { time.Sleep(200 * time.Millisecond) })
		}
		return nil, nil, false
	})
	stopServices := d.startAll()
	// The traffic goes on at a steady rate, unless the pipeline cannot keep up.
	stopTraffic := kafkatest.Go(t, func(ctx context.Context) error {
		for version := 0; retry.Sleep(ctx, 50*time.Millisecond) == nil; version++ {
			if lag, _, _ := d.newest(ctx); lag < 50*documents {
				_ = d.send(ctx, documents, version) // fails only when the traffic is stopped
			}
		}
		return nil
	})
	kafkatest.Eventually(t, "the traffic has arrived", func() bool {
		return len(op.Records(t, d.Pipeline, d.Topic(topology.Documents))) > 5*documents
	})
	op.Mentions(t, d.rebuild("--stop-words", stopWordFile(t, "secret")), "Rebuilt as epoch 2", "(1 words")
	op.Must(t, stopTraffic())

	op.Must(t, d.send(t.Context(), documents+1, 0)) // for the services alone
	terms := d.terms()
	for id, held := range terms {
		if len(held) != 3 || slices.Contains(held, "secret") {
			t.Fatalf("document %s has the terms %q", id, held)
		}
	}
	if len(terms) != documents+1 {
		t.Errorf("%d of %d documents have keywords", len(terms), documents+1)
	}
	stopServices()
}

func TestRebuildIfChangedBringsThePipelineToItsSettings(t *testing.T) {
	t.Parallel()
	d, words := newDeployment(t), stopWordFile(t, "secret")
	op.Mentions(t, d.rebuild("--if-changed", "--stop-words", words), "Nothing to rebuild", "(1 words")
	stopServices := d.startAll("--follow-analysis", "--idf", "smooth")
	op.Must(t, d.send(t.Context(), 1, 0))
	if got := d.terms()["0"]; len(got) != 3 || d.Settings.Definition().GetLastEpoch() != 1 {
		t.Fatalf("the first epoch has the terms %q, and the definition is %v", got, d.Settings.Definition())
	}

	// A change that is taken back half-way.
	_, err := d.Settings.BeginRebuild(t.Context(), &pb.Analysis{Analyzer: "plain"}, nil)
	op.Must(t, err)
	op.Mentions(t, d.rebuild("--if-changed", "--stop-words", words), "Nothing to rebuild")
	if op.Must(t, d.Settings.Refresh(t.Context())); d.Settings.IsLive(2) {
		t.Error("the other rebuild goes on")
	}

	op.Mentions(t, d.rebuild("--if-changed", "--stop-words", os.DevNull), "Rebuilt as epoch 3", "--stop-words=none", "--idf=plain")
	if got := d.terms()["0"]; len(got) != 4 {
		t.Errorf("without stop words, the terms are %q", got)
	}
	stopServices()
}

func TestFollowingServicesBeginAPipelineWithTheirFlags(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.startAll("--follow-analysis", "--idf", "smooth")()
	op.Mentions(t, d.rebuild("--if-changed", "--idf", "smooth"), "Nothing to rebuild")
}

func TestTfidfTakesTheTopOfARebuildUnlessItHasItsOwn(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	expectTop := func(want int) {
		t.Helper()
		kafkatest.Eventually(t, fmt.Sprint("the top is ", want), func() bool {
			return len(d.terms()["0"]) == want && d.Settings.Scoring(d.Settings.Epochs()[0].Number).GetTop() == int64(want)
		})
	}
	stopServices := d.startAll()
	d.rebuild("--top", "2")
	d.rebuild("--numbers")
	op.Must(t, d.send(t.Context(), 1, 0))
	expectTop(2)
	stopServices()

	d.start(loaderd.Command(), "--input-topic", articles+":text")
	d.start(tokenizerd.Command())
	d.start(tfidfd.Command(), "--top", "3")
	expectTop(3)
}

func TestAWatchFollowsARebuildAndKeepsItsSettings(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	fixture.Write("a.txt", "secret whale")
	fixture.Write("b.txt", "ship")
	watch := []string{"run", fixture.Docs, "--watch", "--watch-interval", "20ms", "--format", "jsonl"}
	running := fixture.Launch(watch...)
	running.Await("(Watching)")
	op.Mentions(t, fixture.Do("rebuild", "--stop-words", stopWordFile(t, "secret")).Stderr, "Rebuilt as epoch 2")
	if found := fixture.Do("search", "whale", "--format", "jsonl").Stdout; !strings.Contains(found, `"term":"whale"`) || strings.Contains(found, `"term":"secret"`) {
		t.Errorf("right after the rebuild, a search finds %s", found)
	}
	running.Await(`(Switched to epoch 2, with .*\(1 words)`)
	fixture.Write("c.txt", "secret harbour")
	running.Await("(Settled: 3 documents)")
	if result := running.Stop(); result.Status != command.Done {
		t.Fatalf("%+v", result)
	}

	again := fixture.Start("Watching", watch...)()
	if strings.Contains(again.Stderr, "Rebuilding") || strings.Contains(again.Stdout, `"term":"secret"`) {
		t.Errorf("the next watch goes back to the defaults: %+v", again)
	}
	fixture.Do("verify")
}

func TestAWatchOnAClusterFollowsARebuildFromElsewhere(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	running := clitest.New(t).Launch(append([]string{"run", "--watch", "--input-topic", articles + ":text", "--no-index", "--numbers"}, d.flags...)...)
	running.Await("(Watching)")
	d.rebuild("--stop-words", stopWordFile(t, "secret"))
	op.Must(t, errors.Join(d.send(t.Context(), 1, 0), d.Open(t.Context())))
	if got := d.terms()["0"]; len(got) != 3 {
		t.Errorf("the watch gives the terms %q", got)
	}
	if result := running.Stop(); result.Status != command.Done || !strings.Contains(result.Stderr, "Switched to epoch 2") {
		t.Errorf("%+v", result)
	}
}

func TestARebuildTakesOverFromAWatchThatEnds(t *testing.T) {
	t.Parallel()
	fixture := workedExample(t)
	fixture.Do("run", fixture.Docs)
	// A watch that never gets round to the new epoch.
	watch, err := datadir.Open(fixture.Data)
	op.Must(t, err)
	op.Must(t, errors.Join(watch.LockWriter(), watch.LockWatch()))
	rebuild := fixture.Launch("rebuild", "--numbers")
	kafkatest.Eventually(t, "the rebuild has begun", func() bool { return status(t, fixture).Rebuilding == 2 })
	op.Must(t, watch.Close())
	rebuild.Await("(Rebuilt as epoch 2)")
}

// keepPushing sends new versions of some documents to a watch, without a pause.
func keepPushing(t *testing.T, watch *clitest.Running) (stop func() error) {
	t.Helper()
	url := watch.Await(`Serving on (\S+?)/? while`) + "/api/v1/documents"
	return kafkatest.Go(t, func(ctx context.Context) error {
		for version := 0; retry.Sleep(ctx, 10*time.Millisecond) == nil; version++ {
			var lines bytes.Buffer
			for id := range 20 {
				fmt.Fprintf(&lines, `{"id":"%d","text":"secret whale harbour%d"}`+"\n", id, (id+version)%7)
			}
			request, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPost, url, &lines)
			if err != nil {
				return err
			}
			request.Header.Set("Content-Type", "application/x-ndjson")
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			if err := response.Body.Close(); err != nil || response.StatusCode >= http.StatusMultipleChoices {
				return fmt.Errorf("push %d got %s", version, response.Status)
			}
		}
		return nil
	})
}

func TestAnEmbeddedRebuildEndsUnderPushes(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	watch := []string{"run", "--watch", "--listen", "127.0.0.1:0", "--allow-write"}
	running := fixture.Launch(watch...)
	running.Await("(Watching)")
	stopPushing := keepPushing(t, running)
	op.Mentions(t, fixture.Do("rebuild", "--stop-words", stopWordFile(t, "secret")).Stderr, "Rebuilt as epoch 2")
	op.Must(t, stopPushing())
	running.Stop()

	// The same goes for the rebuild with which a watch starts.
	running = fixture.Launch(append(watch, "--stop-words", stopWordFile(t, "whale"))...)
	stopPushing = keepPushing(t, running)
	running.Await("(Watching)")
	op.Must(t, stopPushing())
	fixture.Do("status", "--wait")
	fixture.Do("verify")
	if got := fixture.Do("keywords", "0", "--format", "csv").Stdout; !strings.Contains(got, "secret") || strings.Contains(got, "whale") {
		t.Errorf("the keywords are\n%s", got)
	}
}
