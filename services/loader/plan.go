package loader

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// seen is what a look at the object has found.
type seen struct {
	// entry is how the reading ended. Without one, missing says why, and source where.
	entry   *pb.ManifestEntry
	missing error
	source  string
	// live holds the ids that the reading found, and published what the documents
	// topic holds by now. A document that was not written again keeps its publication.
	live      map[string]bool
	published map[string]*pb.Publication
	// deadLettered means that a router has already dead-lettered the failed record.
	deadLettered bool
}

// diff is what is left to write.
type diff struct {
	deletions []string
	// entries holds the manifest's new entries, with nil for a deletion.
	entries map[string]*pb.ManifestEntry
	// failure is the reason for a dead letter, if there is to be one. The manifest
	// records it too, unless no scan would ever end it there.
	failure    string
	unrecorded bool
}

// errOutside means that no scan of this loader will ever reach the object.
var errOutside = errors.New("it lies outside the loader's sources; add its bucket or folder to --source")

// plan decides what becomes of an object's documents. It does no I/O.
//
// Requests come late, twice and out of order, sources get unplugged, and reading
// can stop halfway. None of that may lose a document or bring one back.
//
//  1. A document leaves the corpus only because its source says so: the object is
//     gone, or its content no longer gives that document. Whatever else keeps the
//     object from being read says nothing about its documents, so they stay.
//  2. The manifest lists exactly what the documents topic holds, even after a reading
//     that was cut short. So the next plan can delete whatever is no more.
//  3. An entry has a fingerprint only if all of that version was dealt with. Every
//     scan asks again for an object without one.
//  4. A forced id is written to both topics, whatever they seem to hold. If the object
//     cannot be read, the manifest remembers the id until it can.
//  5. Nothing else is written twice, so repeating a request changes nothing.
func plan(before *job, now seen) diff {
	const fix = "bring it back, or scan it with --allow-empty to delete its documents"
	// With nothing of a source's to protect, a deletion is always right.
	protected := !before.allowEmpty && !before.entry.GetForeign() && (before.entry != nil || !before.foreign)
	forced := len(before.forced) > 0 // in which case the manifest may be what was lost
	switch {
	case protected && errors.Is(now.missing, errOutside) && (before.entry != nil || !forced):
		return keepUnreachable(before, now)
	case protected && errors.Is(now.missing, source.ErrNoSource) && (before.entry != nil || forced):
		return postpone(before, now, postponed(fmt.Errorf("its source %s has vanished; %s", now.source, fix)))
	case protected && errors.Is(now.missing, source.ErrEmptySource) && len(before.publications()) > 0 && before.expectsObject():
		return postpone(before, now, postponed(fmt.Errorf("its source %s has turned up empty; %s", now.source, fix)))
	case now.entry.GetPostponed() != nil && !before.entry.GetForeign(): // a foreign version was deleted by its producer
		return postpone(before, now, now.entry)
	}
	d := replace(before, now)
	if now.entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED && !now.deadLettered {
		d.failure = now.entry.GetReason()
	}
	return d
}

// replace deletes the documents that are no more, and brings the manifest up to date.
func replace(before *job, now seen) diff {
	d := diff{entries: map[string]*pb.ManifestEntry{}}
	for id := range idsOf(before, now) {
		var entry *pb.ManifestEntry
		switch {
		case id == before.object:
			entry = now.entry
		case now.live[id]:
			entry = &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_LOADED}
		}
		if now.live[id] {
			entry.Document = now.published[id]
		} else if now.published[id] != nil || before.isForced(id) {
			d.deletions = append(d.deletions, id)
		}
		if before.isForced(id) || !sameEntry(entry, before.entries[id]) {
			d.entries[id] = entry
		}
	}
	return d
}

