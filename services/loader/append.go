package loader

import (
	"context"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/record"
)

// readAppended publishes the rows that a collection has gained since its bookmark. In any
// doubt it sets no entry, and leaves the object and its problems to a whole reading.
func (r *refresh) readAppended(ctx context.Context) error {
	last := r.job.entry
	if last.GetBookmark() == nil || len(r.forced) > 0 || r.described != nil || r.foreign {
		return nil
	}
	// Only a fingerprint says that the manifest has all the rows, and its end how they were read.
	root := r.Catalog.RootOf(r.object)
	if root == nil || !strings.HasSuffix(last.GetFingerprint(), root.fingerprint(source.Object{ID: r.object})) {
		return nil
	}
	// It waits for no rewrite: a file that has shrunk is read whole.
	began, read := time.Now(), root.newReading(r.Pipeline, r.object, 0, r.sourceSink(ctx))
	defer read.claim.Release()
	var added []extract.Document
	outcome := read.withInput(ctx, func(in extract.Input) (err error) {
		added, err = root.extractor.ReadAppended(ctx, in, last.GetBookmark())
		return err
	})
	if outcome != nil && failure(outcome) == nil {
		return ctx.Err()
	}
	if repeats, err := r.repeatsRow(added); repeats || err != nil {
		return err
	}
	read.guessed = last.GetGuessedEncoding()
	for _, found := range added {
		if err := read.emit(found); err != nil {
			return ctx.Err()
		}
	}
	read.cost = time.Since(began)
	var err error
	r.seen.entry, err = read.judge(ctx, outcome)
	return err
}

// repeatsRow reports whether the manifest has any of these rows already.
func (r *refresh) repeatsRow(added []extract.Document) (bool, error) {
	for _, found := range added {
		if entry, err := r.manifest.Get(record.RowID(r.object, found.Row)); entry != nil || err != nil {
			return true, err
		}
	}
	return false, nil
}
