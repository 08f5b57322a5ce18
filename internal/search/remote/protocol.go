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
	"net/http"
	"slices"

	"github.com/termflow/termflow/internal/search"
)

// Path is where the handler expects to be mounted. It names the protocol's version.
const Path = "/search/v2/"

// request holds the arguments of any method.
type request struct {
	Epoch      int
	Stamp      search.Stamp
	Kind       search.Kind
	Ops        []search.Op
	Query      search.Query
	Piece      search.PieceQuery
	Key        string   // a document id
	Keys       []string // document ids or terms
	Limit      int
	Comparison search.Comparison
	Series     search.SeriesQuery
	Nomination search.Nomination

	visit func(search.Entry) error // that of Scan or Vectors, which stays with the client
}

// response is followed by the method's result, if it has one. Scan and Vectors first send a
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
	"no-vectors":  search.ErrNoVectors,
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

// Handler serves the index under Path.
func Handler(index search.Index) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc(http.MethodPost+" "+Path+"{method}", func(w http.ResponseWriter, r *http.Request) {
		var in request
		if err := gob.NewDecoder(r.Body).Decode(&in); err != nil {
			http.Error(w, "the body is not a request of this protocol", http.StatusBadRequest)
			return
		}
		ctx, encoder := r.Context(), gob.NewEncoder(w)
		w.Header().Set("Content-Type", "application/octet-stream")
		var result any
		var err error
		switch r.PathValue("method") {
		case "ping":
			err = index.Ping(ctx)
		case "prepare":
			err = index.Prepare(ctx, in.Epoch, in.Stamp)
		case "activate":
			err = index.Activate(ctx, in.Epoch)
		case "drop":
			err = index.Drop(ctx, in.Epoch)
		case "epochs":
			result, err = index.Epochs(ctx)
		case "refresh":
			err = index.Refresh(ctx, in.Epoch)
		case "scan":
			err = index.Scan(ctx, in.Epoch, in.Kind, func(entry search.Entry) error { return encoder.Encode(response{Entry: &entry}) })
		case "write":
			var outcomes []search.Outcome
			outcomes, err = index.Write(ctx, in.Epoch, in.Ops)
			for i := range outcomes {
				outcomes[i].Err = toFailure(outcomes[i].Err)
			}
			result = outcomes
		case "search":
			result, err = index.Search(ctx, in.Query)
		case "select":
			result, err = index.Select(ctx, in.Query.Selection)
		case "timeline":
			result, err = index.Timeline(ctx, in.Query.Selection)
		case "piece":
			result, err = index.Piece(ctx, in.Piece)
		case "get":
			result, err = index.Get(ctx, in.Key)
		case "similar":
			result, err = index.Similar(ctx, in.Key, in.Limit)
		case "nominate":
			result, err = index.Nominate(ctx, in.Nomination)
		case "vectors":
			err = index.Vectors(ctx, in.Keys, func(v *search.Vector) error { return encoder.Encode(response{Entry: &search.Entry{Vector: v}}) })
		case "frequencies":
			result, err = index.Frequencies(ctx, in.Keys)
		case "published":
			result, err = index.Published(ctx, in.Keys)
		case "counts":
			result, err = index.Counts(ctx)
		case "compare":
			result, err = index.Compare(ctx, in.Comparison)
		case "series":
			result, err = index.Series(ctx, in.Series)
		default:
			http.NotFound(w, r)
			return
		}
		if encoder.Encode(response{Err: toFailure(err)}) == nil && result != nil {
			_ = encoder.Encode(result) // the client notices whatever is missing
		}
	})
	return mux
}
