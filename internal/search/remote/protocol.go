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
	"encoding/gob"
	"errors"
	"slices"

	"github.com/termflow/termflow/internal/search"
)

// Path is where the handler expects to be mounted. It names the protocol's version.
const Path = "/search/v2/"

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

	visit func(search.Entry) error // Scan's, which stays with the client
}

// response is followed by the method's result, if it has one. Scan first sends a
// response for each entry, so a stream that breaks is not taken for a whole one.
type response struct {
	Entry *search.Entry
	Err   error
}

// Gob must know the types that an error field can hold.
func init() {
	gob.RegisterName("failure", &failure{})
	gob.RegisterName("query", &search.QueryError{})
	gob.RegisterName("mismatch", &search.MismatchError{})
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
	Cause     error // a *search.QueryError, a *search.MismatchError or nil
}

func toFailure(err error) error {
	if err == nil {
		return nil
	}
	f := &failure{Message: err.Error()}
	for name, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			f.Sentinels = append(f.Sentinels, name)
		}
	}
	if query, ok := errors.AsType[*search.QueryError](err); ok {
		f.Cause = query
	} else if mismatch, ok := errors.AsType[*search.MismatchError](err); ok {
		f.Cause = mismatch
	}
	return f
}

func (f *failure) Error() string { return f.Message }
func (f *failure) Unwrap() error { return f.Cause }

func (f *failure) Is(target error) bool {
	return slices.ContainsFunc(f.Sentinels, func(name string) bool { return errors.Is(sentinels[name], target) })
}
