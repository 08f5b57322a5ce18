package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/search/elastic"
)

// checkHeap reports the documents that the search server has too little memory
// for. Other dead letters are faults of documents, and this one is the server's.
// No probe could find it, short of writing as large a document.
func (d *doctor) checkHeap(ctx context.Context) {
	if d.corpus == nil || d.pipeline.Settings.Definition() == nil {
		return
	}
	if indexer, _ := d.corpus.Indexer(ctx); indexer != topology.ElasticIndexer { // an error means an embedded one
		return
	}
	d.run(ctx, "index heap", func(ctx context.Context) (string, error) {
		failures, err := d.heapFailures(ctx)
		if err != nil || len(failures) == 0 {
			return "no document is set aside as too large for it", err
		}
		return "", fmt.Errorf("%s cannot be searched, such as %s, which is %s; then run `termflow dead-letters retry`",
			display.Plural(len(failures), "document"), failures[0].ID, failures[0].Reason)
	})
}

func (d *doctor) heapFailures(ctx context.Context) ([]manifest.Failure, error) {
	p, found := d.pipeline, false
	overHeap := func(reason string) bool { return strings.HasPrefix(reason, elastic.TooLargeForHeap) }
	_, err := p.DeadLetters.Read(ctx, func(letter kafka.Record, dismissed bool) error {
		found = found || !dismissed && overHeap(letter.Header(kafka.HeaderMessage))
		return nil
	})
	if err != nil || !found {
		return nil, err
	}
	// Whether a letter still stands is in the manifest, which is long in a large corpus.
	failures, err := p.NewManifestView().CurrentFailures(ctx)
	return slices.DeleteFunc(failures, func(failure manifest.Failure) bool { return !overHeap(failure.Reason) }), err
}
