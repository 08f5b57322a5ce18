package loader

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// postponed returns the entry of an object that cannot be read for a cause that
// may pass. It has no fingerprint, so every scan finds the object changed.
func postponed(cause error) *pb.ManifestEntry {
	return &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_FAILED, Reason: kafka.Reason(cause), Postponed: &pb.Postponement{}}
}

// postpone records a passing failure. Scans may meet it again and again, so
// only a new reason gets a dead letter.
func (r *revision) postpone(ctx context.Context, entry *pb.ManifestEntry) error {
	if len(r.published) > 0 {
		entry.Size = r.known.GetSize()
		entry.Reason += ". Its last good version is kept, and the next scan tries again"
	} else {
		entry.Reason += ". The next scan tries again"
	}
	repeated := withoutDigits(entry.GetReason()) == withoutDigits(r.known.GetReason())
	if repeated && entry.GetPostponed().GetFingerprint() == r.known.GetPostponed().GetFingerprint() {
		entry.Reason = r.known.GetReason() // so the entry stays, and its time tells since when
	}
	r.keep(entry)
	if repeated {
		return nil
	}
	return r.letter(ctx, entry)
}

// withoutDigits drops what differs between two reports of one cause, such as a port.
func withoutDigits(reason string) string {
	return strings.Join(strings.FieldsFunc(reason, unicode.IsDigit), "")
}

// keepUnreachable is for an object that no scan reaches. Its failure is not put in
// the manifest, where nothing would ever end it.
func (r *revision) keepUnreachable(ctx context.Context, cause error) error {
	if r.known != nil {
		entry := proto.CloneOf(r.known)
		entry.Fingerprint, entry.UpdatedAt = "", nil
		r.keep(entry)
	}
	return r.Pipeline.DeadLetter(ctx, r.stage, r.record, cause)
}

// keep is conclude for an object that could not be read: it deletes nothing.
// The manifest learns of the documents that were written before the reading was
// cut short, and remembers the forced ids, since the request may have been a repair.
func (r *revision) keep(object *pb.ManifestEntry) {
	for id := range r.ids() {
		entry := object
		if id != r.object {
			entry = &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_LOADED}
		}
		entry.Document, entry.ForcePending = r.published[id], r.forced[id]
		if r.job.forced[id] || !sameEntry(entry, r.before[id]) {
			r.out.entry(id, entry)
		}
	}
}

// failedInPassing recognises a passing failure in a manifest that was written
// without postponements. Such an entry has only its wording to go by.
func failedInPassing(entry *pb.ManifestEntry) bool {
	marks := []string{
		"; raise --max-extract-time ", ", then run termflow dead-letters retry", ", or leave it out with --exclude",
		"; copy it to a plainer key", "; save its content to a file", "location is not allowed",
	}
	return entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED &&
		slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(entry.GetReason(), mark) })
}
