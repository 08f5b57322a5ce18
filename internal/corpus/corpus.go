// Package corpus holds the use cases of the termflow command: loading, scanning,
// rebuilding and waiting. A corpus is a pipeline, embedded or on a cluster, with
// its index and with all the services at hand to run.
package corpus

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/corpus/metadata"
	"github.com/termflow/termflow/internal/ingest/convert"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/connect"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/elastic"
)

const (
	// A person is waiting, so a server that is away is reported rather than
	// waited for. The embedded broker is only ever away while it changes hands.
	clusterPatience  = 3 * time.Second
	embeddedPatience = time.Minute

	embeddedPartitions = 4
	// embeddedSession lets a run take over soon from one that was killed.
	embeddedSession = 6 * time.Second
)

// Options says where a corpus is. Whatever they do not name is embedded.
type Options struct {
	connect.Options

	Elastic elastic.Options
	// Converting names the programs that this process may run on a source's files.
	Converting convert.Options
	// NoIndex leaves the search index out of all that is done.
	NoIndex bool
	// LocationFlags repeats the flags that say where the corpus is, for the commands in a fix.
	LocationFlags string
	// Observer, if set, is told how long work is going.
	Observer Observer
}

// Observer hears how a use case is going. Its methods may be called concurrently.
type Observer interface {
	// Step names what is being done, or is "" when results are about to follow.
	Step(what string)
	// Progress says how much work the stages have in hand.
	Progress(progress.Report)
	// Rebuilding says why a rebuild has begun that nobody asked for.
	Rebuilding(reason string)
}

type unobserved struct{}

func (unobserved) Step(string)              {}
func (unobserved) Progress(progress.Report) {}
func (unobserved) Rebuilding(string)        {}

// Bind declares the options as flags.
func (o *Options) Bind(flags *pflag.FlagSet) {
	o.Options.Bind(flags)
	config.Bind(flags, "Elasticsearch", &o.Elastic)
	config.Bind(flags, "Converters", &o.Converting)
	o.Elastic.AWS = &o.S3
}

// Embedded reports whether the topics are in the data folder.
func (o *Options) Embedded() bool { return len(o.Kafka.Brokers) == 0 }

// WithRetryDeadline gives a command's context the patience of a waiting person.
func (o *Options) WithRetryDeadline(ctx context.Context) context.Context {
	if o.Embedded() {
		return retry.WithPatience(ctx, embeddedPatience)
	}
	return retry.WithPatience(ctx, clusterPatience)
}

// Corpus is a connection to a corpus.
type Corpus struct {
	Pipeline *pipeline.Pipeline
	Options  Options
	// Folder is the data folder, or nil if a cluster is used without one.
	Folder *datadir.Folder

	index search.Index
	// loading means that this process loads the corpus, and so creates an index if there is none.
	loading bool
	// tidying keeps tidy and BetweenTidyings apart.
	tidying sync.RWMutex
}

