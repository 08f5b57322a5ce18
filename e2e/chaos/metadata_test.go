package chaos_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	describeEvery = 400 * time.Millisecond

	metadataSet, metadataChanged, metadataDeleted = "metadata set", "metadata changed", "metadata deleted"
	metadataFirst                                 = "documents that came after their metadata"
)

// metadataChurn sets, changes and deletes metadata, whether or not its document exists.
type metadataChurn struct {
	*round

	random    *rand.Rand
	described map[string]bool
	// waiting holds the ids whose metadata was written while they had no document.
	waiting map[string]bool
}

func (r *round) newMetadataChurn() *metadataChurn {
	return &metadataChurn{r, rand.New(rand.NewPCG(*seed, 2)), map[string]bool{}, map[string]bool{}}
}

func (m *metadataChurn) step(ctx context.Context) error {
	id := m.churn.anyID(m.random)
	delete(m.waiting, id)
	switch {
	case !m.described[id]:
		m.count(metadataSet, 1)
	case m.random.IntN(2) == 0:
		m.count(metadataDeleted, 1)
		delete(m.described, id)
		return m.SetMetadata(ctx, id, "")
	default:
		m.count(metadataChanged, 1)
	}
	m.described[id] = true
	err := m.SetMetadata(ctx, id, fmt.Sprintf(`{"shelf":"%x"}`, m.random.Uint32()))
	if _, exists := m.Bucket.Texts()[id]; !exists {
		m.waiting[id] = true
	}
	return err
}

// arrived counts the documents that have come, since the last call, to metadata that was waiting.
func (m *metadataChurn) arrived() int {
	before := len(m.waiting)
	for id := range m.Bucket.Texts() {
		delete(m.waiting, id)
	}
	return before - len(m.waiting)
}