// keep gives the object this entry, and deletes nothing.
func keep(before *job, now seen, object *pb.ManifestEntry) diff {
	d := diff{entries: map[string]*pb.ManifestEntry{}}
	for id := range idsOf(before, now) {
		entry := object
		if id != before.object {
			entry = &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_LOADED}
		}
		entry.Document, entry.ForcePending = now.published[id], before.isForced(id)
		if before.forced[id] || !sameEntry(entry, before.entries[id]) {
			d.entries[id] = entry
		}
	}
	return d
}

// postpone records a failure that may pass. Scans may meet it again and again, so
// only a new reason gets a dead letter.
func postpone(before *job, now seen, entry *pb.ManifestEntry) diff {
	if len(now.published) > 0 {
		entry.Size = before.entry.GetSize()
		entry.Reason += ". Its last good version is kept, and the next scan tries again"
	} else {
		entry.Reason += ". The next scan tries again"
	}
	repeated := withoutDigits(entry.GetReason()) == withoutDigits(before.entry.GetReason())
	if repeated && entry.GetPostponed().GetFingerprint() == before.entry.GetPostponed().GetFingerprint() {
		entry.Reason = before.entry.GetReason() // so the entry stays, and its time tells since when
	}
	d := keep(before, now, entry)
	if !repeated {
		d.failure = entry.GetReason()
	}
	return d
}

// keepUnreachable is for an object that no scan reaches.
func keepUnreachable(before *job, now seen) diff {
	var d diff
	if before.entry != nil {
		entry := proto.CloneOf(before.entry)
		entry.Fingerprint, entry.Bookmark, entry.UpdatedAt = "", nil, nil
		d = keep(before, now, entry)
	}
	d.failure, d.unrecorded = errOutside.Error(), true
	return d
}

// postponed returns the entry of an object that cannot be read for a cause that
// may pass. It has no fingerprint, so every scan finds the object changed.
func postponed(cause error) *pb.ManifestEntry {
	return &pb.ManifestEntry{Outcome: pb.Outcome_OUTCOME_FAILED, Reason: kafka.Reason(cause), Postponed: &pb.Postponement{}}
}

// withoutDigits drops what differs between two reports of one cause, such as a port.
func withoutDigits(reason string) string {
	return strings.Join(strings.FieldsFunc(reason, unicode.IsDigit), "")
}

// idsOf returns all that the topics may hold of the object.
func idsOf(before *job, now seen) map[string]bool {
	ids := map[string]bool{before.object: true}
	for id := range now.published {
		ids[id] = true
	}
	for id := range before.entries {
		ids[id] = true
	}
	maps.Copy(ids, before.forced)
	return ids
}

// sameEntry compares publications by identity: one that was not written again
// is the very same value.
func sameEntry(a, b *pb.ManifestEntry) bool {
	return (a == nil) == (b == nil) && a.GetDocument() == b.GetDocument() && a.GetFingerprint() == b.GetFingerprint() &&
		a.GetOutcome() == b.GetOutcome() && a.GetReason() == b.GetReason() && a.GetForeign() == b.GetForeign() &&
		a.GetForcePending() == b.GetForcePending() && a.GetPostponed().GetFingerprint() == b.GetPostponed().GetFingerprint() &&
		bytes.Equal(a.GetBookmark(), b.GetBookmark())
}

// isForced reports whether this job forces an id, or an earlier one did and could not be served.
func (j *job) isForced(id string) bool { return j.forced[id] || j.entries[id].GetForcePending() }

func (j *job) publications() map[string]*pb.Publication {
	published := map[string]*pb.Publication{}
	for id, entry := range j.entries {
		if entry.GetDocument() != nil {
			published[id] = entry.GetDocument()
		}
	}
	return published
}

// expectsObject reports whether the job takes the object's existence for granted. A
// notification does not, nor does a scan that has missed the object.
func (j *job) expectsObject() bool {
	_, request, _ := parseRequest(j.record)
	return len(j.forced) > 0 || j.described != nil || request.GetFingerprint() != ""
}
