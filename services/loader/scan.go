package loader

import (
	"context"
	"errors"
	"fmt"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// requestsPerWrite is small, so that loading starts long before a listing ends.
const requestsPerWrite = 1000

// ScanOptions guards against a scan that would empty the corpus by accident.
type ScanOptions struct {
	AllowEmpty bool `flag:"allow-empty" help:"Delete the documents of a source that has vanished or turned up empty, which is otherwise taken for a mistake."`
}

// Report is what a scan found.
type Report struct {
	Listed  int `json:"listed"`
	Changed int `json:"changed"` // new ones too
	Deleted int `json:"deleted"`
	// Failures names what could not be listed or asked for.
	Failures []manifest.Failure `json:"-"`
	// Skipped names the links and special files, which the manifest never sees.
	Skipped []source.Skipped `json:"-"`
	// Vanished names the sources that are gone and were emptied.
	Vanished []source.Source `json:"-"`
}

// Scanner compares listings with the manifest. It is not safe for concurrent use.
type Scanner struct {
	// Manifest is as of the last scan.
	Manifest *manifest.View

	pipeline *pipeline.Pipeline
	catalog  *Catalog
	options  ScanOptions
	// pace is nil outside a watch: a scan that someone asks for tries everything.
	pace *pace
}

// NewScanner returns a scanner. Its later scans read only what is new in the manifest.
func NewScanner(p *pipeline.Pipeline, catalog *Catalog, options ScanOptions) *Scanner {
	return &Scanner{pipeline: p, catalog: catalog, options: options, Manifest: p.NewManifestView()}
}

// Scan asks the loader for everything in the scopes that is new, changed or
// gone. Each scope is a source of the catalog, or a part of one. A scope that
// fails does not stop the others.
func (s *Scanner) Scan(ctx context.Context, scopes []source.Source) (Report, error) {
	// In this order, an object that is being loaded is in one or the other.
	waiting, err := s.waiting(ctx)
	if err == nil {
		err = s.Manifest.Update(ctx)
	}
	if err != nil {
		return Report{}, err
	}
	s.pace.begin(s.Manifest.All())
	run := &scan{Scanner: s, waiting: waiting, requests: map[string]*pb.Request{}}
	for _, part := range s.catalog.Parts(scopes) {
		err = errors.Join(err, run.scan(ctx, part))
	}
	return run.report, errors.Join(err, run.flush(ctx))
}

// waiting returns the objects that the loader has been asked about but has not
// finished with. The manifest may not know them, yet they may be deleted again.
func (s *Scanner) waiting(ctx context.Context) (map[string]bool, error) {
	p := s.pipeline
	topic, ids := p.Topic(topology.Sources), map[string]bool{}
	from, err := p.Kafka.Positions(ctx, p.Stage(topology.Loader).Group, topic, p.Settings.Partitions())
	if err != nil {
		return nil, err
	}
	_, err = p.Records.ReadFrom(ctx, topic, from, func(rec kafka.Record) error {
		named, _, _ := parseRequest(rec) // the loader dead-letters a bad one
		for _, id := range named {
			ids[record.ObjectOf(id)] = true
		}
		return nil
	})
	return ids, err
}

// scan is one call of Scan.
type scan struct {
	*Scanner

	waiting  map[string]bool
	requests map[string]*pb.Request // not sent yet
	report   Report
}

func (s *scan) scan(ctx context.Context, part Part) error {
	unlisted, loaded := s.known(part)
	listing, err := part.List(ctx, func(object source.Object) error {
		delete(unlisted, object.ID)
		return s.compare(ctx, part, object)
	})
	vanished := errors.Is(err, source.ErrNoSource)
	switch {
	case vanished && loaded == 0, err != nil && !vanished:
		return err
	case vanished && !s.options.AllowEmpty:
		return fmt.Errorf("%w; or, to delete what was loaded from it (%s), add --allow-empty", err, display.Plural(loaded, "object"))
	case vanished:
		s.report.Vanished = append(s.report.Vanished, part.Scope)
	case listing.Objects == 0 && len(listing.Unreadable) == 0 && loaded > 0 && !s.options.AllowEmpty:
		return fmt.Errorf("%s has turned up empty; check that it is mounted and that --include and --exclude are right, or, to delete what was loaded from it (%s), add --allow-empty",
			part.Scope, display.Plural(loaded, "object"))
	}
	s.report.Skipped = append(s.report.Skipped, listing.Skipped...)
	for _, unreadable := range listing.Unreadable {
		s.report.Failures = append(s.report.Failures, manifest.Failure{ID: unreadable.ID, Stage: "scan", Reason: unreadable.Reason()})
	}
	for id := range unlisted {
		if vanished || listing.Covers(id) {
			s.report.Deleted++
			if err := s.request(ctx, id, &pb.Request{AllowEmpty: s.options.AllowEmpty}); err != nil {
				return err
			}
		}
	}
	return nil
}

// known returns the part's objects that the pipeline has or may be about to
// have, and how many of them it has.
func (s *scan) known(part Part) (ids map[string]bool, loaded int) {
	ids = map[string]bool{}
	for id, entry := range s.Manifest.All() {
		if !entry.GetForeign() && !record.IsRow(id) && part.Holds(id) {
			ids[id] = true
		}
	}
	loaded = len(ids)
	for id := range s.waiting {
		if !s.Manifest.Entry(id).GetForeign() && part.Holds(id) {
			ids[id] = true
		}
	}
	return ids, loaded
}

func (s *scan) compare(ctx context.Context, part Part, object source.Object) error {
	s.report.Listed++
	if record.IsRow(object.ID) {
		s.report.Failures = append(s.report.Failures, manifest.Failure{
			ID: object.ID, Stage: "scan", Reason: "its name holds " + record.RowSeparator + ", which is reserved for the ids of rows; rename it",
		})
		return nil
	}
	entry, fingerprint := s.Manifest.Entry(object.ID), part.Root.fingerprint(object)
	upToDate := entry.GetFingerprint() == fingerprint && !s.waiting[object.ID]
	if entry.GetForeign() || upToDate || !s.pace.admit(object.ID, entry, fingerprint, s.waiting[object.ID]) {
		return nil
	}
	s.report.Changed++
	return s.request(ctx, object.ID, &pb.Request{Fingerprint: fingerprint})
}

func (s *scan) request(ctx context.Context, id string, request *pb.Request) error {
	s.requests[id] = request
	if len(s.requests) < requestsPerWrite {
		return nil
	}
	return s.flush(ctx)
}

func (s *scan) flush(ctx context.Context) error {
	defer clear(s.requests)
	return s.pipeline.Requests.Send(ctx, s.requests)
}

// Missing is a source that does not exist.
type Missing struct {
	Source source.Source
	Err    error
}

// Probe makes sure that each source can be listed, without listing it whole.
// One that does not exist is no error, since it may have been loaded before.
func Probe(ctx context.Context, s3 func() (*minio.Client, error), sources []source.Source) ([]Missing, error) {
	var missing []Missing
	reader, found := source.NewReader(s3), errors.New("found an object")
	for _, s := range sources {
		switch _, err := reader.List(ctx, s, nil, func(source.Object) error { return found }); {
		case errors.Is(err, source.ErrNoSource):
			missing = append(missing, Missing{s, err})
		case err != nil && !errors.Is(err, found):
			return nil, err
		}
	}
	return missing, nil
}
