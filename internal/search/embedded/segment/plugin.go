package segment

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/blevesearch/bleve/v2/document"
	"github.com/blevesearch/bleve/v2/index/scorch"
	bleve "github.com/blevesearch/bleve_index_api"
	"github.com/blevesearch/mmap-go"
	api "github.com/blevesearch/scorch_segment_api/v2"
)

// Type and Version name this format to scorch, which records them with every snapshot.
const (
	Type    = "termflow"
	Version = 1
)

type plugin struct{}

func init() { scorch.RegisterSegmentPlugin(plugin{}, false) }

func (plugin) Type() string    { return Type }
func (plugin) Version() uint32 { return Version }

// carrier takes a whole segment through a batch, in which scorch would else queue and measure each entry.
type carrier struct {
	*document.Document

	segment *Segment
}

// AddTo makes the segment all that a batch adds. The batch must delete the entries that it replaces.
func (b *Builder) AddTo(batch *bleve.Batch) error {
	built, err := b.finish()
	if err == nil {
		batch.Update(&carrier{Document: document.NewDocument("\xff"), segment: built}) // no entry's id
	}
	return err
}

func (p plugin) New(documents []bleve.Document) (api.Segment, uint64, error) {
	return p.NewUsing(documents, nil)
}

func (plugin) NewUsing(documents []bleve.Document, _ map[string]any) (api.Segment, uint64, error) {
	carried, ok := documents[0].(*carrier)
	if !ok || len(documents) > 1 {
		return nil, 0, errors.New("a batch must add one built segment")
	}
	return unsaved{carried.segment}, uint64(len(carried.segment.data)), nil
}

// Of returns what reads one of scorch's segments, or false if that has another format.
func Of(s api.Segment) (*Segment, bool) {
	switch s := s.(type) {
	case unsaved:
		return s.Segment, true
	case *mapped:
		return s.Segment, true
	}
	return nil, false
}

// unsaved is a segment in memory.
type unsaved struct{ *Segment }

func (unsaved) AddRef()       {}
func (unsaved) DecRef() error { return nil }
func (unsaved) Close() error  { return nil }

func (u unsaved) Persist(path string) error {
	return create(path, func(file *os.File) error {
		_, err := file.Write(u.data)
		return err
	})
}

// create leaves a synced file, or none.
func create(path string, fill func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	err = fill(file)
	if err == nil {
		err = file.Sync()
	}
	if closing := file.Close(); err == nil {
		err = closing
	}
	if err != nil {
		_ = os.Remove(path) // or else scorch will
	}
	return err
}

// mapped is a segment in a file, which stays mapped while anything refers to it.
type mapped struct {
	*Segment

	path       string
	mapping    mmap.MMap
	references atomic.Int64
}

func open(path string) (*mapped, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m := &mapped{path: path}
	m.AddRef()
	m.mapping, err = mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	m.Segment, err = read(m.mapping)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", filepath.Base(path), err), m.Close())
	}
	return m, nil
}

// Check returns nil if a file is a segment that is not torn. It reads a few pages.
func Check(path string) error {
	m, err := open(path)
	if err != nil {
		return err
	}
	return m.Close()
}

func (p plugin) Open(path string) (api.Segment, error) { return p.OpenUsing(path, nil) }

func (plugin) OpenUsing(path string, _ map[string]any) (api.Segment, error) {
	m, err := open(path)
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *mapped) Path() string { return m.path }
func (m *mapped) AddRef()      { m.references.Add(1) }
func (m *mapped) Close() error { return m.DecRef() }

func (m *mapped) DecRef() error {
	if m.references.Add(-1) > 0 {
		return nil
	}
	return m.mapping.Unmap()
}

func (p plugin) Merge(segments []api.Segment, drops []*roaring.Bitmap, path string, closing chan struct{}, stats api.StatsReporter) ([][]uint64, uint64, error) {
	return p.MergeUsing(segments, drops, path, closing, stats, nil)
}

func (plugin) MergeUsing(segments []api.Segment, drops []*roaring.Bitmap, path string,
	closing chan struct{}, _ api.StatsReporter, _ map[string]any,
) (numbers [][]uint64, size uint64, err error) {
	readers := make([]*Segment, len(segments))
	for i, s := range segments {
		readers[i], _ = Of(s) // an index has one format
	}
	sources, out := renumber(readers, drops), &output{}
	err = create(path, func(file *os.File) error {
		out.file = &mergeFile{file: file, sources: segments, closing: closing}
		return merge(out, sources)
	})
	for _, s := range sources {
		numbers = append(numbers, s.numbers)
	}
	return numbers, uint64(out.size()), err
}

// mergeFile ends a merge when the index closes, and keeps what it has read from staying resident:
// a merge can take in most of the index.
type mergeFile struct {
	file    *os.File
	sources []api.Segment
	closing chan struct{}
	written int // since the last release
}

const releaseBytes = 16 << 20

func (f *mergeFile) Write(data []byte) (int, error) {
	select {
	case <-f.closing:
		return 0, api.ErrClosed
	default:
	}
	f.written += len(data)
	if f.written >= releaseBytes {
		f.written = 0
		for _, s := range f.sources {
			if m, ok := s.(*mapped); ok {
				release(m.mapping)
			}
		}
	}
	return f.file.Write(data)
}
