// Package tfidf counts document frequencies and keeps every document's scores
// in step with them.
//
// The owner of a partition keeps its documents' vectors and last published
// scores on disk, publishes the partition's share of the frequencies, and
// follows everyone else's. A changed document is scored at once; when the
// frequencies move, a sweep checks the documents whose alarms ring, or else all,
// and republishes those that have drifted.
package tfidf

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/shares"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Options tunes scoring. Unlike the analysis settings, these may change freely.
type Options struct {
	scoring.Options

	FirstScoreDelay time.Duration `flag:"first-score-delay" default:"30s" min:"0s" help:"How long a bulk load's new documents may wait for their first scores, which the rest of the load would outdate. After that, and with 0, they are scored on arrival. Unless it is set, a command that ends with the load waits for that."`
	RescoreDelay    time.Duration `flag:"rescore-delay" default:"10s" min:"1ms" help:"Longest wait for a pause in the changes before rescoring anyway. Shorter keeps scores fresher under a steady trickle and writes more."`
	MaxRescoreDelay time.Duration `flag:"max-rescore-delay" default:"1h" min:"1ms" help:"Longest that rescoring is put off during a bulk load, where each round rewrites nearly every document."`

	// Brief means that the instance stops once the corpus has settled, so it does not prepare for later changes.
	Brief bool

	followTop, followTolerance, firstScoreDelayGiven bool
}

// FollowUnlessGiven has --top and --tolerance, where no flag or variable sets them, follow what a rebuild was given.
// Likewise --first-score-delay follows the load, if the instance is brief.
func (o *Options) FollowUnlessGiven(flags *pflag.FlagSet) {
	o.followTop, o.followTolerance = !flags.Changed("top"), !flags.Changed("tolerance")
	o.firstScoreDelayGiven = flags.Changed("first-score-delay")
}

// In returns the options as they apply in an epoch.
func (o Options) In(store *settings.Store, epoch int) Options {
	stored := store.DefaultScoring(epoch)
	if stored != nil && o.followTop {
		o.Top = int(stored.GetTop())
	}
	if stored != nil && o.followTolerance {
		o.Tolerance = stored.GetTolerance()
	}
	if o.Brief && !o.firstScoreDelayGiven { // nobody awaits scores before its end, and early ones are all written twice
		o.FirstScoreDelay = o.MaxRescoreDelay
	}
	return o
}

// Stored returns --top and --tolerance as the settings hold them.
func (o Options) Stored() *pb.Scoring { return &pb.Scoring{Top: int64(o.Top), Tolerance: o.Tolerance} }

// keepReleased is how long a partition's state outlives its assignment. Every
// rebalance takes all partitions away, and most come straight back.
const keepReleased = 10 * time.Minute

// Instance is tfidf in one process.
type Instance struct {
	pipeline *pipeline.Pipeline
	options  Options
	cacheDir string
	// queried is the follower that answers queries: that of the oldest running epoch.
	queried atomic.Pointer[run]

	scored       *prometheus.CounterVec
	checked      *prometheus.CounterVec
	sweepSeconds prometheus.Histogram
}

// New returns an instance that keeps its state under cacheDir.
func New(p *pipeline.Pipeline, options Options, cacheDir string, registry prometheus.Registerer) *Instance {
	s := &Instance{pipeline: p, options: options, cacheDir: cacheDir}
	factory := promauto.With(registry)
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "termflow_corpus_documents", Help: "Live documents in the whole corpus."},
		func() float64 { return float64(s.state().Documents) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "termflow_corpus_terms", Help: "Distinct terms in the whole corpus."},
		func() float64 { return float64(s.state().Vocabulary) })
	s.scored = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "termflow_scored_documents_total", Help: "Scores records written, by reason: changed, drifted or redone.",
	}, []string{"reason"})
	s.checked = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "termflow_swept_documents_total", Help: "Documents that sweeps have checked for drift, by sweep: full or partial.",
	}, []string{"sweep"})
	s.sweepSeconds = factory.NewHistogram(prometheus.HistogramOpts{
		Name: "termflow_sweep_seconds", Help: "Time spent on one sweep of one partition.",
		Buckets: prometheus.ExponentialBuckets(0.01, 4, 9),
	})
	for _, reason := range []string{reasonChanged, reasonDrifted, reasonRedone} {
		s.scored.WithLabelValues(reason) // exported as zero from the start
	}
	s.checked.WithLabelValues(sweepFull)
	s.checked.WithLabelValues(sweepPartial)
	return s
}

// run is the service at work on one epoch.
type run struct {
	*Instance

	epoch       settings.Epoch
	options     Options // as they apply in the epoch
	stage       kafka.Stage
	cache       *cache.Cache
	frequencies *shares.Follower
	backlog     backlogGauge

	recording  sync.Mutex // so that partitions which open together write the settings once
	mu         sync.Mutex
	partitions map[int]*store
}

