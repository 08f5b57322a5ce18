package loader

import (
	"context"
	"errors"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/internal/ingest/source"
)

// Missing is a source that does not exist.
type Missing struct {
	Source source.Source
	Err    error
}

// Probe makes sure that each source can be listed, without listing it whole.
// One that does not exist is no error, since it may have been loaded before.
func Probe(ctx context.Context, s3 func() (*minio.Client, error), sources []source.Source) ([]Missing, error) {
	var missing []Missing
	reader, found := source.NewReader(s3), errors.New("found an object")
	for _, s := range sources {
		switch _, err := reader.List(ctx, s, nil, func(source.Object) error { return found }); {
		case errors.Is(err, source.ErrNoSource):
			missing = append(missing, Missing{s, err})
		case err != nil && !errors.Is(err, found):
			return nil, err
		}
	}
	return missing, nil
}
