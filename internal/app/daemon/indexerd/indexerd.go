// Package indexerd gives the indexer service its flags and its process.
package indexerd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/search/elastic"
	"github.com/termflow/termflow/services/indexer"
	"github.com/termflow/termflow/services/joiner"
)

// heapGrowth is half of Go's, since a busy search log's window can be most of the heap.
const heapGrowth = 50

// Command returns the command of termflow-indexer.
func Command() *cobra.Command {
	var options elastic.Options
	cmd := &cobra.Command{Use: "termflow-indexer", Short: "Write documents and scores to Elasticsearch"}
	config.Bind(cmd.Flags(), "Elasticsearch", &options)
	command.AddCommonFlags(cmd, "elasticsearch elasticsearch-username elasticsearch-password-file elasticsearch-shards")
	return daemon.Command(cmd, func(process daemon.Process) (daemon.Work, error) {
		if !options.Enabled() {
			return nil, errors.New("the indexer needs --elasticsearch")
		}
		daemon.DefaultGOGC(heapGrowth)
		p := process.Pipeline
		process.ServeLag(topology.ElasticIndexer.Stage())
		options.AWS = &process.Options.S3
		index, err := elastic.Open(options, p.Prefix())
		return func(ctx context.Context) error {
			defer index.Close()
			return p.Run(ctx, indexer.New(p, index, topology.ElasticIndexer, p.Registry).Service(true), joiner.Service(p, p.Registry))
		}, err
	})
}
