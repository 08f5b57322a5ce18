package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/search"
)

// statusClientGone is nginx's code for a request whose sender hung up. It keeps
// those apart from failures in the metrics.
const statusClientGone = 499

// problem is why a request got no answer. Programs go by its code.
type problem struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (s *Server) diagnose(ctx context.Context, err error) problem {
	_, badQuery := errors.AsType[*search.QueryError](err)
	switch {
	case errors.Is(err, query.ErrTextTooLong):
		return problem{http.StatusRequestEntityTooLarge, "too_large", err.Error()}
	case errors.Is(err, errStalled):
		return problem{http.StatusRequestTimeout, "timeout", err.Error()}
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		cause := "narrow it, or raise --request-timeout"
		if trouble := s.explorer.Trouble(); trouble != nil {
			cause = trouble.Error()
		}
		return problem{http.StatusGatewayTimeout, "timeout", fmt.Sprintf("the request took over %s; %s", s.options.RequestTimeout, cause)}
	case ctx.Err() != nil:
		return problem{statusClientGone, "unavailable", "the request was cancelled"}
	case badQuery:
		return problem{http.StatusBadRequest, "bad_request", err.Error()}
	case errors.Is(err, search.ErrNotFound):
		return problem{http.StatusNotFound, "not_found", err.Error()}
	case errors.Is(err, search.ErrNoIndex), errors.Is(err, search.ErrIndexLost), errors.Is(err, corpus.ErrIndexUnnamed):
		return problem{http.StatusServiceUnavailable, "no_index", err.Error()}
	case errors.Is(err, pipeline.ErrNoPipeline), errors.Is(err, settings.ErrNoEpoch):
		return problem{http.StatusServiceUnavailable, "no_corpus", err.Error()}
	case errors.Is(err, search.ErrUnavailable), errors.Is(err, search.ErrDenied):
		return problem{http.StatusServiceUnavailable, "unavailable", err.Error()}
	}
	s.log.Error("cannot answer a request", zap.Error(err))
	return problem{http.StatusInternalServerError, "internal", err.Error()}
}

func writeProblem(w http.ResponseWriter, p problem) {
	r, _ := newReply(p.status, map[string]problem{"error": p}) // strings always encode
	_ = r.send(w, w)                                           // a failure means that the client has gone
}
