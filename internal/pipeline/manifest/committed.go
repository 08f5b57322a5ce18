package manifest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// commitPatience is how long a loader has to commit what it has written, before it is taken for stopped.
const commitPatience = 2 * time.Second

// errNoTallies means that the loader's commits do not tell, and the entries must be recounted.
var errNoTallies = errors.New("the loader's commits do not sum up the manifest")

// Commits returns the loader's position in each partition of the sources topic, and the tally that it committed there.
func (v *View) Commits(ctx context.Context) (positions []int64, tallies []Tally, err error) {
	topic := v.topology.Topic(topology.Sources)
	commits, err := v.records.Kafka.Committed(ctx, v.topology.Stage(topology.Loader).Group, kafka.Layout{topic: v.settings.Partitions()})
	for _, commit := range commits[topic] {
		tally, _ := ParseTally(commit.Metadata)
		positions, tallies = append(positions, commit.Offset), append(tallies, tally)
	}
	return positions, tallies, err
}

// currentTallies returns tallies that cover all that the manifest holds now. There are none if the loader's offsets
// have expired, if an earlier release committed them, or if records came after its last commit and it is not at work.
func (v *View) currentTallies(ctx context.Context) ([]Tally, error) {
	_, tallies, err := v.Commits(ctx)
	if err != nil {
		return nil, err
	}
	ends, err := v.ends(ctx)
	if err != nil {
		return nil, err
	}
	for partition, end := range ends {
		if tallies[partition].Through > end { // the broker has lost writes
			return nil, errNoTallies
		}
	}
	if isBehind(tallies, ends) {
		return v.awaitTallies(ctx, tallies, ends)
	}
	return tallies, nil
}

func isBehind(tallies []Tally, ends []int64) bool {
	return !slices.EqualFunc(tallies, ends, func(t Tally, end int64) bool { return t.Through >= end })
}

// awaitTallies waits for the commits that follow a loader's writes, unless it has waited for the same ones in vain.
func (v *View) awaitTallies(ctx context.Context, tallies []Tally, ends []int64) ([]Tally, error) {
	for partition, end := range ends {
		through := tallies[partition].Through
		if stuck, known := v.stuck[partition]; through < end && (through == 0 || known && stuck == through) {
			return nil, errNoTallies
		}
	}
	deadline := time.Now().Add(commitPatience)
	err := progress.Poll(ctx, func() (done bool, err error) {
		_, tallies, err = v.Commits(ctx)
		return !isBehind(tallies, ends) || time.Now().After(deadline), err
	})
	if err != nil || !isBehind(tallies, ends) {
		return tallies, err
	}
	for partition, end := range ends {
		if through := tallies[partition].Through; through < end {
			v.stuck[partition] = through
		}
	}
	return nil, errNoTallies
}

// place is where a record of the manifest is. What is there never changes, but compaction may take it.
type place struct {
	partition int
	offset    int64
}

type identified struct {
	id    string
	entry *pb.ManifestEntry
}

// fetch returns the entries that one of each tally's lists points to. It reads only those that are not among the earlier ones.
func (v *View) fetch(ctx context.Context, tallies []Tally, list func(Tally) *Offsets, earlier map[place]identified) (map[place]identified, error) {
	found, wanted := make(map[place]identified, len(earlier)), 0
	for partition, tally := range tallies {
		if list(tally) == nil {
			return earlier, errNoTallies
		}
		var missing []int64
		for _, offset := range list(tally).list() {
			wanted++
			if held, known := earlier[place{partition, offset}]; known {
				found[place{partition, offset}] = held
			} else {
				missing = append(missing, offset)
			}
		}
		err := v.records.ReadAt(ctx, v.topology.Topic(topology.Manifest), partition, missing, func(rec kafka.Record) error {
			found[place{partition, rec.Offset}] = identified{string(rec.Key), Decode(rec.Value)}
			return nil
		})
		if err != nil {
			return earlier, err
		}
	}
	if len(found) < wanted { // a later record has displaced one
		return found, errNoTallies
	}
	return found, nil
}

// sumUp brings the sum of all entries up to date, from the tallies if it can.
func (v *View) sumUp(ctx context.Context) error {
	err := v.sumTallies(ctx)
	if !errors.Is(err, errNoTallies) {
		return err
	}
	v.tallies = nil
	if err := v.Update(ctx); err != nil || v.recounted == v.entries.version {
		return err
	}
	whole, err := v.recount(everything, func(string, *pb.ManifestEntry) {})
	if err == nil {
		v.whole, v.recounted = whole, v.entries.version
	}
	return err
}

func (v *View) sumTallies(ctx context.Context) error {
	tallies, err := v.currentTallies(ctx)
	if err != nil {
		return err
	}
	if v.failed, err = v.fetch(ctx, tallies, func(t Tally) *Offsets { return t.Failed }, v.failed); err != nil {
		return err
	}
	whole := sum{failed: make(map[string]*pb.ManifestEntry, len(v.failed))}
	for _, tally := range tallies {
		whole.add(tally.Counts)
	}
	for _, failed := range v.failed {
		whole.failed[failed.id] = failed.entry
	}
	v.whole, v.tallies, v.recounted = whole, tallies, never
	return nil
}
