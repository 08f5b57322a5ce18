// Package chaos_test breaks a running pipeline in every way that the guarantees
// cover, while its documents change, and audits it at checkpoints.
package chaos_test

import (
	"context"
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
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/retry"
)

var (
	seed   = flag.Uint64("seed", 1, "decides the documents, their changes and the order of the faults")
	passes = flag.Int("passes", 1, "how often each fault happens")
	outage = flag.Duration("outage", 6*time.Second, "how long S3 and the index are away in the first pass")
	hang   = flag.Bool("hang", false, "end with a broker that hangs for good")
)

const (
	documents = 400
	// checkpointsPerPass is more than one because a later fault may mend what an earlier one broke.
	checkpointsPerPass = 2
)

// fault breaks something, makes sure that this was felt, and undoes only its own part.
type fault struct {
	name   string
	inject func(context.Context, *rand.Rand) error
}

// lane is the faults of one service or server. They follow one another, and
// overlap with those of every other lane.
type lane struct {
	name   string
	faults []fault
	random *rand.Rand
}

type round struct {
	*rig.Rig

	t       *testing.T
	began   time.Time
	cluster *stack.KafkaCluster
	churn   *churn
	history history
	s3      s3Gates
	index   *stack.Proxy
	lanes   []lane

	services []*service

	cleanerMu  sync.Mutex
	compacting map[string]int // how many lanes wait for each topic's compaction

	mu      sync.Mutex
	faults  int
	figures map[string]int
}

func TestChaos(t *testing.T) {
	t.Logf("seed %d", *seed)
	r := newRound(t)
	checkpoints := 0
	for range *passes {
		for _, lane := range r.lanes {
			lane.random.Shuffle(len(lane.faults), func(i, j int) { lane.faults[i], lane.faults[j] = lane.faults[j], lane.faults[i] })
		}
		for part := range checkpointsPerPass {
			r.Must(r.storm(part))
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
	r.Must(r.Bucket.Fill(ctx, random, documents))
	r.churn = newChurn(r.Bucket, random, documents)

	r.services = []*service{
		r.newService("loader", pipeline.Documents, pipeline.Documents, pipeline.Manifest),
		r.newService("tokenizer", pipeline.TermCounts, pipeline.TermCounts),
		r.newService("tfidf", pipeline.TermCounts, pipeline.Frequencies, pipeline.Scores),
		r.newService("indexer", pipeline.Documents),
	}
	for _, s := range r.services {
		r.addLane(s.name, s.faults())
		s.startBoth()
	}
	r.addLane("Kafka", r.brokerFaults())
	r.addLane("S3", r.s3Faults())
	r.addLane("index", r.indexFaults())
	for _, s := range r.services {
		r.Must(s.awaitBoth(ctx))
	}
	r.checkpoint()

	// What the topics hold now is what will be written late, so it has to go out of date.
	r.Must(r.rememberHistory(ctx))
	for range documents / 4 {
		r.Must(r.churn.step(ctx))
	}
	r.checkpoint()
	return r
}

func (r *round) addLane(name string, faults []fault) {
	r.lanes = append(r.lanes, lane{name, faults, rand.New(rand.NewPCG(*seed, uint64(len(r.lanes)+1)))})
}

// storm injects one part of every lane's faults while the documents change.
func (r *round) storm(part int) error {
	all, ctx := errgroup.WithContext(r.Context())
	calm := make(chan struct{})
	all.Go(func() error { return r.churn.run(ctx, calm) })
	all.Go(func() error {
		defer close(calm)
		lanes, ctx := errgroup.WithContext(ctx)
		for _, lane := range r.lanes {
			lanes.Go(func() error { return r.runLane(ctx, lane, part) })
		}
		return lanes.Wait()
	})
	return all.Wait()
}

func (r *round) runLane(ctx context.Context, l lane, part int) error {
	for i := part; i < len(l.faults); i += checkpointsPerPass {
		// A short lane spreads its faults out, so that they meet different ones of the others.
		pause := time.Duration(l.random.Int64N(int64(10*time.Second))) / time.Duration(len(l.faults))
		if err := retry.Sleep(ctx, pause); err != nil {
			return err
		}
		name, began := l.name+": "+l.faults[i].name, time.Now()
		r.logf("%s", name)
		if err := l.faults[i].inject(ctx, l.random); err != nil {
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
	r.churn.unpinAll()
	r.logf("checkpoint: all %d documents are right", len(r.Bucket.Texts()))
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
