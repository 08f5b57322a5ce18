package manifest

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/display"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// ScanStage is the Stage of a failure that a listing met, and the loader never saw.
const ScanStage = "scan"

// Summary is what became of the objects in part of a corpus. Every command, route and metric counts by it.
type Summary struct {
	Totals

	// Failed exceeds the number of Failures only if a scan met more than it had room to name.
	Failed   int       `json:"failed"`
	Failures []Failure `json:"failures"`
}

// PastListing returns the failures of the objects and records that reached a stage.
func (s *Summary) PastListing() []Failure {
	return slices.DeleteFunc(slices.Clone(s.Failures), func(f Failure) bool { return f.Stage == ScanStage })
}

// Everything selects all ids.
func Everything(string) bool { return true }

// Summarize updates the view, and sums up the selected ids. It counts what the last scans left out too.
func (v *View) Summarize(ctx context.Context, selected func(id string) bool) (Summary, error) {
	failures, err := v.CurrentFailures(ctx)
	if err != nil {
		return Summary{}, err
	}
	failures = slices.DeleteFunc(failures, func(f Failure) bool { return !selected(f.ID) })
	summary := Summary{Totals: v.Totals(selected), Failed: len(failures), Failures: append([]Failure{}, failures...)}
	for _, skipped := range v.omitted((*pb.Omissions).GetSkipped) {
		if selected(skipped.ID) {
			summary.Skipped += skipped.Count
		}
	}
	for _, failed := range v.omitted(FailedSkips) {
		if selected(failed.ID) && v.entries[failed.ID].GetOutcome() != pb.Outcome_OUTCOME_FAILED {
			summary.Failed += int(failed.Count)
			summary.Failures = append(summary.Failures, scanFailure(failed))
		}
	}
	slices.SortStableFunc(summary.Failures, func(a, b Failure) int { return cmp.Compare(a.ID, b.ID) })
	return summary, nil
}

func scanFailure(row Skipped) Failure {
	failure := Failure{ID: row.ID, Stage: ScanStage, Reason: row.Reason}
	if row.Count > 1 {
		failure.Count = row.Count
	}
	return failure
}

// FailedSkips returns the omissions that count as failed.
func FailedSkips(omissions *pb.Omissions) []*pb.Skip {
	return slices.Concat(omissions.GetUnreadable(), omissions.GetMisnamed())
}

// Skipped is an object, an archive's member or a link that is no document.
type Skipped struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
	// Type is the usual extension of its format, if it has one.
	Type string `json:"type,omitempty"`
	// Count is 1, unless the row stands for those files of an archive or a source that there was no room to name.
	Count int64 `json:"count"`
}

// Skipped lists by id what a Summary of everything counts as skipped.
func (v *View) Skipped() []Skipped {
	if v.skipped == nil {
		v.skipped = v.skippedEntries()
	}
	return sortSkipped(append(slices.Clone(v.skipped), v.omitted((*pb.Omissions).GetSkipped)...))
}

func (v *View) skippedEntries() []Skipped {
	all := []Skipped{}
	for id, entry := range v.entries {
		for _, skip := range Skips(entry) {
			if entry.GetOutcome() == pb.Outcome_OUTCOME_SKIPPED && skip.GetReason() == entry.GetReason() && len(skip.GetNames()) == 0 {
				all = append(all, Skipped{id, skip.GetReason(), skip.GetType(), skip.GetCount()})
			} else {
				all = append(all, rowsOf(id, skip, func(member string) string { return record.RowID(id, member) })...)
			}
		}
	}
	return sortSkipped(all)
}

func sortSkipped(all []Skipped) []Skipped {
	slices.SortFunc(all, func(a, b Skipped) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Type, b.Type))
	})
	return all
}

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
