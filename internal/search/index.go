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

// Index is one pipeline's indices. An epoch is a pair of them, one of each Kind,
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

	// Activate points readers at both of the epoch's indices in one step.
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
	// Search finds documents by their text and by filters.
	Search(ctx context.Context, q Query) (Results, error)

	// Get returns one document, or ErrNotFound.
	Get(ctx context.Context, id string) (Detail, error)

	// Similar ranks other documents by the cosine between their published
	// keyword vectors and this document's. It gives ErrNotFound for a document
	// without a keywords entry. A limit of 0 means DefaultLimit.
	Similar(ctx context.Context, id string, limit int) ([]Neighbor, error)

	// Term ranks the documents that have term (a stem) among their published
	// keywords by its score there. A limit of 0 means DefaultLimit.
	Term(ctx context.Context, term string, limit int) (TermResults, error)

	// Counts describes the corpus as a whole.
	Counts(ctx context.Context) (Counts, error)

	// Trending finds the terms that stand out in a window. It looks at all of
	// a document's terms, not only at its keywords.
	Trending(ctx context.Context, q TrendQuery) (Trends, error)

	// Series counts, bucket by bucket, the documents that hold some terms.
	Series(ctx context.Context, q SeriesQuery) ([]Bucket, error)
}

// Format is the version of the indices: their fields, analysis and entries. An
// index of an earlier one can be searched, but Prepare refuses it.
const Format = 2

// Kind names one of an epoch's two indices.
type Kind string

// Text is written once per version, while keywords are rewritten whenever
// scores drift, so they are kept apart.
const (
	KindDocuments Kind = "documents"
	KindKeywords  Kind = "keywords"
)

// Kinds lists both kinds.
func Kinds() []Kind { return []Kind{KindDocuments, KindKeywords} }

// Stamp ties an epoch to the pipeline that fills it. Versions are Kafka
// offsets, which mean nothing to another pipeline.
type Stamp struct {
	PipelineID string `json:"pipeline_id"`
	Settings   string `json:"settings"` // opaque; only compared and shown
}

// Epoch is the state of one pair of indices.
type Epoch struct {
	Number   int   `json:"number"`
	Stamp    Stamp `json:"stamp"`
	Format   int   `json:"format"`
	Active   bool  `json:"active"`
	Complete bool  `json:"complete"` // both indices exist
}

// ShowsEarlier reports whether readers see an epoch before this one.
func ShowsEarlier(epochs []Epoch, number int) bool {
	return slices.ContainsFunc(epochs, func(e Epoch) bool { return e.Active && e.Number < number })
}
