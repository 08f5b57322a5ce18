package loader

import (
	"context"
	"errors"
	"slices"

	"github.com/minio/minio-go/v7"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Missing is a source that does not exist.
type Missing struct {
	Source source.Source
	Err    error
}

// Probe makes sure that each source can be listed, without listing it whole.
// One that does not exist is no error, since it may have been loaded before.
func Probe(ctx context.Context, s3 func() (*minio.Client, error), sources []source.Source) ([]Missing, error) {
	var missing []Missing
	reader := source.NewReader(s3)
	for _, s := range sources {
		switch _, err := isEmpty(ctx, reader, s, nil); {
		case errors.Is(err, source.ErrNoSource):
			missing = append(missing, Missing{s, err})
		case err != nil:
			return nil, err
		}
	}
	return missing, nil
}

// isEmpty lists a source as far as its first object.
func isEmpty(ctx context.Context, reader *source.Reader, s source.Source, filter *source.Filter) (bool, error) {
	found := errors.New("found an object")
	listing, err := reader.List(ctx, s, filter, func(source.Object) error { return found })
	if errors.Is(err, found) {
		return false, nil
	}
	return err == nil && len(listing.Unreadable) == 0, err
}

// Glance looks whether the chosen ones of the remembered sources are still there, without
// listing them whole, and returns by location the fault of each, or nil.
func Glance(ctx context.Context, p *pipeline.Pipeline, view *manifest.View, chosen func(source.Source) bool) (map[string]*pb.Fault, error) {
	// With the widest filter, what is empty here is empty by any source's flags.
	filter, err := source.NewFilter(source.FilterOptions{Hidden: true}, p.Payloads.Locations(p.Settings.Definition())...)
	if err != nil {
		return nil, err
	}
	faults, reader := map[string]*pb.Fault{}, source.NewReader(p.S3)
	for _, location := range p.Settings.Locations() {
		s, err := source.Parse(location)
		if err != nil || !chosen(s) {
			continue
		}
		empty, err := isEmpty(ctx, reader, s, filter)
		faults[location] = nil
		if err == nil && (!empty || wasEmptied(p.Settings.Scan(location))) {
			continue
		}
		fault, err := faultOf(ctx, view, s, err)
		if err != nil {
			return nil, err
		}
		if !empty || fault.GetDocuments() > 0 {
			faults[location] = fault
		}
	}
	return faults, ctx.Err()
}

// wasEmptied reports whether a scan has asked to delete all of a source, which the loader may not have done yet.
func wasEmptied(last *pb.Scan) bool { return last.GetListed() == 0 && last.GetDeleted() > 0 }

// faultOf describes a source whose listing has failed or, without an error, is empty.
func faultOf(ctx context.Context, view *manifest.View, s source.Source, err error) (*pb.Fault, error) {
	fault := &pb.Fault{Kind: pb.FaultKind_FAULT_KIND_EMPTY}
	if errors.Is(err, source.ErrNoSource) {
		fault.Kind = pb.FaultKind_FAULT_KIND_MISSING
	} else if err != nil {
		fault.Kind, fault.Error = pb.FaultKind_FAULT_KIND_UNLISTED, kafka.Reason(err)
	}
	fault.Documents, err = view.DocumentsWithin(ctx, s.String())
	return fault, err
}

// RecordMoved records which sources beside those just scanned are gone or empty, as a
// move leaves them. It looks only where this process is sure to see what their scans saw: at
// the buckets that it has scanned, and at the folders that this machine scanned last.
func (s *Scanner) RecordMoved(ctx context.Context, scanned []source.Source) error {
	store := s.pipeline.Settings
	faults, err := Glance(ctx, s.pipeline, s.Manifest, func(other source.Source) bool {
		switch {
		case slices.ContainsFunc(scanned, func(scope source.Source) bool { return within(other.String(), scope) }):
			return false
		case other.IsS3():
			return slices.ContainsFunc(scanned, func(scope source.Source) bool { return scope.Bucket() == other.Bucket() })
		}
		return store.Scan(other.String()).GetHost() == hostname()
	})
	if err != nil {
		return err
	}
	scans := map[string]*pb.Scan{}
	for location, fault := range faults {
		if fault != nil && fault.GetKind() != pb.FaultKind_FAULT_KIND_UNLISTED { // which may only mean that this run lacks the rights
			scans[location] = &pb.Scan{}
			proto.Merge(scans[location], store.Scan(location))
			scans[location].Fault = fault
		}
	}
	return store.SetScans(ctx, scans, nil)
}
