package verify

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// truth is the corpus as a batch run sees it. Vectors stay on disk, so memory
// grows only with the ids and the vocabulary. It counts with plain maps, and
// so shares no mistake with the pipeline's tally.
type truth struct {
	file *os.File

	mu        sync.RWMutex
	size      int64
	documents map[string]spooled

	// These are filled by count, and only read afterwards.
	df             [2]map[string]int64
	partitionSizes []int64
}

// spooled is one live document.
type spooled struct {
	offset, length int64
	// textHash is empty for a document that counts with its published vector.
	textHash string
}

func newTruth(partitions int) (*truth, error) {
	file, err := os.CreateTemp("", "termflow-verify-")
	if err != nil {
		return nil, spoolError(err)
	}
	_ = os.Remove(file.Name()) // where that works on an open file, not even SIGKILL leaves it behind
	return &truth{
		file: file, documents: map[string]spooled{},
		df: [2]map[string]int64{{}, {}}, partitionSizes: make([]int64, partitions),
	}, nil
}

func spoolError(err error) error {
	return fmt.Errorf("verify keeps the term vectors in a temporary file; point TMPDIR at a folder with room for them: %w", err)
}

func (t *truth) close() {
	_ = t.file.Close()
	_ = os.Remove(t.file.Name())
}

func (t *truth) put(id string, counts *pb.TermCounts, textHash string) error {
	encoded, err := proto.Marshal(counts)
	if err != nil {
		return err
	}
	t.mu.Lock()
	at := spooled{t.size, int64(len(encoded)), textHash}
	t.size += at.length
	t.documents[id] = at
	t.mu.Unlock()
	if _, err := t.file.WriteAt(encoded, at.offset); err != nil {
		return spoolError(err)
	}
	return nil
}

func (t *truth) remove(ids ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range ids {
		delete(t.documents, id)
	}
}

// textHash returns the hash of a recounted document's text, or "".
func (t *truth) textHash(id string) string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.documents[id].textHash
}

// vector returns a live document's vector, or nil.
func (t *truth) vector(id string) (*pb.TermCounts, error) {
	t.mu.RLock()
	at, live := t.documents[id]
	t.mu.RUnlock()
	if !live {
		return nil, nil //nolint:nilnil // no vector is the answer
	}
	encoded, counts := make([]byte, at.length), &pb.TermCounts{}
	if _, err := t.file.ReadAt(encoded, at.offset); err != nil {
		return nil, spoolError(err)
	}
	return counts, proto.Unmarshal(encoded, counts)
}

// recounted lists the documents that were read anew.
func (t *truth) recounted() []string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	var ids []string
	for id, at := range t.documents {
		if at.textHash != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// count works out the frequencies, once the documents are all there.
func (t *truth) count() error {
	for id := range t.documents {
		counts, err := t.vector(id)
		if err != nil {
			return err
		}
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
func (t *truth) Size() int64 { return int64(len(t.documents)) }

// AppendDFs implements scoring.Frequencies.
func (t *truth) AppendDFs(dfs []int64, unit frequency.Unit, terms []nlp.Term) []int64 {
	for _, term := range terms {
		dfs = append(dfs, t.df[unit][term.Term])
	}
	return dfs
}
