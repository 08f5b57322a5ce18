// Package chaos_test breaks a running pipeline in every way that the guarantees
// cover, while its documents change, and audits it at checkpoints.
package chaos_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
)

var (
	seed   = flag.Uint64("seed", 1, "decides the documents, their changes and the order of the faults")
	passes = flag.Int("passes", 1, "how often each fault happens")
	outage = flag.Duration("outage", 6*time.Second, "how long S3 and the index are away in the first pass")
	still  = flag.Int("still", 2000, "short rows that never change, so that a change moves only some documents' scores")
	hang   = flag.Bool("hang", false, "end with a broker that hangs for good")
)

const documents = 400

const afterPartialSweeps = "checkpoints after partial sweeps"

// mustHappen lists the figures that depend on chance. With one at zero, the round has tested less than it claims.
var mustHappen = []string{
	rowsAdded, rowsChanged, rowsRemoved, metadataSet, metadataChanged, metadataDeleted, metadataFirst, valuesCollected, afterPartialSweeps,
}

type round struct {
	*rig.Rig

	t        *testing.T
	began    time.Time
	cluster  *stack.KafkaCluster
	churn    *churn
	metadata *metadataChurn
	history  history
	s3       s3Gates
	index    *stack.Proxy

	loader, tokenizer, tfidf, indexer *service
	everyInstance                     []*rig.Instance
	// collected is when gc last ended.
	collected time.Time

	cleanerMu  sync.Mutex
	compacting map[string]int // how many lanes wait for each topic's compaction

	mu      sync.Mutex
	faults  int
	figures map[string]int
}

func TestChaos(t *testing.T) {
	t.Logf("seed %d", *seed)
	r := newRound(t)
	plan, checkpoints := r.newPlan(), 0
	for range *passes {
		for _, storm := range plan.pass() {
			r.Must(r.weather(storm))
			r.checkpoint()
			checkpoints++
		}
	}
	if *hang {
		r.Must(r.carryOnBesideHungBroker())
		r.checkpoint()
		checkpoints++
	}
	for _, name := range slices.Sorted(maps.Keys(r.figures)) {
		t.Logf("%5d  %s", r.figures[name], name)
	}
	for _, name := range mustHappen {
		if r.figures[name] == 0 {
			t.Errorf("the round had no %s", name)
		}
	}
	t.Logf("%d faults, %d document changes and %d checkpoints in %s: nothing lost, resurrected, miscounted or dead-lettered",
		r.faults, r.churn.changes, checkpoints, time.Since(r.began).Round(time.Second))
}

func newRound(t *testing.T) *round {
	t.Helper()
	r := &round{
		t: t, began: time.Now(), figures: map[string]int{}, compacting: map[string]int{},
		cluster: stack.NewKafkaCluster(t), index: stack.NewProxy(t, stack.Servers(t).Elasticsearch),
	}
	r.Rig = rig.New(t, r.cluster.Brokers, "offload-threshold=1kB", "session-timeout=4s", "scan-interval=1s", "rescore-delay=2s")
	ctx, random := r.Context(), rand.New(rand.NewPCG(*seed, 0))
	r.churn, r.metadata = newChurn(r.Bucket, random, documents, r.count), r.newMetadataChurn()
	r.Must(errors.Join(r.Bucket.Fill(ctx, random, documents), r.churn.fillCollections(ctx), r.churn.fillStill(ctx, *still)))

	r.loader = r.newService("loader", topology.Documents, topology.Documents, topology.Manifest)
	r.tokenizer = r.newService("tokenizer", topology.TermCounts, topology.TermCounts)
	r.tfidf = r.newService("tfidf", topology.TermCounts, topology.Frequencies, topology.Scores)
	r.indexer = r.newService("indexer", topology.Documents)
	for _, s := range r.services() {
		s.startBoth()
	}
	for _, s := range r.services() {
		r.Must(s.awaitBoth(ctx))
	}
	r.checkpoint()

	// What the topics hold now is what will be written late, so it has to go out of date.
	r.Must(r.rememberHistory(ctx))
	for range documents / 3 {
		r.Must(errors.Join(r.churn.step(ctx), r.metadata.step(ctx)))
	}
	r.checkpoint()
	return r
}

func (r *round) services() []*service { return []*service{r.loader, r.tokenizer, r.tfidf, r.indexer} }

// weather injects a storm's faults while the documents and their metadata change.
func (r *round) weather(s storm) error {
	all, ctx := errgroup.WithContext(r.Context())
	calm := make(chan struct{})
	all.Go(func() error { return repeat(ctx, changeEvery, calm, r.churn.step) })
	// Apart from the documents, which must go on changing while Kafka holds this up.
	all.Go(func() error { return repeat(ctx, describeEvery, calm, r.metadata.step) })
	all.Go(func() error {
		defer close(calm)
		lanes, ctx := errgroup.WithContext(ctx)
		for _, lane := range s.lanes {
			lanes.Go(func() error { return r.runLane(ctx, lane, s.spread) })
		}
		return lanes.Wait()
	})
	return all.Wait()
}

func (r *round) runLane(ctx context.Context, l lane, spread time.Duration) error {
	for _, fault := range l.faults {
		// A short lane spreads its faults out, so that they meet different ones of the others.
		pause := time.Duration(l.random.Int64N(int64(spread))) / time.Duration(len(l.faults))
		if err := retry.Sleep(ctx, pause); err != nil {
			return err
		}
		name, began := l.name+": "+fault.name, time.Now()
		r.logf("%s", name)
		if err := fault.inject(ctx, l.random); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		r.logf("%s, over after %.0fs", name, time.Since(began).Seconds())
		r.countFault(name)
	}
	return nil
}

// checkpoint uses no repair: a scan asks only for what differs from the manifest.
func (r *round) checkpoint() {
	r.t.Helper()
	r.Termflow("scan")
	r.Settle()
	r.Check()
	swept, err := rig.Total(r.Context(), "termflow_swept_documents_total", `"partial"`, r.tfidf.both()...)
	r.Must(err)
	r.count(afterPartialSweeps, min(swept, 1))
	r.churn.unpinAll()
	r.count(metadataFirst, r.metadata.arrived())
	r.logf("checkpoint: all %d documents are right in epoch %d", len(r.Bucket.Texts()), r.Epoch())
}

func (r *round) countFault(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults++
	r.figures[name]++
}

func (r *round) count(figure string, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.figures[figure] += n
}

func (r *round) logf(format string, args ...any) {
	r.t.Helper()
	r.t.Logf("%4.0fs %s", time.Since(r.began).Seconds(), fmt.Sprintf(format, args...))
}
