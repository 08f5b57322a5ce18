package loader

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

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
	Skipped []*pb.Skip `json:"-"`
	// Vanished names the sources that are gone and were emptied.
	Vanished []source.Source `json:"-"`
}

// Scanner compares listings with the manifest. It is not safe for concurrent use.
type Scanner struct {
	// Manifest is as of the last scan.
	Manifest *manifest.View
	// Interval, if set, is recorded as the pause before the next scan.
	Interval time.Duration

	pipeline *pipeline.Pipeline
	catalog  *Catalog
	options  ScanOptions
	// pace is nil outside a watch: a scan that someone asks for tries everything.
	pace *pace
	// ration is nil there too, and every scan is recorded.
	ration *ration
	// follower is the watch, or nil. It sets byEvents while the scopes are those of file
	// events, and has then made sure that their sources are not empty.
	follower *follower
	byEvents bool
}

// NewScanner returns a scanner. Its later scans read only what is new in the manifest.
func NewScanner(p *pipeline.Pipeline, catalog *Catalog, options ScanOptions) *Scanner {
	return &Scanner{pipeline: p, catalog: catalog, options: options, Manifest: p.NewManifestView()}
}

// Scan asks the loader for everything in the scopes that is new, changed or
// gone, and records what it found. Each scope is a source of the catalog, or a part
// of one. A scope that fails does not stop the others.
func (s *Scanner) Scan(ctx context.Context, scopes []source.Source) (Report, error) {
	began := time.Now()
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
	var outcomes []*outcome
	for _, part := range s.catalog.Parts(scopes) {
		o, partErr := run.scanPart(ctx, part)
		outcomes, err = append(outcomes, o), errors.Join(err, partErr)
	}
	err = errors.Join(err, run.flush(ctx))
	if ctx.Err() == nil && !run.unsent {
		s.warnUnrecorded(ctx, s.record(ctx, outcomes))
		r := run.report
		level := zap.InfoLevel
		if s.byEvents {
			level = zap.DebugLevel
		}
		s.pipeline.Log.Log(level, "scanned", zap.Int("sources", len(outcomes)), zap.Int("listed", r.Listed), zap.Int("changed", r.Changed),
			zap.Int("deleted", r.Deleted), zap.Int("unlisted", len(r.Failures)), zap.Duration("took", time.Since(began)), zap.Error(err))
	}
	return run.report, err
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
	unsent   bool                   // Kafka has failed to take some
	report   Report
}

// scanPart scans a part, and adds what it finds to the report.
func (s *scan) scanPart(ctx context.Context, part Part) (*outcome, error) {
	began, o := time.Now(), &outcome{part: part, scan: &pb.Scan{Host: hostname()}, omitted: &pb.Omissions{}}
	err := s.list(ctx, o)
	o.scan.Time, o.scan.Took = timestamppb.Now(), durationpb.New(time.Since(began))
	if s.Interval > 0 {
		o.scan.Interval = durationpb.New(s.Interval)
	}
	s.report.add(o)
	if err != nil {
		o.omitted = nil
	}
	return o, err
}

func (r *Report) add(o *outcome) {
	r.Listed += int(o.scan.GetListed())
	r.Changed += int(o.scan.GetChanged())
	r.Deleted += int(o.scan.GetDeleted())
	r.Skipped = append(r.Skipped, o.omitted.GetSkipped()...)
	for _, failed := range manifest.FailedSkips(o.omitted) {
		for _, id := range failed.GetNames() {
			r.Failures = append(r.Failures, manifest.Failure{ID: id, Stage: manifest.ScanStage, Reason: failed.GetReason()})
		}
	}
}

func (s *scan) list(ctx context.Context, o *outcome) error {
	unlisted, loaded := s.known(o.part)
	listing, err := o.part.List(ctx, func(object source.Object) error {
		delete(unlisted, object.ID)
		return s.compare(ctx, o, object)
	})
	if refusal := s.refusal(o.part, listing, err, loaded); refusal != nil {
		o.scan.Fault = faultOf(s.Manifest, o.part.Scope, err)
		return refusal
	}
	vanished := err != nil
	if vanished {
		s.report.Vanished = append(s.report.Vanished, o.part.Scope)
		o.scan.Fault = &pb.Fault{Kind: pb.FaultKind_FAULT_KIND_MISSING} // for as long as it is remembered
	}
	for _, skipped := range listing.Skipped {
		o.omitted.Skipped = addSkip(o.omitted.GetSkipped(), strings.TrimPrefix(skipped.Reason, "it is "), skipped.ID)
	}
	for _, unreadable := range listing.Unreadable {
		if o.part.Holds(unreadable.ID) { // or an inner source's part has it too
			o.omitted.Unreadable = addSkip(o.omitted.GetUnreadable(), unreadable.Reason(), unreadable.ID)
		}
	}
	for id := range unlisted {
		if vanished || listing.Covers(id) {
			o.scan.Deleted++
			if err := s.request(ctx, id, &pb.Request{AllowEmpty: s.options.AllowEmpty}); err != nil {
				return err
			}
		}
	}
	return nil
}

// refusal says why a listing, which ended with err, is no ground for deleting anything.
func (s *scan) refusal(part Part, listing source.Listing, err error, loaded int) error {
	vanished := errors.Is(err, source.ErrNoSource)
	switch {
	case s.byEvents && !part.isWhole() && (vanished || err == nil):
		return nil
	case vanished && s.options.AllowEmpty && (loaded > 0 || part.isWhole()):
		return nil
	case vanished && loaded > 0:
		return fmt.Errorf("%w; or, to delete what was loaded from it (%s), add --allow-empty", err, display.Plural(loaded, "object"))
	case err == nil && listing.Objects == 0 && len(listing.Unreadable) == 0 && loaded > 0 && !s.options.AllowEmpty:
		return fmt.Errorf("%s has turned up empty; check that it is mounted and that --include and --exclude are right, or, to delete what was loaded from it (%s), add --allow-empty",
			part.Scope, display.Plural(loaded, "object"))
	}
	return err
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

func (s *scan) compare(ctx context.Context, o *outcome, object source.Object) error {
	const reserved = "its name holds " + record.RowSeparator + ", which is reserved for the ids of rows; rename it"
	o.scan.Listed++
	if record.IsRow(object.ID) {
		o.omitted.Misnamed = addSkip(o.omitted.GetMisnamed(), reserved, object.ID)
		return nil
	}
	entry, fingerprint := s.Manifest.Entry(object.ID), o.part.Root.fingerprint(object)
	upToDate := entry.GetFingerprint() == fingerprint && !s.waiting[object.ID]
	if entry.GetForeign() || upToDate {
		return nil
	}
	s.follower.lookAgain(o.part, object.ID)
	if !s.pace.admit(object.ID, entry, fingerprint, s.waiting[object.ID]) {
		return nil
	}
	o.scan.Changed++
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
	err := s.pipeline.Requests.Send(ctx, s.requests)
	s.unsent = s.unsent || err != nil
	return err
}
