package corpus

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/folderstore"
)

// No stage reads an offloaded document again until a rebuild, when its source
// may be gone. So damage is looked for while it can still be mended.

// LostTexts reads the selected offloaded documents, and says which are damaged or missing.
func (c *Corpus) LostTexts(ctx context.Context, selected func(id string) bool) (map[string]error, error) {
	offloaded, lost := map[string]kafka.Record{}, map[string]error{}
	err := c.Pipeline.Records.ReadAll(ctx, c.Pipeline.Topic(topology.Documents), func(rec kafka.Record) error {
		id := string(rec.Key)
		delete(offloaded, id)
		if rec.Value != nil && !record.IsInline(rec.Value) && selected(id) {
			offloaded[id] = rec
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for id, record := range offloaded {
		if err := c.Pipeline.Payloads.With(ctx, record, func([]byte) error { return nil }); payload.IsLostValue(err) {
			lost[id] = err
		} else if err != nil && !payload.Unreadable(err) {
			return nil, err
		}
	}
	return lost, nil
}

// reloadTornTexts has the selected documents loaded again if their files have
// lost a tail. It reads them whole only if a look at each file's end suggests that.
func (c *Corpus) reloadTornTexts(ctx context.Context, view *manifest.View, selected func(id string) bool) error {
	if torn, err := c.mayHaveTornTexts(ctx, view); !torn {
		return err
	}
	lost, err := c.LostTexts(ctx, selected)
	if err != nil {
		return err
	}
	return c.Pipeline.Requests.Reload(ctx, slices.Collect(maps.Keys(lost)))
}

// mayHaveTornTexts relies on a document ending in its text, and so not in a zero.
func (c *Corpus) mayHaveTornTexts(ctx context.Context, view *manifest.View) (bool, error) {
	unmatched := map[int64]int{} // how many documents have each size
	for _, entry := range view.All() {
		if document := entry.GetDocument(); document.GetOffloaded() {
			unmatched[document.GetSize()]++
		}
	}
	if _, isFolder := c.Pipeline.Payloads.Blobs.(*folderstore.Store); !isFolder || len(unmatched) == 0 {
		return false, nil
	}
	prefix, err := c.Pipeline.Payloads.Codec.TopicPrefix(c.Pipeline.Topic(topology.Documents))
	if err != nil {
		return false, err
	}
	zeroed := false
	err = c.Pipeline.Payloads.Blobs.List(ctx, prefix, func(object largemsg.Object) error {
		unmatched[object.Size]--
		if unmatched[object.Size] <= 0 {
			delete(unmatched, object.Size)
		}
		zeroed = zeroed || c.endsInZero(ctx, largemsg.Location{Bucket: prefix.Bucket, Key: object.Key})
		return nil
	})
	return err == nil && (zeroed || len(unmatched) > 0), err
}

// endsInZero takes a file that it cannot read for one that does.
func (c *Corpus) endsInZero(ctx context.Context, at largemsg.Location) bool {
	content, size, err := c.Pipeline.Payloads.Blobs.Open(ctx, at)
	if err != nil {
		return !errors.Is(err, largemsg.ErrNotFound)
	}
	defer content.Close()
	var last [1]byte
	if file, ok := content.(io.ReaderAt); ok {
		_, _ = file.ReadAt(last[:], size-1)
	}
	return last[0] == 0
}
