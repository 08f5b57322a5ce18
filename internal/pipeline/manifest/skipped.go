package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/display"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Skipped is an object, an archive's member or a link that is no document.
type Skipped struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
	// Type is the usual extension of its format, if it has one.
	Type string `json:"type,omitempty"`
	// Count is 1, unless the row stands for those files of an archive or a source that there was no room to name.
	Count int64 `json:"count"`
}

// Skipped lists by id what the last summary of everything counts as skipped.
func (v *View) Skipped(ctx context.Context) ([]Skipped, error) {
	if v.skipped == nil || v.skippedDigest != v.whole.SkipsDigest {
		skipping, err := v.skippingEntries(ctx)
		if err != nil {
			return nil, err
		}
		rows, digest := []Skipped{}, int64(0)
		for id, entry := range skipping {
			rows = append(rows, SkippedOf(id, entry)...)
		}
		if err := v.Err(); err != nil {
			return nil, err
		}
		for _, row := range rows {
			digest += row.digest()
		}
		v.skipped, v.skippedDigest = sortSkipped(rows), digest
	}
	return sortSkipped(append(slices.Clone(v.skipped), v.Unlisted()...)), nil
}

// SkippedDigest changes when the list of Skipped does, and costs far less.
func (v *View) SkippedDigest() int64 {
	digest := v.whole.SkipsDigest
	for _, row := range v.Unlisted() {
		digest += row.digest()
	}
	return digest
}

// skippingEntries yields at least the entries that have skips.
func (v *View) skippingEntries(ctx context.Context) (iter.Seq2[string, *pb.ManifestEntry], error) {
	err := errNoTallies
	if v.tallies != nil {
		v.skipping, err = v.fetch(ctx, v.tallies, func(t Tally) *Offsets { return t.Skipping }, v.skipping)
	}
	if errors.Is(err, errNoTallies) {
		return v.All(), v.Update(ctx)
	}
	return func(yield func(string, *pb.ManifestEntry) bool) {
		for _, found := range v.skipping {
			if !yield(found.id, found.entry) {
				return
			}
		}
	}, err
}

// SkippedOf lists what an entry, which may be nil, says was skipped.
func SkippedOf(id string, entry *pb.ManifestEntry) (rows []Skipped) {
	for _, skip := range Skips(entry) {
		if entry.GetOutcome() == pb.Outcome_OUTCOME_SKIPPED && skip.GetReason() == entry.GetReason() && len(skip.GetNames()) == 0 {
			rows = append(rows, Skipped{id, skip.GetReason(), skip.GetType(), skip.GetCount()})
		} else {
			rows = append(rows, rowsOf(id, skip, func(member string) string { return record.RowID(id, member) })...)
		}
	}
	return rows
}

func sortSkipped(all []Skipped) []Skipped {
	slices.SortFunc(all, func(a, b Skipped) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Type, b.Type))
	})
	return all
}

// Unlisted lists the links and special files that the last scans passed over. It is safe for concurrent use.
func (v *View) Unlisted() []Skipped { return v.omitted((*pb.Omissions).GetSkipped) }

// omitted returns one of the lists of every source's omissions.
func (v *View) omitted(list func(*pb.Omissions) []*pb.Skip) (rows []Skipped) {
	for _, location := range v.settings.Locations() {
		for _, skip := range list(v.settings.Omissions(location)) {
			rows = append(rows, rowsOf(location, skip, func(id string) string { return id })...)
		}
	}
	return rows
}

// rowsOf gives a row to each file that a skip names, and one under the id of their holder to the rest.
func rowsOf(holder string, skip *pb.Skip, idOf func(name string) string) (rows []Skipped) {
	for _, name := range skip.GetNames() {
		rows = append(rows, Skipped{idOf(name), skip.GetReason(), skip.GetType(), 1})
	}
	if rest := skip.GetCount() - int64(len(rows)); rest > 0 {
		reason := fmt.Sprintf("%s (%s in it, with no room to name them)", skip.GetReason(), display.Plural(rest, "more file"))
		rows = append(rows, Skipped{holder, reason, skip.GetType(), rest})
	}
	return rows
}