// Connect reaches the place where a corpus is, but does not open its pipeline.
// Only with create does it make a data folder. The registry may be nil.
func Connect(ctx context.Context, options Options, log *zap.Logger, registry prometheus.Registerer, create bool) (*Corpus, error) {
	if options.Observer == nil {
		options.Observer = unobserved{}
	}
	c := &Corpus{Options: options}
	data := options.Local.Data
	if !create && options.Embedded() && !datadir.Exists(data) {
		return nil, errNoData(data)
	}
	var err error
	if datadir.Exists(data) || create {
		if c.Folder, err = datadir.Open(data); err != nil {
			return nil, err
		}
		log = c.Folder.Logger(log)
	}
	local := connect.Local{Blobs: data}
	if options.Embedded() {
		options.Kafka.Brokers = []string{datadir.BrokerAddress}
		options.Kafka.SessionTimeout = min(options.Kafka.SessionTimeout, embeddedSession)
		local.Dial, local.Elsewhere, local.Partitions = c.Folder.DialBroker, c.Folder.BrokerIsElsewhere, embeddedPartitions
	}
	if c.Pipeline, err = options.New(log, registry, local); err == nil && c.Options.Embedded() {
		c.Pipeline.Settings.SyncTopics = c.Folder.SyncTopics
		err = c.Folder.StartBroker(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.Pipeline.Declare(c.services(&chain{watching: true}, nil)...)
	return c, nil
}

// LockWriter makes this process the data folder's one writer, or returns
// datadir.ErrBusy.
func (c *Corpus) LockWriter() error {
	if c.Folder == nil {
		return nil
	}
	return c.Folder.LockWriter()
}

// Close releases everything, and hands over what this process hosts.
func (c *Corpus) Close() error {
	var err error
	if c.Pipeline != nil {
		c.Pipeline.Kafka.Close()
	}
	if c.Pipeline != nil && c.Pipeline.Settings.Definition() != nil && c.Options.Embedded() && c.Folder.IsWriter() {
		err = c.Pipeline.Settings.Sync() // for a folder that has no spares yet, or damaged ones
	}
	if c.index != nil && c.Options.Elastic.Enabled() {
		err = errors.Join(err, c.index.Close())
	}
	if c.Folder != nil {
		err = errors.Join(err, c.Folder.Close())
	}
	return err
}

// CloseAfter closes the corpus after work that ended with err. If either ran out
// of room, it names the full disk instead.
func (c *Corpus) CloseAfter(err error) error {
	err = errors.Join(err, c.Close())
	if disk.OutOfRoom(err) && c.Folder != nil {
		return cmp.Or(c.Folder.Full(), err)
	}
	return err
}

// Open is the pipeline's, followed by recovery if the data folder has lost writes.
func (c *Corpus) Open(ctx context.Context) error {
	if err := c.Pipeline.Open(ctx); err != nil {
		return err
	}
	return c.recoverLoss(ctx)
}

// OpenOnceStarted opens the corpus and checks its topics, for a command that is often run
// right after the services were started. On a cluster it gives them a moment to create
// the pipeline and, if need be, to record their sources.
func (c *Corpus) OpenOnceStarted(ctx context.Context, needSources bool) error {
	const patience, pause = 5 * time.Second, 200 * time.Millisecond
	for deadline := time.Now().Add(patience); ; {
		err := c.Open(ctx)
		switch {
		case err == nil && needSources && len(c.Pipeline.Settings.Definition().GetSources()) == 0:
			err = errors.New("the corpus has no sources; start a loader with --source, or use `termflow run`")
		case err == nil:
			return c.Pipeline.Settings.Check(ctx)
		case !errors.Is(err, pipeline.ErrNoPipeline):
			return err
		}
		if c.Options.Embedded() || time.Now().After(deadline) || retry.Sleep(ctx, pause) != nil {
			return err
		}
	}
}

// Create is the pipeline's, with the recovery of Open.
func (c *Corpus) Create(ctx context.Context) error {
	if !c.Options.Embedded() {
		return c.Pipeline.Create(ctx)
	}
	opened := c.Open(ctx)
	if opened != nil && !errors.Is(opened, pipeline.ErrNoPipeline) {
		return opened
	}
	if err := c.Pipeline.Create(ctx); err != nil || opened == nil {
		return err
	}
	return c.recoverLoss(ctx) // or a loss from before a reset would count against what is loaded next
}

// recoverLoss runs in whichever command comes first, since it must precede any
// write. It is quick, and leaves the rebuild to the next chain.
func (c *Corpus) recoverLoss(ctx context.Context) (err error) {
	if !c.Options.Embedded() {
		return nil
	}
	isWriter := c.Folder.IsWriter()
	if !isWriter && c.Folder.HasWriter() {
		return nil // that one has seen to it
	}
	if lost, err := c.hasLostWrites(ctx); !lost {
		return err
	}
	if !isWriter {
		if err := c.LockWriter(); errors.Is(err, datadir.ErrBusy) {
			return nil
		} else if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, c.Folder.UnlockWriter()) }()
		c.Pipeline.Log.Warn("the data folder has lost writes, as after a power cut; the next `termflow run` or `termflow scan` mends it")
	}
	// The caches may be ahead of the topics that they mirror.
	if err := os.RemoveAll(c.Options.CacheDir("")); err != nil {
		return err
	}
	if err := metadata.Rescue(ctx, c.Pipeline); err != nil {
		return err
	}
	return c.Pipeline.Recover(ctx, c.Folder.Loss())
}

func (c *Corpus) hasLostWrites(ctx context.Context) (bool, error) {
	shared := topology.TopicNames(c.Pipeline.SharedTopics())
	if cluster, err := c.Pipeline.Kafka.Describe(ctx, shared...); err != nil || len(cluster.Topics) < len(shared) {
		return false, err // a reset is under way, which Check will say
	}
	if loss := c.Folder.Loss(); loss != "" && loss != c.Pipeline.Settings.Definition().GetRecoveredLoss() {
		return true, nil
	}
	if shows, err := c.Pipeline.Progress.ShowsLoss(ctx); !shows {
		return false, err
	}
	err := c.Folder.RecordLoss() // recovery removes the evidence, and may be interrupted
	return err == nil, err
}
