package loader

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/source"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// summary writes a diff as sorted words: -ID for a deletion, ID=STATE for an entry, and letter.
func summary(d diff) string {
	var words []string
	for _, id := range d.deletions {
		words = append(words, "-"+id)
	}
	for id, entry := range d.entries {
		state := strings.ToLower(strings.TrimPrefix(entry.GetOutcome().String(), "OUTCOME_"))
		if entry == nil {
			state = "none"
		}
		if entry.GetFingerprint() != "" {
			state += "," + entry.GetFingerprint()
		}
		if entry.GetDocument() != nil {
			state += fmt.Sprint(",doc", entry.GetDocument().GetDigest())
		}
		if entry.GetForcePending() {
			state += ",pending"
		}
		words = append(words, id+"="+state)
	}
	slices.Sort(words)
	if d.failure != "" {
		words = append(words, "letter")
	}
	if d.unrecorded {
		words = append(words, "unrecorded")
	}
	return strings.Join(words, " ")
}

func TestPlan(t *testing.T) {
	type entries = map[string]*pb.ManifestEntry
	const loaded, failed, skipped = pb.Outcome_OUTCOME_LOADED, pb.Outcome_OUTCOME_FAILED, pb.Outcome_OUTCOME_SKIPPED
	const a, b = "o#row=a", "o#row=b"
	old, fresh := &pb.Publication{Digest: 1}, &pb.Publication{Digest: 2}
	version := func(outcome pb.Outcome, fingerprint string) *pb.ManifestEntry {
		return &pb.ManifestEntry{Outcome: outcome, Fingerprint: fingerprint, Reason: "why"}
	}
	file := entries{"o": {Outcome: loaded, Fingerprint: "v1", Reason: "why", Document: old}}
	table := entries{"o": version(loaded, "v1"), a: {Outcome: loaded, Document: old}, b: {Outcome: loaded, Document: old}}
	foreign := entries{"o": {Outcome: loaded, Foreign: true, Document: old}}
	away := func(port string) *pb.ManifestEntry { return postponed(errors.New("port " + port + " is closed")) }
	kept := entries{"o": away("1")}
	kept["o"].Reason += ". Its last good version is kept, and the next scan tries again"
	kept["o"].Document = old
	pending := entries{"o": {Outcome: failed, Document: old, ForcePending: true}}
	force, allowEmpty := job{forced: map[string]bool{"o": true}}, job{allowEmpty: true}
	type found = map[string]*pb.Publication

	for name, c := range map[string]struct {
		job    job
		before entries
		now    seen
		found  found // the documents that the reading gave
		want   string
	}{
		"new":                 {job{}, nil, seen{entry: version(loaded, "v1")}, found{"o": fresh}, "o=loaded,v1,doc2"},
		"unchanged":           {job{}, file, seen{entry: version(loaded, "v1")}, found{"o": old}, ""},
		"touched":             {job{}, file, seen{entry: version(loaded, "v2")}, found{"o": old}, "o=loaded,v2,doc1"},
		"changed":             {job{}, file, seen{entry: version(loaded, "v2")}, found{"o": fresh}, "o=loaded,v2,doc2"},
		"deleted":             {job{}, file, seen{missing: source.ErrNotFound}, nil, "-o o=none"},
		"deleted twice":       {job{}, nil, seen{missing: source.ErrNotFound}, nil, ""},
		"turned bad":          {job{}, file, seen{entry: version(failed, "v2")}, nil, "-o o=failed,v2 letter"},
		"refused by a router": {job{}, foreign, seen{entry: version(failed, ""), deadLettered: true}, nil, "-o o=failed"},
		"turned binary":       {job{}, file, seen{entry: version(skipped, "v2")}, nil, "-o o=skipped,v2"},
		"a row gone":          {job{}, table, seen{entry: version(loaded, "v2")}, found{a: old}, "-o#row=b o#row=b=none o=loaded,v2"},
		"a table gone":        {job{}, table, seen{missing: source.ErrNotFound}, nil, "-o#row=a -o#row=b o#row=a=none o#row=b=none o=none"},

		"unreadable for now":                 {job{}, file, seen{entry: away("1")}, nil, "o=failed,doc1 letter"},
		"still unreadable":                   {job{}, kept, seen{entry: away("2")}, nil, ""},
		"cut short after a row":              {job{}, table, seen{entry: away("1")}, found{a: fresh}, "o#row=a=loaded,doc2 o=failed letter"},
		"foreign deleted, source unreadable": {job{}, foreign, seen{entry: away("1")}, nil, "-o o=failed letter"},

		"source vanished":                {job{}, file, seen{missing: source.ErrNoSource}, nil, "o=failed,doc1 letter"},
		"source vanished, allowed":       {allowEmpty, file, seen{missing: source.ErrNoSource}, nil, "-o o=none"},
		"source vanished, nothing known": {job{}, nil, seen{missing: source.ErrNoSource}, nil, ""},
		"source vanished, manifest lost": {force, nil, seen{missing: source.ErrNoSource}, nil, "o=failed,pending letter"},
		"source empty, a reload":         {force, file, seen{missing: source.ErrEmptySource}, nil, "o=failed,doc1,pending letter"},
		"source empty, a deletion event": {job{}, file, seen{missing: source.ErrEmptySource}, nil, "-o o=none"},

		"outside":                 {job{}, file, seen{missing: errOutside}, nil, "o=loaded,doc1 letter unrecorded"},
		"outside and unknown":     {job{}, nil, seen{missing: errOutside}, nil, "letter unrecorded"},
		"outside, a late write":   {force, nil, seen{missing: errOutside}, nil, "-o o=none"},
		"deleted by its producer": {job{foreign: true}, foreign, seen{missing: errOutside}, nil, "-o o=none"},

		"forced and unchanged":             {force, file, seen{entry: version(loaded, "v1")}, found{"o": old}, "o=loaded,v1,doc1"},
		"forced earlier, readable again":   {job{}, pending, seen{entry: version(loaded, "v1")}, found{"o": fresh}, "o=loaded,v1,doc2"},
		"forced earlier, still unreadable": {job{}, pending, seen{entry: away("1")}, nil, "o=failed,doc1,pending letter"},
	} {
		before := &c.job
		before.object, before.entry, before.entries = "o", c.before["o"], c.before
		c.now.published, c.now.live = before.publications(), map[string]bool{}
		for id, publication := range c.found {
			c.now.published[id], c.now.live[id] = publication, true
		}
		if got := summary(plan(before, c.now)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
