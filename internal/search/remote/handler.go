package remote

import (
	"encoding/gob"
	"net/http"

	"github.com/termflow/termflow/internal/search"
)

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
		var out response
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
			out.Epochs, err = index.Epochs(ctx)
		case "refresh":
			err = index.Refresh(ctx, in.Epoch)
		case "scan":
			err = index.Scan(ctx, in.Epoch, in.Kind, func(entry search.Entry) error { return encoder.Encode(response{Entry: &entry}) })
		case "write":
			var outcomes []search.Outcome
			outcomes, err = index.Write(ctx, in.Epoch, in.Ops)
			for _, o := range outcomes {
				out.Outcomes = append(out.Outcomes, outcome{Status: o.State, Failure: toFailure(o.Err)})
			}
		case "search":
			out.Results, err = index.Search(ctx, in.Query)
		case "get":
			out.Detail, err = index.Get(ctx, in.Key)
		case "similar":
			out.Neighbors, err = index.Similar(ctx, in.Key, in.Limit)
		case "term":
			out.Term, err = index.Term(ctx, in.Key, in.Limit)
		case "counts":
			out.Counts, err = index.Counts(ctx)
		case "trending":
			out.Trends, err = index.Trending(ctx, in.Trend)
		case "series":
			out.Buckets, err = index.Series(ctx, in.Series)
		default:
			http.NotFound(w, r)
			return
		}
		out.Failure = toFailure(err)
		_ = encoder.Encode(out) // the client notices a missing last response
	})
	return mux
}
