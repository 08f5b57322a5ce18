package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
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
	"github.com/termflow/termflow/internal/platform/disk"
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
	run := &scan{Scanner: s, requests: map[string]*pb.Request{}}
	defer run.waiting.Clear()
	err := run.begin(ctx)
	if err != nil {
		return Report{}, err
	}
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

// scan is one call of Scan.
type scan struct {
	*Scanner

	// waiting holds the objects that the loader has been asked about but has not
	// finished with. The manifest may not know them, yet they may be deleted again.
	waiting  disk.SortedMap
	requests map[string]*pb.Request // not sent yet
	unsent   bool                   // Kafka has failed to take some
	report   Report
}

// begin reads the waiting requests and then the manifest. In this order, an object that is being loaded is in one or the other.
func (s *scan) begin(ctx context.Context) error {
	from, tallies, err := s.Manifest.Commits(ctx)
	if err != nil {
		return err
	}
	_, err = s.pipeline.Records.ReadFrom(ctx, s.pipeline.Topic(topology.Sources), from, func(rec kafka.Record) error {
		named, _, _ := parseRequest(rec) // the loader dead-letters a bad one
		for _, id := range named {
			s.waiting.Add(record.ObjectOf(id))
		}
		return s.waiting.Err()
	})
	if err != nil {
		return err
	}
	if err := s.Manifest.Update(ctx); err != nil {
		return err
	}
	var postponed int64
	for _, tally := range tallies {
		postponed += tally.Postponed
	}
	s.pace.begin(int(postponed), s.Manifest.Entry)
	return nil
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
	var listed disk.SortedMap
	defer listed.Clear()
	listing, err := o.part.List(ctx, func(object source.Object) error {
		listed.Add(object.ID)
		return s.compare(ctx, o, object)
	})
	if refusal := s.refusal(o.part, listing, err); refusal != nil {
		o.scan.Fault, err = faultOf(ctx, s.Manifest, o.part.Scope, err)
		return cmp.Or(err, refusal)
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
	for id := range s.unlisted(o.part, &listed) {
		if vanished || listing.Covers(id) {
			o.scan.Deleted++
			if err := s.request(ctx, id, &pb.Request{AllowEmpty: s.options.AllowEmpty}); err != nil {
				return err
			}
		}
	}
	return cmp.Or(listed.Err(), s.waiting.Err(), s.Manifest.Err())
}

// refusal says why a listing, which ended with err, is no ground for deleting anything.
func (s *scan) refusal(part Part, listing source.Listing, err error) error {
	vanished, empty := errors.Is(err, source.ErrNoSource), err == nil && listing.Objects == 0 && len(listing.Unreadable) == 0
	if !vanished && !empty {
		return err
	}
	loaded := s.loaded(part)
	switch {
	case s.byEvents && !part.isWhole() && (vanished || err == nil):
		return nil
	case vanished && s.options.AllowEmpty && (loaded > 0 || part.isWhole()):
		return nil
	case vanished && loaded > 0:
		return fmt.Errorf("%w; or, to delete what was loaded from it (%s), add --allow-empty", err, display.Plural(loaded, "object"))
	case empty && loaded > 0 && !s.options.AllowEmpty:
		return fmt.Errorf("%s has turned up empty; check that it is mounted and that --include and --exclude are right, or, to delete what was loaded from it (%s), add --allow-empty",
			part.Scope, display.Plural(loaded, "object"))
	}
	return err
}

// loaded counts the part's objects that the pipeline has.
func (s *scan) loaded(part Part) (count int) {
	for id := range s.Manifest.ObjectsWithin(part.Scope.String()) {
		if s.isFrom(part, id) {
			count++
		}
	}
	return count
}

func (s *scan) isFrom(part Part, id string) bool {
	return part.Holds(id) && !s.Manifest.Entry(id).GetForeign()
}

// unlisted yields the part's objects that the pipeline has or may be about to have, but that were
// not listed. It yields none after a failure of the disk, when any object would seem to be one.
func (s *scan) unlisted(part Part, listed *disk.SortedMap) iter.Seq[string] {
	location := part.Scope.String()
	isGone := func(id string) bool { return !listed.Has(id) && s.isFrom(part, id) && listed.Err() == nil }
	return func(yield func(string) bool) {
		for id := range s.Manifest.ObjectsWithin(location) {
			if !s.waiting.Has(id) && isGone(id) && !yield(id) {
				return
			}
		}
		for id := range manifest.IDsWithin(&s.waiting, location) {
			if isGone(id) && !yield(id) {
				return
			}
		}
	}
}

func (s *scan) compare(ctx context.Context, o *outcome, object source.Object) error {
	const reserved = "its name holds " + record.RowSeparator + ", which is reserved for the ids of rows; rename it"
	o.scan.Listed++
	if record.IsRow(object.ID) {
		o.omitted.Misnamed = addSkip(o.omitted.GetMisnamed(), reserved, object.ID)
		return nil
	}
	entry, fingerprint, waiting := s.Manifest.Entry(object.ID), o.part.Root.fingerprint(object), s.waiting.Has(object.ID)
	upToDate := entry.GetFingerprint() == fingerprint && !waiting
	if entry.GetForeign() || upToDate {
		return nil
	}
	s.follower.lookAgain(o.part, object.ID)
	if !s.pace.admit(object.ID, entry, fingerprint, waiting) {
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
