package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/search"
)

// keywordsAtOnce is how many keywords are encoded together. A text can have
// millions, whose JSON would take several times the memory that they do.
const keywordsAtOnce = 1000

// reply is an answer that is ready to be sent.
type reply struct {
	status int
	size   int64 // the memory that it holds

	// With many keywords, body is the JSON without them.
	body              []byte
	keywords, phrases []query.ExplainedKeyword

	// download, if set, is sent in place of JSON.
	download *download
}

func newReply(status int, answer any) (reply, error) {
	r := reply{status: status}
	if many, ok := answer.(query.Explanation); ok && len(many.Keywords)+len(many.Phrases) > keywordsAtOnce {
		r.size, r.keywords, r.phrases = many.Size(), many.Keywords, many.Phrases
		many.Keywords, many.Phrases = []query.ExplainedKeyword{}, nil
		answer = many
	}
	body, err := json.Marshal(answer)
	if err != nil {
		return r, fmt.Errorf("cannot write the answer: %w", err)
	}
	body = append(body, '\n')
	r.body, r.size = body, r.size+int64(len(body))
	return r, nil
}

func (r reply) send(w http.ResponseWriter, body io.Writer) error {
	if r.download != nil {
		return r.download.send(w)
	}
	whole := len(r.keywords)+len(r.phrases) == 0
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	if whole {
		w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	}
	w.WriteHeader(r.status)
	if whole {
		_, err := body.Write(r.body)
		return err
	}
	// The two lists are the answer's last fields.
	err := writeList(body, string(bytes.TrimSuffix(r.body, []byte("]}\n"))), r.keywords)
	if err == nil && len(r.phrases) > 0 {
		err = writeList(body, `],"phrases":[`, r.phrases)
	}
	if err == nil {
		_, err = io.WriteString(body, "]}\n")
	}
	return err
}

// writeList writes the opening and the list's elements.
func writeList(w io.Writer, opening string, list []query.ExplainedKeyword) error {
	if _, err := io.WriteString(w, opening); err != nil {
		return err
	}
	var encoded bytes.Buffer
	skip := 1 // the first has no comma before it
	for some := range slices.Chunk(list, keywordsAtOnce) {
		encoded.Reset()
		if err := json.NewEncoder(&encoded).Encode(some); err != nil {
			return err
		}
		elements := bytes.TrimSuffix(encoded.Bytes(), []byte("]\n"))
		elements[0] = ','
		if _, err := w.Write(elements[skip:]); err != nil {
			return err
		}
		skip = 0
	}
	return nil
}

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
	case errors.Is(err, errOriginalsOff):
		return problem{http.StatusForbidden, "originals_off", err.Error()}
	case errors.Is(err, errStalled):
		return problem{http.StatusRequestTimeout, "timeout", err.Error()}
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return problem{http.StatusGatewayTimeout, "timeout",
			fmt.Sprintf("the request took over %s; %s", s.options.RequestTimeout, s.troubleOr("narrow it, or raise --request-timeout"))}
	case ctx.Err() != nil:
		return problem{statusClientGone, "unavailable", "the request was cancelled"}
	case badQuery:
		return problem{http.StatusBadRequest, "bad_request", err.Error()}
	case errors.Is(err, errNotLogging), errors.Is(err, search.ErrNotFound), errors.Is(err, query.ErrNoSearchLog):
		return problem{http.StatusNotFound, "not_found", err.Error()}
	case errors.Is(err, search.ErrNoIndex), errors.Is(err, search.ErrNoVectors), errors.Is(err, search.ErrIndexLost), errors.Is(err, corpus.ErrIndexUnnamed):
		return problem{http.StatusServiceUnavailable, "no_index", err.Error()}
	case errors.Is(err, pipeline.ErrNoPipeline), errors.Is(err, settings.ErrNoEpoch):
		return problem{http.StatusServiceUnavailable, "no_corpus", err.Error()}
	case errors.Is(err, search.ErrUnavailable), errors.Is(err, search.ErrDenied), errors.Is(err, query.ErrKafkaAway):
		return problem{http.StatusServiceUnavailable, "unavailable", err.Error()}
	}
	s.log.Error("cannot answer a request", zap.Error(err))
	return problem{http.StatusInternalServerError, "internal", err.Error()}
}

// troubleOr explains a timeout by the outage that is being waited out, if there is one.
func (s *Server) troubleOr(advice string) string {
	if trouble := s.corpus.Trouble(); trouble != nil {
		return trouble.Error()
	}
	return advice
}

func writeProblem(w http.ResponseWriter, p problem) {
	if p.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="termflow"`)
	}
	r, _ := newReply(p.status, map[string]problem{"error": p}) // strings always encode
	_ = r.send(w, w)                                           // a failure means that the client has gone
}
