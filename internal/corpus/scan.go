package corpus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/services/loader"
)

// ScanRequest says what to scan.
type ScanRequest struct {
	// Scopes are sources, or parts of them. None means all the sources.
	Scopes  []source.Source
	Options loader.ScanOptions
	// Interval, if set, is when a schedule makes the next scan.
	Interval time.Duration
}

// ScanResult is what a scan found, and what the corpus holds as it ends.
type ScanResult struct {
	loader.Report

	Documents int64 `json:"documents"`
	Skipped   int64 `json:"skipped"`
	Failed    int   `json:"failed"`
}

// Scan opens the corpus, and asks the loader for everything that is new, changed or gone. If
// nothing else would, it does the loading too, and then reports all that is failing.
func (c *Corpus) Scan(ctx context.Context, request ScanRequest) (ScanResult, error) {
	// A data folder without sources may still have work to finish.
	if err := c.OpenOnceStarted(ctx, !c.Options.Embedded()); err != nil {
		return ScanResult{}, err
	}
	catalog, scopes, err := c.OpenScopes(request.Scopes)
	if err != nil {
		return ScanResult{}, err
	}
	defer catalog.Close()
	c.Options.Observer.Step("listing")
	scanner := loader.NewScanner(c.Pipeline, catalog, request.Options)
	scanner.Interval = request.Interval
	report, scanErr := scanner.Scan(ctx, scopes)
	drained, err := c.Drain(ctx)
	// A running loader goes on reading its sources, so one is taken from it only by name.
	if err == nil && (drained || len(request.Scopes) > 0 && scanErr == nil) {
		err = loader.RemoveSources(ctx, c.Pipeline, report.Vanished)
	}
	if err := errors.Join(scanErr, err); err != nil {
		return ScanResult{}, err
	}
	summary, err := scanner.Manifest.Summarize(ctx)
	if drained {
		report.Failures = append(report.Failures, summary.PastListing()...)
	}
	return ScanResult{Report: report, Documents: summary.Documents, Skipped: summary.Skipped, Failed: summary.Failed}, err
}

// OpenScopes returns the remembered sources, and checks that the scopes lie in
// them. No scopes mean all the sources. Close the catalog.
func (c *Corpus) OpenScopes(scopes []source.Source) (*loader.Catalog, []source.Source, error) {
	catalog, err := c.openCatalog()
	if err != nil {
		return nil, nil, err
	}
	fix := "add it to the loader's --source"
	if c.Options.Embedded() {
		fix = "load it with `termflow run`"
	}
	for _, scope := range scopes {
		if len(catalog.Parts([]source.Source{scope})) == 0 {
			return nil, nil, errors.Join(fmt.Errorf("%s is not one of the corpus's sources; %s", scope, fix), catalog.Close())
		}
	}
	if len(scopes) == 0 {
		scopes = catalog.Sources()
	}
	return catalog, scopes, nil
}

func (c *Corpus) openCatalog() (*loader.Catalog, error) {
	converters, err := c.Options.Converting.Parse()
	if err != nil {
		return nil, err
	}
	return loader.OpenCatalog(c.Pipeline, c.Pipeline.Settings.Definition().GetSources(), converters)
}
