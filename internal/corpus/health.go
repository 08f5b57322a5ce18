package corpus

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/services/loader"
)

// viewpoint judges the index that the options name, else the data folder's, else any in Elasticsearch.
func (c *Corpus) viewpoint() health.Viewpoint {
	from := health.Viewpoint{Indexer: topology.ElasticIndexer, Flags: c.Options.LocationFlags}
	if c.Options.Embedded() {
		from.Folder = c.Folder
	}
	switch {
	case c.Options.NoIndex && !c.loading: // a load says what it leaves behind
		from.Indexer = topology.NoIndexer
	case !c.Options.Elastic.Enabled() && c.Folder != nil && c.Folder.HasIndex():
		from.Indexer = topology.EmbeddedIndexer
	}
	return from
}

// Problems says what is wrong. It goes by the last scans, and by a glance at the chosen sources.
func (c *Corpus) Problems(ctx context.Context, view *manifest.View, glanceAt func(source.Source) bool) (problems []health.Problem, err error) {
	from := c.viewpoint()
	if from.Faults, err = loader.Glance(ctx, c.Pipeline, view, glanceAt); err != nil {
		return nil, err
	}
	return c.Pipeline.Health.Problems(ctx, from)
}

// isAtHand reports whether any command sees a source as its scans do, and at no cost.
func (c *Corpus) isAtHand(s source.Source) bool { return c.Options.Embedded() && !s.IsS3() }

// IndexProblems says whether the index that the options name has been left behind, for a command that reads
// only the index. That must work without Kafka, so this gives none when in doubt, and is quick about it.
func IndexProblems(ctx context.Context, options Options) []health.Problem {
	const patience = 2 * time.Second
	if options.Embedded() && !mayBeBehind(options) {
		return nil
	}
	c, err := Connect(ctx, options, zap.NewNop(), nil, false)
	if err != nil {
		return nil
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if c.Pipeline.Open(ctx) != nil {
		return nil
	}
	problems, _ := c.Pipeline.Health.IndexProblems(ctx, c.viewpoint()) // an error leaves none
	return problems
}

// mayBeBehind reports whether the data folder's latest writer left this index out.
func mayBeBehind(options Options) bool {
	read := topology.EmbeddedIndexer
	if options.Elastic.Enabled() {
		read = topology.ElasticIndexer
	}
	filled, known := datadir.LastIndexer(options.Local.Data)
	return known && filled != string(read)
}
