package loader

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// ErrRelinked refuses a file that a link may have put in the place of the loaded one.
var ErrRelinked = errors.New("has changed since it was loaded, and its path goes through a link")

// OpenLoaded opens an object that has this manifest entry, within the same
// bounds as the loader would: the pipeline's sources and their filters. Its
// other errors are those of source.Reader.Open.
func OpenLoaded(ctx context.Context, p *pipeline.Pipeline, id string, entry *pb.ManifestEntry) (source.Object, io.ReadCloser, error) {
	holding := slices.DeleteFunc(slices.Clone(p.Settings.Definition().GetSources()), func(s *pb.Source) bool { return !holds(s, id) })
	catalog, err := OpenCatalog(p, holding, nil)
	if err != nil {
		return source.Object{}, nil, err
	}
	defer catalog.Close()
	root := catalog.RootOf(id)
	if root == nil {
		return source.Object{}, nil, source.ErrNotAllowed
	}
	object, content, err := root.reader.Open(ctx, id, 0)
	if err != nil {
		return source.Object{}, nil, err
	}
	// The reader follows a link to any file of the source, even a hidden one, and
	// the source's own path wherever it leads.
	isLoadedVersion := strings.HasPrefix(entry.GetFingerprint(), object.Fingerprint+" ")
	if !isLoadedVersion && source.BehindLink(content) {
		return source.Object{}, nil, errors.Join(ErrRelinked, content.Close())
	}
	return object, content, nil
}
