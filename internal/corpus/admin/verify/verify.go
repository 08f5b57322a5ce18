// Package verify recounts a corpus from its sources, compares the result with
// everything that the pipeline has published, and repairs what differs.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/pkg/nlp"
	"github.com/termflow/termflow/services/loader"
	"github.com/termflow/termflow/services/tokenizer"
)

// Place is where a difference was found.
type Place string

// The places, in the chain's order.
const (
	InDocuments      Place = "documents"
	InVectors        Place = "term-counts"
	InFrequencies    Place = "frequencies"
	InScores         Place = "scores"
	InIndices        Place = "indices"
	InDocumentsIndex Place = "documents-index"
	InVectorsIndex   Place = "vectors-index"
	InKeywordsIndex  Place = "keywords-index"
)

func (p Place) rank() int {
	return slices.Index([]Place{InDocuments, InVectors, InFrequencies, InScores, InIndices, InDocumentsIndex, InVectorsIndex, InKeywordsIndex}, p)
}

// Difference is one thing that is published but not so.
type Difference struct {
	Place Place `json:"place"`
	// Subject is a document's id, a term, N, or an epoch.
	Subject string `json:"subject"`
	Problem string `json:"problem"`

	// ahead is how far an index entry's version lies beyond the next offset.
	ahead int64
}

// Report is the outcome of one comparison.
type Report struct {
	// Differences lists causes before their effects.
	Differences []Difference
	// Documents is the recounted N, and Recounted those of them that were read anew.
	Documents, Recounted, Terms int64
	// Earlier counts those that are as an earlier release stored them, and so cannot be
	// held to their sources. Outdated means that it made the whole epoch.
	Earlier  int64
	Outdated bool
	// Settled means that the pipeline had no work in hand from start to end.
	Settled bool
	// KnownFailures counts the failures that `status` reports.
	KnownFailures int
	// Unlisted holds why a source could not be listed, and Unread names what
	// could not be looked at within one. Neither proves a deletion.
	Unlisted []error
	Unread   []manifest.Failure

	epoch          settings.Epoch
	indexLost      bool
	partitionSizes []int64
}

// Verifier checks one corpus.
type Verifier struct {
	Corpus  *corpus.Corpus
	Catalog *loader.Catalog
	// Scopes are the parts of the sources to read again, or nil for everything.
	// Other documents count with their published vectors.
	Scopes  []source.Source
	Indexer topology.Indexer
}

// pass is one comparison.
type pass struct {
	*Verifier

	pipeline   *pipeline.Pipeline
	partitions int
	epoch      settings.Epoch
	scoring    scoring.Options
	view       *manifest.View
	// excused holds the documents that a stage after the loader has given up on.
	excused map[string]bool
	// metadata and foreign hold the inbox's newest copy of each id's metadata and document.
	metadata, foreign map[string]newest
	truth             *truth
	counter           *tokenizer.Counter
	// scores holds the verdicts on the scores topic, by partition and id.
	scores []map[string]verdict

	mu     sync.Mutex
	report Report
	// listed tells, for each part that was listed, whether that would have shown an object.
	listed []func(object string) bool
	// read tells, of each object that was listed, whether reading it gave the truth.
	read map[string]bool
}

// Verify recounts and compares once.
func (v *Verifier) Verify(ctx context.Context) (*Report, error) {
	p := &pass{Verifier: v, pipeline: v.Corpus.Pipeline, excused: map[string]bool{}, read: map[string]bool{}}
	if err := p.begin(ctx); err != nil {
		return nil, err
	}
	before, err := p.pipeline.Progress.Measure(ctx, p.epoch.Number, p.Indexer)
	if err != nil {
		return nil, err
	}
	if p.truth, err = newTruth(p.partitions); err != nil {
		return nil, err
	}
	defer p.truth.vectors.Close()
	for _, step := range []func(context.Context) error{
		p.readFailures, p.readInbox, p.recountIfCurrent, p.checkTexts, p.compareVectors, p.compareFrequencies, p.compareScores, p.compareIndices,
	} {
		if err := errors.Join(step(ctx), p.view.Err()); err != nil {
			return nil, err
		}
	}
	after, err := p.pipeline.Progress.Measure(ctx, p.epoch.Number, p.Indexer)
	if err != nil {
		return nil, err
	}
	p.report.Settled = before.Settled() && after.Settled() && !p.pipeline.Settings.Upgrading() &&
		maps.EqualFunc(before.Ends, after.Ends, slices.Equal)
	slices.SortStableFunc(p.report.Differences, func(a, b Difference) int {
		return cmp.Or(a.Place.rank()-b.Place.rank(), cmp.Compare(a.Subject, b.Subject))
	})
	slices.SortFunc(p.report.Unread, func(a, b manifest.Failure) int { return cmp.Compare(a.ID, b.ID) })
	return &p.report, nil
}

func (p *pass) begin(ctx context.Context) (err error) {
	if err := cmp.Or(p.pipeline.Settings.Refresh(ctx), p.pipeline.Settings.Check(ctx)); err != nil {
		return err
	}
	if p.epoch, err = p.pipeline.Settings.Active(); err != nil {
		return err
	}
	if version := p.epoch.Upgraded().GetVersion(); version != strconv.Itoa(nlp.Version) {
		return fmt.Errorf("the corpus was analysed with analyzer version %s and this termflow has %d; upgrade termflow", version, nlp.Version)
	}
	p.report.Outdated = p.epoch.Outdated()
	p.report.epoch, p.partitions = p.epoch, p.pipeline.Settings.Partitions()
	p.scoring, err = p.Corpus.Scoring(ctx, p.epoch)
	return err
}

func (p *pass) readFailures(ctx context.Context) error {
	p.view = p.pipeline.NewManifestView()
	if err := p.view.Update(ctx); err != nil {
		return err
	}
	failures, err := p.view.CurrentFailures(ctx)
	stages := p.pipeline.Settings.EpochStages(p.epoch.Number, topology.ElasticIndexer)
	for _, failure := range failures {
		if slices.ContainsFunc(stages, func(stage kafka.Stage) bool { return stage.Name == failure.Stage }) {
			p.excused[failure.ID] = true
		}
	}
	p.report.KnownFailures = len(failures)
	return err
}

func (p *pass) differ(place Place, subject, format string, args ...any) {
	p.add(Difference{Place: place, Subject: subject, Problem: fmt.Sprintf(format, args...)})
}

func (p *pass) add(difference Difference) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.report.Differences = append(p.report.Differences, difference)
}
