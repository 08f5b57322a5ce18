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
// It is "" during an outage, which could hide one.
func (e *Explorer) Revision(ctx context.Context) (string, error) {
	overview, err := e.overviewSince(ctx, time.Now())
	if overview.Trouble != "" {
		return "", err
	}
	return overview.Revision, err
}

// CorpusID tells the corpus from one that was made before or after it in the same place.
func (e *Explorer) CorpusID() string { return e.corpus.Pipeline.Settings.Definition().GetId() }

// A revision is a digest of all that answers come from. No clock is part of it, so all servers agree on it.
func digest(parts ...any) string {
	hash := fnv.New64a()
	fmt.Fprintln(hash, parts...)
	return strconv.FormatUint(hash.Sum64(), 36)
}

// chainStages take a published document to the index.
var chainStages = []string{topology.Tokenizer.Name, topology.TFIDF.Name, topology.NoIndexer.Stage().Name}

// pipelineRevision leaves out the offsets of the requests and the manifest: each scan asks
// again for an object that cannot be read, and a file that was only touched gets a new entry.
func pipelineRevision(p *pipeline.Pipeline, m *measure) string {
	parts := []any{p.Settings.Definition().GetId(), m.Epoch, m.Summary, m.skippedDigest}
	for _, role := range []topology.Role{topology.Inbox, topology.Documents, topology.TermCounts, topology.Frequencies, topology.Scores} {
		parts = append(parts, m.Report.Ends[p.EpochTopic(m.Epoch, role)])
	}
	for _, stage := range m.Report.Stages {
		if slices.Contains(chainStages, stage.Name) {
			parts = append(parts, stage.Done)
		}
	}
	return digest(parts...)
}

// indexState is what searches see, as far as the indexer's offsets do not tell.
type indexState struct {
	// revision is "" without an index. It outlasts trouble, since an outage changes nothing in the index.
	revision string
	trouble  error
}

func (e *Explorer) measureIndex(ctx context.Context, last indexState) (indexState, error) {
	limited, cancel := context.WithTimeout(ctx, pollPatience)
	defer cancel()
	revision, err := e.indexRevision(limited)
	switch {
	case err == nil, isWithoutIndex(err):
		return indexState{revision: revision}, nil
	case limited.Err() != nil:
		err = fmt.Errorf("%w: %s has not answered for %s; check that it is running and not overloaded", search.ErrUnavailable, e.indexHost(), pollPatience)
	}
	return indexState{last.revision, err}, ctx.Err()
}

func isWithoutIndex(err error) bool {
	return errors.Is(err, search.ErrNoIndex) || errors.Is(err, corpus.ErrIndexUnnamed)
}

func (e *Explorer) indexHost() string {
	if engine := &e.corpus.Options.Elastic; engine.Enabled() {
		return engine.Address()
	}
	return "the termflow that serves it"
}

func (e *Explorer) indexRevision(ctx context.Context) (string, error) {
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
