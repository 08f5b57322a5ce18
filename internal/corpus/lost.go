package corpus

import (
	"context"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/folderstore"
)

// A run reads vectors and shares when it prints. Nothing reads a settled document's
// text or scores again until a rebuild, an export or a new index needs them, when
// its source may be gone. So damage is looked for while it can still be mended.

// LostValues reads the selected documents' offloaded values in a topic, and says which are damaged or missing.
func (c *Corpus) LostValues(ctx context.Context, topic string, selected func(id string) bool) (map[string]error, error) {
	offloaded := map[string]kafka.Record{}
	err := c.Pipeline.Records.ReadAll(ctx, topic, func(rec kafka.Record) error {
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
	return c.lostAmong(ctx, offloaded)
}

func (c *Corpus) lostAmong(ctx context.Context, records map[string]kafka.Record) (map[string]error, error) {
	lost := map[string]error{}
	for id, rec := range records {
		if err := c.Pipeline.Payloads.With(ctx, rec, func([]byte) error { return nil }); payload.IsLostValue(err) {
			lost[id] = err
		} else if err != nil && !payload.Unreadable(err) {
			return nil, err
		}
	}
	return lost, nil
}

// reloadLost has the selected documents loaded again if an offload folder has lost their texts or scores.
func (c *Corpus) reloadLost(ctx context.Context, epoch int, view *manifest.View, selected func(id string) bool) error {
	if _, isFolder := c.Pipeline.Payloads.Blobs.(*folderstore.Store); !isFolder {
		return nil
	}
	lost, err := c.tornTexts(ctx, view, selected)
	if err != nil {
		return err
	}
	scores, err := c.LostValues(ctx, c.Pipeline.EpochTopic(epoch, topology.Scores), selected)
	if err != nil {
		return err
	}
	maps.Copy(lost, scores)
	return c.Pipeline.Requests.Reload(ctx, slices.Collect(maps.Keys(lost)))
}

// tornTexts finds the texts whose files are gone or have lost a tail. Texts are most of a
// corpus, so it fetches only the offloaded ones' records, and reads only files that look torn.
func (c *Corpus) tornTexts(ctx context.Context, view *manifest.View, selected func(id string) bool) (map[string]error, error) {
	offsets := map[int][]int64{} // by partition
	for id, entry := range view.All() {
		if document := entry.GetDocument(); document.GetOffloaded() && selected(id) {
			partition := record.PartitionOf(id, c.Pipeline.Settings.Partitions())
			offsets[partition] = append(offsets[partition], document.GetOffset())
		}
	}
	torn := map[string]kafka.Record{}
	for partition := range offsets {
		err := c.Pipeline.Records.ReadAt(ctx, c.Pipeline.Topic(topology.Documents), partition, offsets[partition], func(rec kafka.Record) error {
			if id := string(rec.Key); rec.Value != nil && !c.looksWhole(ctx, rec, view.Entry(id).GetDocument().GetSize()) {
				torn[id] = rec
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if err := view.Err(); err != nil {
		return nil, err
	}
	return c.lostAmong(ctx, torn)
}

// looksWhole relies on a document ending in its text, and so not in a zero.
func (c *Corpus) looksWhole(ctx context.Context, rec kafka.Record, wantSize int64) bool {
	envelope, err := largemsg.InspectValue(rec.Value)
	if err != nil {
		return false
	}
	address, err := url.Parse(envelope.URI)
	if err != nil {
		return false
	}
	content, size, err := c.Pipeline.Payloads.Blobs.Open(ctx, largemsg.Location{Bucket: address.Host, Key: strings.TrimPrefix(address.Path, "/")})
	if err != nil {
		return false
	}
	defer content.Close()
	var last [1]byte
	if file, ok := content.(io.ReaderAt); ok {
		_, _ = file.ReadAt(last[:], size-1)
	}
	return size == wantSize && last[0] != 0
}
