package embedded

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/search"
)

// format is the version of the catalog, the fields and the stored records.
const format = 1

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
	c := catalog{Format: format}
	content, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return c, err
	case json.Unmarshal(content, &c) != nil:
		c = catalog{Format: format, damaged: true}
	case c.Format > format:
		return c, fmt.Errorf("%s has format %d and this termflow knows format %d: use a newer termflow", path, c.Format, format)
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
