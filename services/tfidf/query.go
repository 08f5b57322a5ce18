package tfidf

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/ranking/frequency"
)

// QueryRoute is where an Instance answers, as a pattern of http.ServeMux.
const QueryRoute = "GET /v1/frequencies"

type queryAnswer struct {
	Epoch      int              `json:"epoch"`
	Documents  int64            `json:"documents"`
	Vocabulary int64            `json:"vocabulary"`
	DF         map[string]int64 `json:"df"`
}

// ServeHTTP answers with N and the df of each "term" parameter, from the live
// state. Every instance knows the whole corpus's, whichever partitions it owns.
func (s *Instance) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r := s.queried.Load()
	if r == nil {
		http.Error(w, "the frequencies are still being restored", http.StatusServiceUnavailable)
		return
	}
	answer := queryAnswer{Epoch: r.epoch.Number, Vocabulary: r.frequencies.State().Vocabulary, DF: map[string]int64{}}
	terms := request.URL.Query()["term"]
	r.frequencies.View(func(corpus frequency.View) {
		answer.Documents = corpus.Size()
		for _, term := range terms {
			answer.DF[term] = corpus.DF(frequency.Terms, term)
		}
	})
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) //nolint:errchkjson // a failed write means that the client has gone
}

// offerForQueries has this epoch answer queries, once its frequencies are whole
// and whenever no other does.
func (r *run) offerForQueries(ctx context.Context) error {
	err := r.frequencies.CatchUp(ctx)
	for err == nil {
		r.queried.CompareAndSwap(nil, r)
		err = retry.Sleep(ctx, time.Second)
	}
	return err
}

func (s *Instance) state() frequency.State {
	if r := s.queried.Load(); r != nil {
		return r.frequencies.State()
	}
	return frequency.State{}
}
