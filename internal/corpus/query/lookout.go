package query

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
)

const lookEvery = 250 * time.Millisecond

var errCorpusGone = errors.New("the corpus was removed or reset")

// Lookout has an Explorer of whichever corpus is in a data folder. It waits for the first,
// and for another after that was removed or reset. It touches no folder in which nothing has run.
type Lookout struct {
	options corpus.Options
	log     *zap.Logger
	tell    func(news string)

	// connected is Follow's own, and may have no pipeline yet. Once it has, it is also the current one.
	connected *connection
	current   atomic.Pointer[connection]
}

// connection lasts as long as one corpus.
type connection struct {
	corpus   *corpus.Corpus
	explorer *Explorer
	metrics  *prometheus.Registry

	// open ends the requests that would otherwise wait for deleted topics.
	open context.Context
	end  context.CancelFunc
}

// NewLookout opens the corpus if there is one, and fails on a folder that is damaged or
// holds other files. Follow calls tell with a sentence whenever a corpus is missed or found.
func NewLookout(ctx context.Context, options corpus.Options, log *zap.Logger, tell func(news string)) (*Lookout, error) {
	if err := datadir.Check(options.Local.Data); err != nil {
		return nil, err
	}
	l := &Lookout{options: options, log: log, tell: tell}
	if err := l.look(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// look goes as far towards a current connection as the folder allows by now.
func (l *Lookout) look(ctx context.Context) error {
	if l.connected == nil {
		if !datadir.WasUsed(l.options.Local.Data) {
			return nil
		}
		metrics := prometheus.NewRegistry()
		c, err := corpus.Connect(ctx, l.options, l.log, metrics, false)
		if err != nil {
			return err
		}
		l.connected = &connection{corpus: c, metrics: metrics}
		l.connected.open, l.connected.end = context.WithCancel(context.WithoutCancel(ctx))
	}
	c := l.connected
	if c.corpus.Folder.Gone() {
		return l.Close()
	}
	if err := c.corpus.Open(l.options.WithRetryDeadline(ctx)); errors.Is(err, pipeline.ErrNoPipeline) {
		return nil
	} else if err != nil {
		return err
	}
	c.explorer = New(c.corpus)
	c.metrics.MustRegister(c.corpus.Pipeline.Health.Collector(c.open, l.log, c.explorer.Reading))
	l.current.Store(c)
	return nil
}

// Follow is an Explorer's, for one corpus after another. It fails if one turns out damaged.
func (l *Lookout) Follow(ctx context.Context) error {
	for {
		if err := l.await(ctx); err != nil {
			return pipeline.UnlessStopped(ctx, err)
		}
		if err := l.connected.follow(ctx); !errors.Is(err, errCorpusGone) {
			return pipeline.UnlessStopped(ctx, err)
		}
		l.tell("The corpus was removed or reset.")
		if err := l.Close(); err != nil {
			return err
		}
	}
}

func (l *Lookout) await(ctx context.Context) error {
	if l.current.Load() != nil {
		return nil
	}
	l.tell(fmt.Sprintf("There is no corpus in %s yet. It will be served once `%s` has made one.", l.options.Local.Data, l.absent().command))
	for l.current.Load() == nil {
		if err := retry.Sleep(ctx, lookEvery); err != nil {
			return err
		}
		if err := l.look(ctx); err != nil {
			return err
		}
	}
	l.tell("Found a corpus.")
	return nil
}

// follow returns errCorpusGone once the corpus is no more.
func (c *connection) follow(ctx context.Context) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.explorer.Follow(groupCtx) })
	group.Go(func() error { return retry.Every(groupCtx, lookEvery, func() error { return c.checkThere(groupCtx) }) })
	err := group.Wait()
	// A reset deletes the settings last, so until it is done it looks like damage.
	for !errors.Is(err, errCorpusGone) && ctx.Err() == nil {
		resetting := c.corpus.Folder.HasWriter()
		if there := c.checkThere(ctx); there != nil {
			return there
		}
		if !resetting || retry.Sleep(ctx, lookEvery) != nil {
			break
		}
	}
	return err
}

func (c *connection) checkThere(ctx context.Context) error {
	if c.corpus.Folder.Gone() {
		return errCorpusGone
	}
	// The folder can go while its broker is being waited for.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	p := c.corpus.Pipeline
	name := p.Topic(topology.Settings)
	cluster, err := p.Kafka.Describe(ctx, name)
	if err == nil && cluster.Topics[name].ID != p.Settings.Definition().GetTopicIds()[name] {
		return errCorpusGone
	}
	return nil
}

// Close lets go of the corpus. It must not be called beside Follow.
func (l *Lookout) Close() error {
	c := l.connected
	if c == nil {
		return nil
	}
	l.connected = nil
	l.current.Store(nil)
	c.end()
	return c.corpus.CloseAfter(nil)
}

// Use calls use with the current explorer. It returns a pipeline.ErrNoPipeline if there is none, or if its corpus goes meanwhile.
func (l *Lookout) Use(ctx context.Context, use func(context.Context, *Explorer) error) error {
	c := l.current.Load()
	if c == nil {
		return l.absent()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()
	err := use(ctx, c.explorer)
	if err != nil && (c.open.Err() != nil || c.corpus.Folder.Gone()) {
		return l.absent()
	}
	return err
}

// Ready is the current explorer's.
func (l *Lookout) Ready() error {
	if c := l.current.Load(); c != nil {
		return c.explorer.Ready()
	}
	return l.absent()
}

// Trouble is the current explorer's.
func (l *Lookout) Trouble() error {
	if c := l.current.Load(); c != nil {
		return c.explorer.Trouble()
	}
	return nil
}

// Describe implements prometheus.Collector. It declares nothing, since the metrics come and go with the corpus.
func (*Lookout) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (l *Lookout) Collect(metrics chan<- prometheus.Metric) {
	if c := l.current.Load(); c != nil {
		c.metrics.Collect(metrics)
	}
}

func (l *Lookout) absent() noCorpusError {
	return noCorpusError{l.options.Local.Data, "termflow run SOURCE" + l.options.LocationFlags}
}

type noCorpusError struct{ folder, command string }

func (noCorpusError) Unwrap() error { return pipeline.ErrNoPipeline }
func (e noCorpusError) Error() string {
	return fmt.Sprintf("there is no corpus in %s yet; load a folder or a bucket with `%s`", e.folder, e.command)
}
