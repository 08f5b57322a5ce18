// Package corpus is a pipeline as the termflow command sees it: embedded or on
// a cluster, with its index, and with all four services at hand to run.
package corpus

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/connect"
	"github.com/termflow/termflow/internal/platform/config"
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
}

// Bind declares the options as flags.
func (o *Options) Bind(flags *pflag.FlagSet) {
	o.Options.Bind(flags)
	config.Bind(flags, "Elasticsearch", &o.Elastic)
}

// Embedded reports whether the topics are in the data folder.
func (o *Options) Embedded() bool { return len(o.Kafka.Brokers) == 0 }

// Corpus is a connection to a corpus.
type Corpus struct {
	*pipeline.Pipeline

	Options Options
	folder  *datadir.Folder
	index   search.Index
}

// Connect reaches the place where a corpus is, but does not open its pipeline.
// Only with create does it make a data folder. The registry may be nil.
func Connect(ctx context.Context, options Options, log *zap.Logger, registry prometheus.Registerer, create bool) (*Corpus, error) {
	c := &Corpus{Options: options}
	data := options.Local.Data
	if !create && options.Embedded() && !datadir.Exists(data) {
		return nil, errNoData(data)
	}
	var err error
	if datadir.Exists(data) || create {
		if c.folder, err = datadir.Open(data); err != nil {
			return nil, err
		}
		log = c.folder.Logger(log)
	}
	local := connect.Local{Blobs: data}
	if options.Embedded() {
		options.Kafka.Brokers = []string{datadir.BrokerAddress}
		options.Kafka.SessionTimeout = min(options.Kafka.SessionTimeout, embeddedSession)
		local.Dial, local.Elsewhere, local.Partitions = c.folder.DialBroker, c.folder.BrokerIsElsewhere, embeddedPartitions
	}
	if c.Pipeline, err = options.New(log, registry, local); err == nil && c.Options.Embedded() {
		c.SyncTopics = c.folder.SyncTopics
		err = c.folder.StartBroker(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.beImpatient()
	return c, nil
}

// Open connects to an existing corpus and opens its pipeline.
func Open(ctx context.Context, options Options, log *zap.Logger) (*Corpus, error) {
	c, err := Connect(ctx, options, log, nil, false)
	if err != nil {
		return nil, err
	}
	if err := c.Open(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Corpus) beImpatient() {
	if c.Options.Embedded() {
		c.Retrier.SetPatience(embeddedPatience)
	} else {
		c.Retrier.SetPatience(clusterPatience)
	}
}

// Folder returns the data folder, or nil if a cluster is used without one.
func (c *Corpus) Folder() *datadir.Folder { return c.folder }

// LockWriter makes this process the data folder's one writer, or returns
// datadir.ErrBusy.
func (c *Corpus) LockWriter() error {
	if c.folder == nil {
		return nil
	}
	return c.folder.LockWriter()
}

// Index returns Elasticsearch if the options name it, else the embedded index.
// The corpus closes it. It is not safe for concurrent use until it has succeeded once.
func (c *Corpus) Index(ctx context.Context) (search.Index, error) {
	if c.index != nil {
		return c.index, nil
	}
	var index search.Index
	var err error
	switch {
	case c.Options.Elastic.Enabled():
		index, err = elastic.Open(c.Options.Elastic, c.Prefix())
	case c.folder != nil:
		index, err = c.folder.Index(ctx)
	default:
		err = ErrIndexUnnamed
	}
	if err == nil {
		c.index = index
	}
	return c.index, err
}

// Indexer says which indexer fills the index that Index returns.
func (c *Corpus) Indexer() pipeline.Indexer {
	if c.Options.Elastic.Enabled() {
		return pipeline.ElasticIndexer
	}
	return pipeline.EmbeddedIndexer
}

// ExpectedIndexer says which indexer the corpus is taken to have when a command
// is not told: the one named, or the one that has filled the data folder, or,
// on a cluster, the indexer service.
func (c *Corpus) ExpectedIndexer() pipeline.Indexer {
	switch {
	case c.Options.Elastic.Enabled(), c.folder != nil && c.folder.HasIndex():
		return c.Indexer()
	case c.Options.Embedded():
		return pipeline.NoIndexer
	}
	return pipeline.ElasticIndexer
}

// Close releases everything, and hands over what this process hosts.
func (c *Corpus) Close() error {
	var err error
	if c.Pipeline != nil {
		c.Kafka.Close()
	}
	if c.Pipeline != nil && c.Definition() != nil && c.Options.Embedded() && c.folder.IsWriter() {
		err = c.Sync() // for a folder that has no spares yet, or damaged ones
	}
	if c.index != nil && c.Options.Elastic.Enabled() {
		err = errors.Join(err, c.index.Close())
	}
	if c.folder != nil {
		err = errors.Join(err, c.folder.Close())
	}
	return err
}
