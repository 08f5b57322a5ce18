// Package remote serves a search.Index over HTTP and implements one on the
// other side. The embedded index belongs to one process, and this is how other
// commands reach it.
//
// The handler has no authentication and accepts writes, so it belongs on a Unix
// socket that only the owner can open. Bodies are gob, which carries text,
// metadata and scores unchanged.
package remote

import (
	"context"
	"errors"

	"github.com/termflow/termflow/internal/search"
)

// Path is where the handler expects to be mounted. It names the protocol's version.
const Path = "/search/v1/"

// request holds the arguments of any method.
type request struct {
	Epoch  int
	Stamp  search.Stamp
	Kind   search.Kind
	Ops    []search.Op
	Query  search.Query
	Key    string // a document id or a term
	Limit  int
	Trend  search.TrendQuery
	Series search.SeriesQuery
}

// response holds the results of any method. Scan sends one for each entry and
// then a last one without, so a stream that breaks is not taken for a whole one.
type response struct {
	Failure   *failure
	Epochs    []search.Epoch
	Entry     *search.Entry
	Outcomes  []outcome
	Results   search.Results
	Detail    search.Detail
	Neighbors []search.Neighbor
	Term      search.TermResults
	Counts    search.Counts
	Trends    search.Trends
	Buckets   []search.Bucket
}

type outcome struct {
	Status  search.WriteState
	Failure *failure
}

// sentinels names the errors that keep their identity.
var sentinels = map[string]error{
	"index-lost":  search.ErrIndexLost,
	"no-index":    search.ErrNoIndex,
	"not-found":   search.ErrNotFound,
	"unavailable": search.ErrUnavailable,
	"denied":      search.ErrDenied,
	"refused":     search.ErrRefused,
	"canceled":    context.Canceled,
	"deadline":    context.DeadlineExceeded,
}

// failure is an error in transit.
type failure struct {
	Message   string
	Sentinels []string
	Query     *search.QueryError
	Mismatch  *search.MismatchError
}

func toFailure(err error) *failure {
	if err == nil {
		return nil
	}
	f := &failure{Message: err.Error()}
	for name, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			f.Sentinels = append(f.Sentinels, name)
		}
	}
	f.Query, _ = errors.AsType[*search.QueryError](err)
	f.Mismatch, _ = errors.AsType[*search.MismatchError](err)
	return f
}

func (f *failure) toError() error {
	if f == nil {
		return nil
	}
	return f
}

func (f *failure) Error() string { return f.Message }

func (f *failure) Unwrap() []error {
	var causes []error
	for _, name := range f.Sentinels {
		if sentinel := sentinels[name]; sentinel != nil {
			causes = append(causes, sentinel)
		}
	}
	if f.Query != nil {
		causes = append(causes, f.Query)
	}
	if f.Mismatch != nil {
		causes = append(causes, f.Mismatch)
	}
	return causes
}
