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
		case "get":
			result, err = index.Get(ctx, in.Key)
		case "similar":
			result, err = index.Similar(ctx, in.Key, in.Limit)
		case "term":
			result, err = index.Term(ctx, in.Key, in.Limit)
		case "counts":
			result, err = index.Counts(ctx)
		case "trending":
			result, err = index.Trending(ctx, in.Trend)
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
