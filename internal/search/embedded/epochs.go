package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/search"
)

// Prepare implements search.Index. A damaged index counts as missing.
func (x *Index) Prepare(ctx context.Context, epoch int, stamp search.Stamp) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	want := epochInfo{Format: search.Format, Stamp: stamp}
	if have := x.catalog.Epochs[epoch]; x.exists(epoch) && have != want {
		return &search.MismatchError{
			Index: x.path(epoch, search.KindDocuments), Have: have.Stamp, Want: stamp, HaveFormat: have.Format, WantFormat: search.Format,
		}
	}
	if err := x.removeUnlisted(); err != nil {
		return err
	}
	created := false
	for _, kind := range search.Kinds() {
		if _, err := x.store(epoch, kind); err == nil {
			continue
		} else if !errors.Is(err, search.ErrIndexLost) {
			return err
		}
		path := x.path(epoch, kind)
		if err := x.remove(path); err != nil {
			return err
		}
		s, err := createStore(ctx, path, x.queue)
		if err != nil {
			return err
		}
		x.stores[path], created = s, true
	}
	if !created {
		return nil
	}
	return x.change(func(c *catalog) {
		c.Format, c.Epochs[epoch] = search.Format, want
		if c.isActive(epoch) {
			c.Active = nil // readers must not take an empty replacement for the corpus
		}
	})
}

// removeUnlisted deletes the indices that a lost catalog has left behind.
func (x *Index) removeUnlisted() error {
	entries, _ := os.ReadDir(x.dir) // a missing folder has none
	for _, entry := range entries {
		kind, number, _ := strings.Cut(entry.Name(), "-")
		epoch, notNumber := strconv.Atoi(number)
		if _, listed := x.catalog.Epochs[epoch]; listed || notNumber != nil || !slices.Contains(search.Kinds(), search.Kind(kind)) {
			continue
		}
		if err := x.remove(filepath.Join(x.dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// exists reports whether anything is left of the epoch.
func (x *Index) exists(epoch int) bool {
	_, known := x.catalog.Epochs[epoch]
	return known && slices.ContainsFunc(search.Kinds(), func(kind search.Kind) bool { return storeExists(x.path(epoch, kind)) })
}

// complete returns nil if all of the epoch's indices can be opened.
func (x *Index) complete(epoch int) error {
	for _, kind := range search.KindsOf(x.catalog.Epochs[epoch].Format) {
		if _, err := x.store(epoch, kind); err != nil {
			return err
		}
	}
	return nil
}

// Activate implements search.Index.
func (x *Index) Activate(_ context.Context, epoch int) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.complete(epoch); err != nil || x.catalog.isActive(epoch) {
		return err
	}
	return x.change(func(c *catalog) { c.Active = &epoch })
}

// Refresh implements search.Index. Writes are visible at once here.
func (x *Index) Refresh(_ context.Context, epoch int) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.complete(epoch)
}

// Drop implements search.Index.
func (x *Index) Drop(_ context.Context, epoch int) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	// An index that another process has open is not ours to delete.
	if err := x.complete(epoch); errors.Is(err, search.ErrUnavailable) {
		return err
	}
	exists := x.exists(epoch)
	for _, kind := range search.Kinds() {
		if err := x.remove(x.path(epoch, kind)); err != nil {
			return err
		}
	}
	if !exists {
		return nil
	}
	return x.change(func(c *catalog) {
		delete(c.Epochs, epoch)
		if c.isActive(epoch) {
			c.Active = nil
		}
	})
}

// Epochs implements search.Index. A damaged index counts as missing.
func (x *Index) Epochs(context.Context) ([]search.Epoch, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	var epochs []search.Epoch
	for _, number := range slices.Sorted(maps.Keys(x.catalog.Epochs)) {
		if !x.exists(number) {
			continue
		}
		err := x.complete(number)
		if errors.Is(err, search.ErrUnavailable) {
			return nil, err
		}
		info := x.catalog.Epochs[number]
		epochs = append(epochs, search.Epoch{
			Number: number, Stamp: info.Stamp, Format: info.Format,
			Active: x.catalog.isActive(number), Complete: !errors.Is(err, search.ErrIndexLost),
		})
	}
	return epochs, nil
}

const catalogFile = "catalog.json"

// catalog lists the epochs and names the active one, as Elasticsearch's
// mappings and aliases do. Replacing its file is the atomic step.
type catalog struct {
	Format int               `json:"format"`
	Active *int              `json:"active"`
	Epochs map[int]epochInfo `json:"epochs"`

	// damaged stands for a file that cannot be read. Every epoch is then lost.
	damaged bool
}

type epochInfo struct {
	Format int          `json:"format"`
	Stamp  search.Stamp `json:"stamp"`
}

func (c catalog) isActive(epoch int) bool { return c.Active != nil && *c.Active == epoch }

func readCatalog(dir string) (catalog, error) {
	path := filepath.Join(dir, catalogFile)
	c := catalog{Format: search.Format}
	content, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return c, err
	case json.Unmarshal(content, &c) != nil:
		c = catalog{Format: search.Format, damaged: true}
	case c.Format > search.Format:
		return c, fmt.Errorf("%s has format %d and this termflow knows format %d: use a newer termflow", path, c.Format, search.Format)
	}
	if c.Epochs == nil {
		c.Epochs = map[int]epochInfo{}
	}
	return c, nil
}

// change applies an edit to the catalog, on disk first.
func (x *Index) change(edit func(*catalog)) error {
	next := x.catalog
	next.Epochs, next.damaged = maps.Clone(next.Epochs), false
	edit(&next)
	err := disk.Replace(filepath.Join(x.dir, catalogFile), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(next)
	})
	if err != nil {
		return cannotWrite(x.dir, err)
	}
	x.catalog = next
	return nil
}
