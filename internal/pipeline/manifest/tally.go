package manifest

import (
	"encoding/json"

	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// metadataBytes leaves room under a default broker's offset.metadata.max.bytes of 4,096.
const metadataBytes = 3000

// Tally sums up one partition of the manifest. Its owner commits it with its offsets, where a former
// owner cannot write. So a reader needs only the entries that the tally points to.
type Tally struct {
	Counts

	// Through is the offset up to which the partition is summed up.
	Through int64 `json:"through"`
	// Failed and Skipping hold the offsets of the entries with a failure and with skips.
	// Each is nil if it was too long to commit.
	Failed   *Offsets `json:"failed"`
	Skipping *Offsets `json:"skipping"`
}

// NewTally returns the tally of an empty partition.
func NewTally() Tally { return Tally{Failed: &Offsets{}, Skipping: &Offsets{}} }

// Add counts the entry, which may be nil, that an id has at an offset.
func (t *Tally) Add(id string, entry *pb.ManifestEntry, offset int64) {
	t.Count(id, entry, 1)
	if HasFailed(entry) {
		t.Failed.add(offset)
	}
	if len(Skips(entry)) > 0 {
		t.Skipping.add(offset)
	}
}

// Remove undoes Add.
func (t *Tally) Remove(id string, entry *pb.ManifestEntry, offset int64) {
	t.Count(id, entry, -1)
	if entry != nil {
		t.Failed.remove(offset)
		t.Skipping.remove(offset)
	}
}

// Encode returns the whole tally as text.
func (t *Tally) Encode() []byte {
	text, _ := json.Marshal(t) //nolint:errchkjson // it holds only numbers
	return text
}

// CommitMetadata returns the tally as of an offset, with as many of its lists as a commit has room for.
func (t *Tally) CommitMetadata(through int64) string {
	fitted := Tally{Counts: t.Counts, Through: through, Failed: t.Failed.upTo(metadataBytes), Skipping: t.Skipping.upTo(metadataBytes)}
	text := fitted.Encode()
	if len(text) > metadataBytes && fitted.Failed != nil {
		text = (&Tally{Counts: t.Counts, Through: through, Failed: fitted.Failed}).Encode()
	}
	if len(text) > metadataBytes {
		text = (&Tally{Counts: t.Counts, Through: through}).Encode()
	}
	return string(text)
}

// ParseTally reads what Encode or CommitMetadata wrote. The first release committed none.
func ParseTally(text string) (tally Tally, found bool) {
	if json.Unmarshal([]byte(text), &tally) != nil {
		return NewTally(), false
	}
	return tally, true
}

// Batches is the number of values that Batch has.
const Batches = 3

// Batch says in which of a loader's writes an entry goes. Those that a tally points to have
// writes of their own, so that their offsets are consecutive and a reader fetches no others.
func Batch(entry *pb.ManifestEntry) int {
	switch {
	case HasFailed(entry):
		return 2
	case len(Skips(entry)) > 0:
		return 1
	}
	return 0
}
