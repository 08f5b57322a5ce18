package query

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/search"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
)

// Original is the object that a document was read from, as it is now.
type Original struct {
	io.ReadCloser

	Name string
	// Size is -1 when a server does not say. A file may have grown past it.
	Size int64
}

// Original opens the object behind a live document: for a row, a message or a
// member, the whole collection. It can be read until ctx ends.
func (e *Explorer) Original(ctx context.Context, id string) (Original, error) {
	if err := e.CheckOpen(); err != nil {
		return Original{}, err
	}
	loaded, err := e.findLoaded(ctx, id)
	if err != nil {
		return Original{}, err
	}
	if loaded.entry.GetForeign() {
		return Original{}, classify(search.ErrNotFound, "%q was pushed or came from a topic, so it has no original file; read its text instead", id)
	}
	if err := e.corpus.Pipeline.Settings.Refresh(ctx); err != nil {
		return Original{}, err
	}
	object, content, err := loader.OpenLoaded(ctx, e.corpus.Pipeline, loaded.id, loaded.entry)
	if err != nil {
		return Original{}, explainOriginal(loaded.id, err)
	}
	return Original{content, path.Base(object.ID), object.Size}, nil
}

// loadedObject is an object with what the manifest says of it.
type loadedObject struct {
	id    string
	entry *pb.ManifestEntry
}

// findLoaded asks the manifest, since only that tells a loaded file from a
// foreign document that is named like one.
func (e *Explorer) findLoaded(ctx context.Context, id string) (loadedObject, error) {
	return lookUp(id, func(id string) (loadedObject, error) {
		entry, object, err := e.entries(ctx, id)
		if err == nil && (entry.GetDocument() == nil || object == nil) {
			err = search.ErrNotFound
		}
		return loadedObject{record.ObjectOf(id), object}, err
	})
}

func explainOriginal(id string, err error) error {
	switch {
	case errors.Is(err, source.ErrNotFound):
		return classify(search.ErrNotFound, "the original has gone since it was loaded: %v; put it back, or run `termflow scan` to delete its documents", err)
	case errors.Is(err, source.ErrNotAllowed):
		return classify(search.ErrNotFound, "%s is in none of the corpus's sources, or is filtered out by now; load it again to have it served", id)
	case errors.Is(err, loader.ErrRelinked):
		return classify(search.ErrNotFound, "%s %v; run `termflow scan` to load it as it is now", id, err)
	case errors.Is(err, source.ErrNoSource):
		return classify(search.ErrNotFound, "the original's source is out of this server's reach: %v", err)
	}
	return classify(search.ErrUnavailable, "cannot open the original: %v", err)
}

// classified is an error of one of search's classes, in its own words.
type classified struct {
	class error
	text  string
}

func classify(class error, format string, args ...any) error {
	return classified{class, fmt.Sprintf(format, args...)}
}

func (e classified) Error() string { return e.text }
func (e classified) Unwrap() error { return e.class }