// Service scores the epochs that have this analysis, or all if it is nil.
func (s *Instance) Service(analysis *pb.Analysis) pipeline.Service {
	return pipeline.Service{Stage: topology.TFIDF, Analysis: analysis, Work: s.work}
}

func (s *Instance) work(ctx context.Context, stage kafka.Stage, epoch settings.Epoch) error {
	p := s.pipeline
	claim := cache.Claim{Root: s.cacheDir, Identity: s.cacheIdentity(epoch)}
	for _, live := range p.Settings.Epochs() {
		claim.Live = append(claim.Live, s.cacheIdentity(live))
	}
	return cache.Use(ctx, p.Log, claim, func(c *cache.Cache) error {
		r := &run{
			Instance: s, epoch: epoch, options: s.options.In(p.Settings, epoch.Number), stage: stage, cache: c,
			frequencies: shares.NewFollower(p, epoch.Number), partitions: map[int]*store{},
		}
		r.stage.StateDir = c.Dir
		r.stage.Open = func(ctx context.Context, partition *kafka.Partition) (kafka.Task, error) {
			if err := r.recordScoring(ctx); err != nil {
				return kafka.Task{}, err
			}
			return r.open(ctx, partition)
		}
		defer s.queried.CompareAndSwap(r, nil)

		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return r.frequencies.Follow(ctx) })
		group.Go(func() error { return p.Kafka.Run(ctx, r.stage) })
		group.Go(func() error { return r.offerForQueries(ctx) })
		group.Go(func() error { return retry.Every(ctx, time.Second, r.dropReleased) })
		return group.Wait()
	})
}

// recordScoring is for each partition that is taken over, since its last owner, such as a rebuild, may have had other options.
func (r *run) recordScoring(ctx context.Context) error {
	r.recording.Lock()
	defer r.recording.Unlock()
	return r.pipeline.Settings.SetScoring(ctx, r.epoch.Number, r.options.Stored())
}

func (s *Instance) cacheIdentity(epoch settings.Epoch) string {
	return fmt.Sprintf("pipeline %s, epoch %d", s.pipeline.Settings.Definition().GetId(), epoch.Number)
}

// dropReleased drops the state of partitions that went to another instance for good.
func (r *run) dropReleased() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for index, store := range r.partitions {
		if !store.releasedAt.IsZero() && time.Since(store.releasedAt) > keepReleased {
			delete(r.partitions, index)
			if err := r.cache.Drop(index); err != nil {
				return err
			}
		}
	}
	return nil
}

// hold returns a partition's state, and a function that marks it as released.
func (r *run) hold(index int) (*store, func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	held := r.partitions[index]
	if held == nil {
		held = &store{vectors: r.cache.Table(index, 'v'), published: r.cache.Table(index, 's')}
		r.partitions[index] = held
	}
	held.releasedAt = time.Time{}
	return held, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		held.releasedAt = time.Now()
	}
}

// QueryRoute is where an Instance answers, as a pattern of http.ServeMux.
const QueryRoute = "GET /v1/frequencies"

type queryAnswer struct {
	Epoch      int              `json:"epoch"`
	Documents  int64            `json:"documents"`
	Vocabulary int64            `json:"vocabulary"`
	DF         map[string]int64 `json:"df"`
}

// ServeHTTP answers with N and the df of each "term" parameter, from the live
// state. Every instance knows the whole corpus's, whichever partitions it owns.
func (s *Instance) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r := s.queried.Load()
	if r == nil {
		http.Error(w, "the frequencies are still being restored", http.StatusServiceUnavailable)
		return
	}
	answer := queryAnswer{Epoch: r.epoch.Number, Vocabulary: r.frequencies.State().Vocabulary, DF: map[string]int64{}}
	terms := request.URL.Query()["term"]
	r.frequencies.View(func(corpus frequency.View) {
		answer.Documents = corpus.Size()
		for _, term := range terms {
			answer.DF[term] = corpus.DF(frequency.Terms, term)
		}
	})
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) //nolint:errchkjson // a failed write means that the client has gone
}

// offerForQueries has this epoch answer queries, once its frequencies are whole. One
// that is being built does so only while no other does.
func (r *run) offerForQueries(ctx context.Context) error {
	err := r.frequencies.CatchUp(ctx)
	for err == nil {
		changed := r.pipeline.Settings.Changed()
		if active, _ := r.pipeline.Settings.Active(); active.Number == r.epoch.Number {
			r.queried.Store(r)
		}
		r.queried.CompareAndSwap(nil, r)
		select {
		case <-changed:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (s *Instance) state() frequency.State {
	if r := s.queried.Load(); r != nil {
		return r.frequencies.State()
	}
	return frequency.State{}
}
