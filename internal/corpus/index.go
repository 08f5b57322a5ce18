package corpus

import (
	"context"
	"errors"
	"fmt"

	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/elastic"
)

// ErrIndexUnnamed means that the options name a cluster but not its index.
var ErrIndexUnnamed = errors.New("this needs the search index; name it with --elasticsearch")

// WithIndex calls use with a corpus's index alone. That needs no Kafka, and
// spares a search the wait for the embedded broker to load its topics.
func WithIndex(ctx context.Context, options Options, use func(search.Index) error) error {
	data := options.Local.Data
	switch {
	case options.Elastic.Enabled():
		index, err := elastic.Open(options.Elastic, options.Pipeline.Prefix)
		if err != nil {
			return err
		}
		return errors.Join(use(index), index.Close())
	case !datadir.Exists(data) && options.Embedded():
		return errNoData(data)
	case !datadir.Exists(data):
		return ErrIndexUnnamed
	}
	folder, err := datadir.Open(data)
	if err != nil {
		return err
	}
	index, err := folder.Index(ctx)
	if err == nil {
		err = use(index)
	}
	return errors.Join(err, folder.Close())
}

func errNoData(data string) error {
	return fmt.Errorf("%w in %s; load something with `termflow run SOURCE`, or name it with --data or --brokers",
		pipeline.ErrNoPipeline, data)
}
