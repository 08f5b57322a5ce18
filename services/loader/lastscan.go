package loader

import (
	"context"
	"maps"
	"os"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/pipeline/settings"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// outcome is what the scan of one part found.
type outcome struct {
	part Part
	scan *pb.Scan
	// omitted is nil if there was no listing, and the last one's then stand.
	omitted *pb.Omissions
}

// record stores what a scan found. A part of a source changes only its omissions.
func (s *Scanner) record(ctx context.Context, outcomes []*outcome) error {
	store := s.pipeline.Settings
	if err := store.Refresh(ctx); err != nil {
		return err
	}
	scans := map[string]*pb.Scan{}
	for _, o := range outcomes {
		location := o.part.Root.String()
		if o.part.isWhole() && (s.ration == nil || isNews(store.Scan(location), o.scan)) {
			scans[location] = o.scan
		}
	}
	omissions := changedOmissions(store, s.catalog.roots, outcomes)
	if len(scans)+len(omissions) == 0 || !s.ration.take(time.Now()) {
		return nil
	}
	return store.SetScans(ctx, scans, omissions)
}

// changedOmissions also takes from a source what now belongs to a newer one inside it.
func changedOmissions(store *settings.Store, roots []*Root, outcomes []*outcome) map[string]*pb.Omissions {
	all := map[string]*pb.Omissions{}
	var holders []*Root
	for _, root := range roots {
		if stored := store.Omissions(root.String()); proto.Size(stored) > 0 {
			all[root.String()], holders = stored, append(holders, root)
		}
	}
	for _, o := range outcomes {
		if o.omitted == nil {
			continue
		}
		own := o.part.Root.String()
		if o.part.isWhole() {
			delete(all, own)
		}
		for _, outer := range holders {
			if outer != o.part.Root && outer.Contains(own) {
				all[outer.String()] = revised(all[outer.String()], o.part, nil)
			}
		}
		all[own] = revised(all[own], o.part, o.omitted)
	}
	maps.DeleteFunc(all, func(location string, omissions *pb.Omissions) bool {
		stored := store.Omissions(location)
		return proto.Equal(stored, omissions) || stored == nil && proto.Size(omissions) == 0
	})
	return all
}

// recordDelay notes that the scans of these parts are waiting for the loader, so that they do not count as stale.
func (s *Scanner) recordDelay(ctx context.Context, parts []Part) error {
	scans := map[string]*pb.Scan{}
	for _, part := range parts {
		location := part.Root.String()
		last := s.pipeline.Settings.Scan(location)
		if last != nil && time.Since(last.GetDelayed().AsTime()) >= recordEvery {
			scans[location] = proto.CloneOf(last)
			scans[location].Delayed = timestamppb.Now()
		}
	}
	return s.pipeline.Settings.SetScans(ctx, scans, nil)
}

// warnUnrecorded logs why a scan was not recorded. Its requests are sent, so it has not failed.
func (s *Scanner) warnUnrecorded(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		s.pipeline.Log.Warn("cannot record the scan, so `termflow status` shows an earlier one", zap.Error(err))
	}
}

// Every process reads the settings topic as it starts, and Kafka may compact it only once
// a week. So a watch does not record each of its scans.
const (
	// recordEvery is how often a scan with no news is recorded.
	recordEvery = time.Minute
	// Scans with news are recorded at once up to newsBurst times, and from then on every newsEvery.
	newsBurst = 20
	newsEvery = 30 * time.Second
)

// isNews reports whether a scan says more than the last one that was recorded.
func isNews(last, scan *pb.Scan) bool {
	return scan.GetChanged()+scan.GetDeleted() > 0 || scan.GetListed() != last.GetListed() ||
		!proto.Equal(scan.GetFault(), last.GetFault()) || !proto.Equal(scan.GetInterval(), last.GetInterval()) ||
		scan.GetTime().AsTime().Sub(last.GetTime().AsTime()) >= recordEvery
}

// ration is a token bucket for a watch's records. A nil one never runs out.
type ration struct {
	full time.Time // when it has all its tokens again
}

func (r *ration) take(now time.Time) bool {
	if r == nil {
		return true
	}
	owed := max(r.full.Sub(now), 0) + newsEvery
	if owed > newsBurst*newsEvery {
		return false
	}
	r.full = now.Add(owed)
	return true
}

func hostname() string {
	name, _ := os.Hostname() // a machine without a name is like any other without one
	return name
}
