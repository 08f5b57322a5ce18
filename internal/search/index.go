// Package search describes the corpus's search index: what is written to it,
// what can be asked of it, and the rules that every back end shares.
//
// The back ends are search/elastic and search/embedded, and search/remote
// carries either across a socket. All three pass search/searchtest.
package search

import (
	"context"
	"slices"
)

// Index is one pipeline's indices. An epoch is one of each Kind,
// and readers see the active one. It is safe for concurrent use. No method
// retries or sleeps: that is left to the caller's loop.
type Index interface {
	Reader

	// Ping checks that the back end answers and accepts our credentials.
	Ping(ctx context.Context) error

	// Prepare creates whichever of the epoch's indices is missing, and returns
	// a *MismatchError if one exists with another stamp or format. It cannot
	// tell a lost index from a new one: ask Epochs first if that matters.
	Prepare(ctx context.Context, epoch int, stamp Stamp) error

	// Activate points readers at all of the epoch's indices in one step.
	Activate(ctx context.Context, epoch int) error

	// Drop deletes whatever is left of the epoch, even the active one.
	Drop(ctx context.Context, epoch int) error

	// Epochs lists this pipeline's epochs in ascending order.
	Epochs(ctx context.Context) ([]Epoch, error)

	// Refresh makes every acknowledged write visible to readers now.
	Refresh(ctx context.Context, epoch int) error

	// Scan visits every live entry of one index, in no set order, including
	// all writes acknowledged before the call. It stops at visit's first error.
	Scan(ctx context.Context, epoch int, kind Kind, visit func(Entry) error) error

	// Write applies each op unless the index holds a higher version of its
	// entry, and always returns one outcome per op. The error is nil or wraps
	// ErrIndexLost; every other failure is in the outcomes.
	Write(ctx context.Context, epoch int, ops []Op) ([]Outcome, error)

	Close() error
}

// Reader answers from the active epoch, or with ErrNoIndex if there is none.
// A request that cannot be served as asked gives a *QueryError. An empty list may be nil.
type Reader interface {
	VectorReader

	// Search finds documents by their text and by filters.
	Search(ctx context.Context, q Query) (Results, error)

	// Select lists the documents that Search would find, however many they are.
	Select(ctx context.Context, selection Selection) (Selected, error)

	// Timeline counts the documents that Search would find, by their time.
	Timeline(ctx context.Context, selection Selection) (Timeline, error)

	// Piece returns a part of a document's text, with the places of a query's matches, or ErrNotFound.
	Piece(ctx context.Context, q PieceQuery) (Piece, error)

	// Get returns one document, or ErrNotFound.
	Get(ctx context.Context, id string) (Detail, error)

	// Similar is the function Similar, run where the vectors are.
	Similar(ctx context.Context, id string, limit int) ([]Neighbor, error)

	// Counts describes the corpus as a whole.
	Counts(ctx context.Context) (Counts, error)

	// Compare finds the terms that stand out in groups of documents. It looks at
	// all of a document's terms, not only at its keywords.
	Compare(ctx context.Context, q Comparison) (Contrast, error)

	// Series counts, bucket by bucket, the documents that hold some terms.
	Series(ctx context.Context, q SeriesQuery) ([]Bucket, error)
}

// Format is the version of the indices: their fields, analysis and entries. An
// index of an earlier one can be searched, but Prepare refuses it.
const Format = 2

// Kind names one of an epoch's indices.
type Kind string

// Text and vectors are written once per version, while keywords are rewritten whenever
// scores drift, so they are kept apart.
const (
	KindDocuments Kind = "documents"
	KindKeywords  Kind = "keywords"
	KindVectors   Kind = "vectors"
)

// Kinds lists every kind.
func Kinds() []Kind { return []Kind{KindDocuments, KindKeywords, KindVectors} }

// KindsOf lists the kinds that make an epoch of a format complete.
func KindsOf(format int) []Kind {
	if format == 1 {
		return []Kind{KindDocuments, KindKeywords}
	}
	return Kinds()
}

// Stamp ties an epoch to the pipeline that fills it. Versions are Kafka
// offsets, which mean nothing to another pipeline.
type Stamp struct {
	PipelineID string `json:"pipeline_id"`
	Settings   string `json:"settings"` // opaque; only compared and shown
}

// Epoch is the state of one set of indices.
type Epoch struct {
	Number   int   `json:"number"`
	Stamp    Stamp `json:"stamp"`
	Format   int   `json:"format"`
	Active   bool  `json:"active"`
	Complete bool  `json:"complete"` // every index of its format exists
}

// ShowsEarlier reports whether readers see an epoch before this one.
func ShowsEarlier(epochs []Epoch, number int) bool {
	return slices.ContainsFunc(epochs, func(e Epoch) bool { return e.Active && e.Number < number })
}
