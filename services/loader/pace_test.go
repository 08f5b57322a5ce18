package loader

import (
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func TestAWatchPacesItsRetries(t *testing.T) {
	const interval, day = 2 * time.Second, 24 * time.Hour
	same := func(time.Duration) string { return "tried" }
	for name, c := range map[string]struct {
		objects     int
		cost        time.Duration
		listed      func(elapsed time.Duration) string
		first       time.Duration
		least, most int // tries of one object in a day
	}{
		"archived":          {1, time.Millisecond, same, interval, 1440, 1500},
		"too slow":          {1, 2 * time.Minute, same, 20 * time.Minute, 72, 72},
		"ten too slow":      {10, 2 * time.Minute, same, 200 * time.Minute, 7, 7},
		"never holds still": {1, 2 * time.Minute, time.Duration.String, 20 * time.Minute, 72, 72},
		"replaced":          {1, day, func(time.Duration) string { return "new" }, 2 * interval, 1, 1},
	} {
		start, elapsed := time.Unix(1e9, 0), time.Duration(0)
		p := newPace(func() time.Time { return start.Add(elapsed) })
		entry := &pb.ManifestEntry{UpdatedAt: timestamppb.New(start), Cost: durationpb.New(c.cost), Postponed: &pb.Postponement{Fingerprint: "tried"}}
		var tries []time.Duration
		for elapsed = interval; elapsed <= day; elapsed += interval {
			p.begin(c.objects, func(string) *pb.ManifestEntry { return entry })
			if p.admit("0", entry, c.listed(elapsed), false) {
				tries, entry.Postponed.Fingerprint = append(tries, elapsed), c.listed(elapsed)
			}
		}
		if len(tries) < c.least || len(tries) > c.most || tries[0] != c.first {
			t.Errorf("%s: %d tries, starting with %v", name, len(tries), tries[:min(len(tries), 1)])
		}
	}
}

func TestAWatchRestsAfterASlowReadingOfAFileThatKeepsGrowing(t *testing.T) {
	read, elapsed := time.Unix(1e9, 0), time.Duration(0)
	slow := &pb.ManifestEntry{Fingerprint: "0", UpdatedAt: timestamppb.New(read), Cost: durationpb.New(2 * time.Second)}
	p := newPace(func() time.Time { return read.Add(elapsed) })
	for _, step := range []struct {
		elapsed       time.Duration
		entry         *pb.ManifestEntry
		listed        string
		waiting, want bool
	}{
		{time.Second, &pb.ManifestEntry{Fingerprint: "0"}, "1", true, true}, // a quick one is never held back
		{2 * time.Second, slow, "2", false, false},
		{4 * time.Second, slow, "3", false, false},
		{6 * time.Second, slow, "4", false, true},
		{20 * time.Second, slow, "5", true, false},
		{21 * time.Second, slow, "6", false, true},
		{22 * time.Second, slow, "7", false, false},
		{23 * time.Second, slow, "7", false, true}, // it has held still
	} {
		elapsed = step.elapsed
		if got := p.admit("a", step.entry, step.listed, step.waiting); got != step.want {
			t.Errorf("after %v: got %v", elapsed, got)
		}
	}
}
