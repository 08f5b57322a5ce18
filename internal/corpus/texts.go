package corpus

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/folderstore"
)

// No stage reads an offloaded document again until a rebuild, when its source
// may be gone. So damage is looked for while it can still be mended.

// LostTexts reads the selected offloaded documents, and says which are damaged or missing.
func (c *Corpus) LostTexts(ctx context.Context, selected func(id string) bool) (map[string]error, error) {
	offloaded, lost := map[string]kafka.Record{}, map[string]error{}
	err := c.ReadAll(ctx, c.Topic(pipeline.Documents), func(record kafka.Record) error {
		id := string(record.Key)
		if delete(offloaded, id); record.Value != nil && !pipeline.IsInline(record.Value) && selected(id) {
			offloaded[id] = record
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for id, record := range offloaded {
		if err := c.WithPayload(ctx, record, func([]byte) error { return nil }); pipeline.IsLostValue(err) {
			lost[id] = err
		} else if err != nil && !pipeline.Unreadable(err) {
			return nil, err
		}
	}
	return lost, nil
}

// ReloadTornTexts has the selected documents loaded again if their files have
// lost a tail. It reads them whole only if a look at each file's end suggests that.
func (c *Corpus) ReloadTornTexts(ctx context.Context, census *pipeline.Census, selected func(id string) bool) error {
	if torn, err := c.mayHaveTornTexts(ctx, census); !torn {
		return err
	}
	lost, err := c.LostTexts(ctx, selected)
	if err != nil {
		return err
	}
	return c.Reload(ctx, slices.Collect(maps.Keys(lost)))
}

// mayHaveTornTexts relies on a document ending in its text, and so not in a zero.
func (c *Corpus) mayHaveTornTexts(ctx context.Context, census *pipeline.Census) (bool, error) {
	unmatched := map[int64]int{} // how many documents have each size
	for _, entry := range census.Entries {
		if document := entry.GetDocument(); document.GetOffloaded() {
			unmatched[document.GetSize()]++
		}
	}
	if _, isFolder := c.Store.(*folderstore.Store); !isFolder || len(unmatched) == 0 {
		return false, nil
	}
	prefix, err := c.Codec.TopicPrefix(c.Topic(pipeline.Documents))
	if err != nil {
		return false, err
	}
	zeroed := false
	err = c.Store.List(ctx, prefix, func(object largemsg.Object) error {
		if unmatched[object.Size]--; unmatched[object.Size] <= 0 {
			delete(unmatched, object.Size)
		}
		zeroed = zeroed || c.endsInZero(ctx, largemsg.Location{Bucket: prefix.Bucket, Key: object.Key})
		return nil
	})
	return err == nil && (zeroed || len(unmatched) > 0), err
}

// endsInZero takes a file that it cannot read for one that does.
func (c *Corpus) endsInZero(ctx context.Context, at largemsg.Location) bool {
	content, size, err := c.Store.Open(ctx, at)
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
