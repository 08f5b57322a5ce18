// Package manifest reads what the loader has recorded of each object and row:
// its fingerprint, its documents, and why it failed or was skipped.
package manifest

import (
	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
)

// never is no version of the entries.
const never = -1

// View answers from the manifest in two ways. Sums, failures and skips come from the tallies that the
// loader commits. Single entries, and sums that the tallies cannot give, come from a sorted copy on
// disk, which is made only once it is needed. It is not safe for concurrent use, but for Entry.
type View struct {
	settings    *settings.Store
	topology    *topology.Topology
	records     *record.Reader
	deadLetters *deadletter.Queue

	entries   entries
	documents map[string]counted // by location

	// whole is the last sum of everything. It comes from the tallies or, if those are nil, from this version of the entries.
	whole     sum
	tallies   []Tally
	recounted int64
	// failed and skipping are the entries that the tallies last pointed to.
	failed, skipping map[place]identified
	// stuck holds, by partition, the offset of a tally that no later one followed in time.
	stuck map[int]int64
	// skipped is the last list of what the entries say was skipped, and skippedDigest its SkipsDigest.
	skipped       []Skipped
	skippedDigest int64
}

// NewView returns a view that has read nothing yet.
func NewView(s *settings.Store, records *record.Reader, deadLetters *deadletter.Queue) *View {
	return &View{
		settings: s, topology: s.Topology, records: records, deadLetters: deadLetters,
		entries: entries{next: map[int]int64{}}, documents: map[string]counted{}, recounted: never, stuck: map[int]int64{},
	}
}
