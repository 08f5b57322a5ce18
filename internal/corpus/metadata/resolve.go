package metadata

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/record"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

const fileScheme = "file://"

// Entry is a document's metadata, which is nil to delete it.
type Entry struct {
	ID       string          `json:"id"`
	Metadata json.RawMessage `json:"metadata"`
}

// Resolver works out which document a row's name means.
type Resolver struct {
	view *manifest.View
	// bases are the locations that a relative name may start from.
	bases []string
	// given means that the user named the one base.
	given bool
	// foreign means that the corpus takes documents from topics, whose ids are any text.
	foreign bool
}

// NewResolver returns a resolver for a file that lies in dir. The base may be empty.
func NewResolver(definition *pb.Definition, view *manifest.View, base, dir string) (*Resolver, error) {
	r := &Resolver{view: view, given: base != "", foreign: len(definition.GetInputs()) > 0}
	locations := []string{base}
	if !r.given {
		locations = []string{".", dir}
		for _, remembered := range definition.GetSources() {
			locations = append(locations, remembered.GetLocation())
		}
	}
	bases, err := source.ParseAll(locations)
	for _, base := range bases {
		r.bases = append(r.bases, base.String())
	}
	return r, err
}

// Entries resolves rows, and says which of them it leaves out and why.
func (r *Resolver) Entries(rows []Row) (entries []Entry, problems []error) {
	first := map[string]Row{}
	for _, row := range rows {
		id, err := "", row.Problem
		if err == nil {
			id, err = r.resolve(row.Name)
		}
		if err == nil {
			err = record.CheckID(id)
		}
		earlier, repeated := first[id]
		switch {
		case err != nil:
			problems = append(problems, fmt.Errorf("line %d: %w", row.Line, err))
		case !repeated:
			first[id], entries = row, append(entries, Entry{id, row.Metadata})
		case !bytes.Equal(earlier.Metadata, row.Metadata):
			problems = append(problems, fmt.Errorf("line %d: %s has other metadata on line %d; keep one row for it", row.Line, row.Name, earlier.Line))
		}
	}
	return entries, problems
}

// resolve prefers a document that the corpus has, then a file that exists.
func (r *Resolver) resolve(name string) (string, error) {
	if strings.Contains(name, "://") || !r.given && r.known(name) {
		return name, nil
	}
	candidates := r.candidates(name)
	for _, fits := range []func(string) bool{r.known, onDisk} {
		fitting := slices.DeleteFunc(slices.Clone(candidates), func(id string) bool { return !fits(id) })
		if len(fitting) > 1 {
			return "", fmt.Errorf("%s could be %s or %s; say which with --base", name, fitting[0], fitting[1])
		}
		if len(fitting) == 1 {
			return fitting[0], nil
		}
	}
	switch {
	case r.given || filepath.IsAbs(name) && !r.foreign:
		return candidates[0], nil
	case r.foreign:
		return name, nil
	}
	return "", fmt.Errorf("%s is no document of the corpus and no file here; to import it ahead of its document, say where it will be with --base", name)
}

// candidates lists the ids that a path or a row key may stand for.
func (r *Resolver) candidates(name string) []string {
	object, row, _ := strings.Cut(name, record.RowSeparator)
	if filepath.IsAbs(object) {
		return []string{record.RowID(fileScheme+path.Clean(filepath.ToSlash(object)), row)}
	}
	var ids []string
	for _, base := range r.bases {
		if r.known(record.RowID(base, name)) || r.view.Entry(base) != nil || isFile(base) {
			if r.given || r.known(record.RowID(base, name)) {
				ids = append(ids, record.RowID(base, name))
			}
			continue
		}
		scheme, root, _ := strings.Cut(base, "://")
		// A table made on Windows has backslashes in its paths.
		for _, spelling := range []string{object, strings.ReplaceAll(object, `\`, "/")} {
			if id := record.RowID(scheme+"://"+path.Join(root, spelling), row); !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (r *Resolver) known(id string) bool { return r.view.Entry(id).GetDocument() != nil }

func onDisk(id string) bool { return isFile(record.ObjectOf(id)) }

func isFile(id string) bool {
	name, local := strings.CutPrefix(id, fileScheme)
	if !local {
		return false
	}
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}
