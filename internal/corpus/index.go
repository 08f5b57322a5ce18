package corpus

import (
	"context"
	"errors"
	"fmt"

	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/elastic"
)

// ErrIndexUnnamed means that the options name a cluster but not its index.
var ErrIndexUnnamed = errors.New("this needs the search index; name it with --elasticsearch")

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
		index, err = elastic.Open(c.Options.Elastic, c.Options.Pipeline.Topology.Prefix)
	case c.Folder != nil:
		index, err = c.Folder.Index(ctx)
	default:
		err = ErrIndexUnnamed
	}
	if err == nil {
		c.index = index
	}
	return c.index, err
}

// Indexer says which indexer the corpus has: that of the index that the options
// name, or of the one that has filled the data folder, or else a cluster's own.
func (c *Corpus) Indexer(ctx context.Context) (topology.Indexer, error) {
	switch {
	case c.Options.NoIndex:
		return topology.NoIndexer, nil
	case c.Options.Elastic.Enabled():
		return topology.ElasticIndexer, nil
	case c.loading, c.Folder != nil && c.Folder.HasIndex():
		return topology.EmbeddedIndexer, nil
	case !c.Options.Embedded():
		return topology.ElasticIndexer, nil
	}
	// An embedded index whose folder was deleted is still the corpus's, and is lost.
	epochs := c.Pipeline.Settings.Epochs()
	if len(epochs) == 0 {
		return topology.NoIndexer, nil
	}
	if indexed, err := c.Pipeline.Settings.Indexed(ctx, epochs[0].Number, topology.EmbeddedIndexer); !indexed {
		return topology.NoIndexer, err
	}
	return topology.EmbeddedIndexer, nil
}

// CanReach reports whether Index gives the index that an indexer fills.
func (c *Corpus) CanReach(indexer topology.Indexer) bool {
	return indexer != topology.ElasticIndexer || c.Options.Elastic.Enabled()
}

// WithIndex calls use with a corpus's index alone. That needs no Kafka, and
// spares a search the wait for the embedded broker to load its topics.
func WithIndex(ctx context.Context, options Options, use func(search.Index) error) (err error) {
	c := &Corpus{Options: options}
	switch data := options.Local.Data; {
	case options.Elastic.Enabled():
	case datadir.Exists(data):
		if c.Folder, err = datadir.Open(data); err != nil {
			return err
		}
	case options.Embedded():
		return errNoData(data)
	}
	index, err := c.Index(ctx)
	if err == nil {
		err = use(index)
	}
	return errors.Join(err, c.Close())
}

func errNoData(data string) error {
	return fmt.Errorf("%w in %s; load something with `termflow run SOURCE`, or name it with --data or --brokers",
		pipeline.ErrNoPipeline, data)
}
