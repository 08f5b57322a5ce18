//go:build unix

package embedded

import (
	"context"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/blevesearch/bleve/v2/index/scorch"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"
	"golang.org/x/sys/unix"
)

// unmapEvery is about how long a merge takes to copy 50 MB.
const unmapEvery = 50 * time.Millisecond

// unmappingZap is zap, but for its merges. Those read whole segments through their
// mappings, which would stay resident, and a merge can take in most of the index.
type unmappingZap struct{ zap.ZapPlugin }

func init() { scorch.RegisterSegmentPlugin(&unmappingZap{}, true) }

// MergeUsing goes by the clock, as zap copies all of a segment's texts in one write.
func (z *unmappingZap) MergeUsing(segments []segment.Segment, drops []*roaring.Bitmap, path string,
	closing chan struct{}, stats segment.StatsReporter, config map[string]any,
) ([][]uint64, uint64, error) {
	var mappings [][]byte
	size := 0
	for _, s := range segments {
		if file, ok := s.(*zap.Segment); ok {
			mappings = append(mappings, file.Data())
			size += len(file.Data())
		}
	}
	if size > largeBytes {
		if err := largeSegmentLock.Acquire(context.Background(), 1); err != nil {
			return nil, 0, err
		}
		defer largeSegmentLock.Release(1)
	}
	merged := make(chan struct{})
	var unmapper sync.WaitGroup
	defer unmapper.Wait() // the segments may be closed next
	defer close(merged)
	unmapper.Go(func() {
		for ticks := time.Tick(unmapEvery); ; {
			select {
			case <-merged:
				return
			case <-ticks:
				// The pages stay in the system's cache, so getting one back reads no disk.
				for _, data := range mappings {
					_ = unix.Madvise(data, unix.MADV_DONTNEED) // only advice
				}
			}
		}
	})
	return z.ZapPlugin.MergeUsing(segments, drops, path, closing, stats, config)
}
