package query

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/elastic"
)

// Revision is the Overview's, but never measured before the call, so that whoever has just written sees the change.
func (e *Explorer) Revision(ctx context.Context) (string, error) {
	asked := time.Now()
	return withMonitor(ctx, e, func(ctx context.Context, m *monitor) (revision string, err error) {
		if m.latest.Time.Before(asked) {
			err = e.measure(ctx, m)
		}
		return m.latest.Revision, err
	})
}

// revision is a digest of all that answers come from. No clock is part of it, so all servers agree on it.
//
// It leaves out the offsets of the requests and the manifest: each scan asks again for an
// object that cannot be read, and a file that was only touched gets a new entry.
func (m *monitor) revision(p *pipeline.Pipeline) string {
	digest := fnv.New64a()
	status := &m.latest.Status
	fmt.Fprintln(digest, p.Settings.Definition().GetId(), status.Epoch, m.indexRevision, status.Summary, m.skipped)
	for _, role := range []topology.Role{topology.Documents, topology.TermCounts, topology.Frequencies, topology.Scores} {
		fmt.Fprintln(digest, status.Report.Ends[p.EpochTopic(status.Epoch, role)])
	}
	for _, stage := range status.Report.Stages {
		if slices.Contains(chainStages, stage.Name) {
			fmt.Fprintln(digest, stage.Done)
		}
	}
	return strconv.FormatUint(digest.Sum64(), 36)
}

// chainStages take a published document to the index.
var chainStages = []string{topology.Tokenizer.Name, topology.TFIDF.Name, topology.NoIndexer.Stage().Name}

// indexRevision tells what searches see, as far as the indexer's offsets do not. It is "" without an index.
func (e *Explorer) indexRevision(ctx context.Context) (string, error) {
	const patience = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	revision, err := e.askIndexRevision(ctx)
	switch {
	case errors.Is(err, search.ErrNoIndex), errors.Is(err, corpus.ErrIndexUnnamed):
		return "", nil
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("%w: it has not answered for %s (%w); check that it is running and not overloaded", search.ErrUnavailable, patience, err)
	}
	return revision, err
}

func (e *Explorer) askIndexRevision(ctx context.Context) (string, error) {
	index, err := e.openIndex(ctx)
	if err != nil {
		return "", err
	}
	if engine, ok := index.(*elastic.Index); ok {
		return engine.Revision(ctx)
	}
	// The embedded index shows a write before the indexer commits it.
	epochs, err := index.Epochs(ctx)
	return fmt.Sprint(slices.DeleteFunc(epochs, func(epoch search.Epoch) bool { return !epoch.Active })), err
}
