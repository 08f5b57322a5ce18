package manifest

import (
	"cmp"
	"context"
	"slices"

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

func everything(string) bool { return true }

// Summarize sums up the corpus. It counts what the last scans left out too.
func (v *View) Summarize(ctx context.Context) (Summary, error) {
	failures, err := v.CurrentFailures(ctx)
	if err != nil {
		return Summary{}, err
	}
	return v.summary(v.whole, failures, everything), nil
}

// SummarizePart is Summarize for the selected ids. It updates the view and reads every entry, and shows the selected ones to visit.
func (v *View) SummarizePart(ctx context.Context, selected func(id string) bool, visit func(string, *pb.ManifestEntry)) (Summary, error) {
	failures, err := v.CurrentFailures(ctx)
	if err == nil {
		err = v.Update(ctx)
	}
	if err != nil {
		return Summary{}, err
	}
	part, err := v.recount(selected, visit)
	return v.summary(part, failures, selected), err
}

// Counts sums up every entry, as of the last summary or list of failures.
func (v *View) Counts() Counts { return v.whole.Counts }

func (v *View) summary(entries sum, failures []Failure, selected func(id string) bool) Summary {
	failures = slices.DeleteFunc(failures, func(f Failure) bool { return !selected(f.ID) })
	summary := Summary{Totals: entries.Totals, Failed: len(failures), Failures: append([]Failure{}, failures...)}
	for _, skipped := range v.Unlisted() {
		if selected(skipped.ID) {
			summary.Skipped += skipped.Count
		}
	}
	for _, failed := range v.omitted(FailedSkips) {
		if selected(failed.ID) && entries.failed[failed.ID] == nil {
			summary.Failed += int(failed.Count)
			summary.Failures = append(summary.Failures, scanFailure(failed))
		}
	}
	slices.SortStableFunc(summary.Failures, func(a, b Failure) int { return cmp.Compare(a.ID, b.ID) })
	return summary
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
