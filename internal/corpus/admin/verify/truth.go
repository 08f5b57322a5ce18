package verify

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// truth is the corpus as a batch run sees it. Vectors stay on disk, so memory
// grows only with the ids and the vocabulary. It counts with plain maps, and
// so shares no mistake with the pipeline's tally.
type truth struct {
	vectors *disk.Spool

	mu sync.RWMutex
	// textHashes has the documents that were read anew. The others count with their published vectors.
	textHashes map[string]string

	// These are filled by count, and only read afterwards.
	size           int64
	df             [2]map[string]int64
	partitionSizes []int64
}

func newTruth(partitions int) (*truth, error) {
	vectors, err := disk.NewSpool()
	return &truth{
		vectors: vectors, textHashes: map[string]string{},
		df: [2]map[string]int64{{}, {}}, partitionSizes: make([]int64, partitions),
	}, err
}

func (t *truth) put(id string, counts *pb.TermCounts, textHash string) error {
	encoded, err := proto.Marshal(counts)
	if err != nil {
		return err
	}
	if textHash != "" {
		t.mu.Lock()
		t.textHashes[id] = textHash
		t.mu.Unlock()
	}
	return t.vectors.Put(id, encoded)
}

func (t *truth) remove(ids ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range ids {
		delete(t.textHashes, id)
		t.vectors.Delete(id)
	}
}

// textHash returns the hash of a recounted document's text, or "".
func (t *truth) textHash(id string) string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.textHashes[id]
}

// vector returns a live document's vector, or nil.
func (t *truth) vector(id string) (*pb.TermCounts, error) {
	encoded, err := t.vectors.Get(id)
	if encoded == nil || err != nil {
		return nil, err
	}
	counts := &pb.TermCounts{}
	return counts, proto.Unmarshal(encoded, counts)
}

// recounted lists the documents that were read anew.
func (t *truth) recounted() []string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.Collect(maps.Keys(t.textHashes))
}

// count works out the frequencies, once the documents are all there.
func (t *truth) count() error {
	for _, id := range t.vectors.Keys() {
		counts, err := t.vector(id)
		if err != nil {
			return err
		}
		t.size++
		t.partitionSizes[record.PartitionOf(id, len(t.partitionSizes))]++
		for unit, packed := range []*pb.Vector{frequency.Terms: counts.GetTerms(), frequency.Phrases: counts.GetPhrases()} {
			for _, term := range vector.Packed(packed.GetTerms()) {
				t.df[unit][strings.Clone(term)]++ // or the key would pin its whole vector
			}
		}
	}
	return nil
}

// Size implements scoring.Frequencies.
func (t *truth) Size() int64 { return t.size }

// AppendDFs implements scoring.Frequencies.
func (t *truth) AppendDFs(dfs []int64, unit frequency.Unit, terms []nlp.Term) []int64 {
	for _, term := range terms {
		dfs = append(dfs, t.df[unit][term.Term])
	}
	return dfs
}
