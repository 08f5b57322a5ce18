package web

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
)

// route is one operation of openapi.json.
type route struct {
	method, name string
	parameters   []string
	answer       func(context.Context, *query.Explorer, *call) (any, error)
}

var routes = []route{
	{http.MethodGet, "search", []string{"q", "language", "source", "metadata", "keyword", "offset", "limit", "facets"}, answerSearch},
	{http.MethodGet, "document", []string{"id"}, answerDocument},
	{http.MethodGet, "keywords", []string{"id", "top"}, answerKeywords},
	{http.MethodPost, "keywords", []string{"language", "top"}, answerTextKeywords},
	{http.MethodGet, "similar", []string{"id", "limit"}, answerSimilar},
	{http.MethodGet, "term", []string{"word", "term", "language", "limit"}, answerTerm},
	{http.MethodGet, "trending", []string{"since", "until", "window", "limit", "series"}, answerTrending},
	{http.MethodGet, "counts", nil, answerCounts},
	{http.MethodGet, "status", nil, answerStatus},
}

const defaultTop = 10

func answerSearch(ctx context.Context, e *query.Explorer, c *call) (any, error) {
	metadata, err := query.ParseFilters(c.values["metadata"])
	if err != nil {
		return nil, err
	}
	return e.Search(ctx, search.Query{
		Text: c.text("q"), Language: c.text("language"), IDPrefix: c.text("source"), Metadata: metadata, Keywords: c.values["keyword"],
		Offset: c.number("offset", 0), Limit: c.number("limit", 0), Facets: c.number("facets", 0),
	})
}

func answerDocument(ctx context.Context, e *query.Explorer, c *call) (any, error) {
	return e.Document(ctx, c.text("id"))
}

func answerKeywords(ctx context.Context, e *query.Explorer, c *call) (any, error) {
	return e.KeywordsWithin(ctx, c.text("id"), c.number("top", defaultTop), c.reserve)
}

func answerTextKeywords(ctx context.Context, e *query.Explorer, c *call) (any, error) {
	text, err := query.DecodeText(c.body)
	if err != nil {
		return nil, err
	}
	c.body = nil // the text may be a copy
	return e.TextKeywordsWithin(ctx, text, c.text("language"), c.number("top", defaultTop), c.reserve)
}

func answerSimilar(ctx context.Context, e *query.Explorer, c *call) (any, error) {
	return e.Similar(ctx, c.text("id"), c.number("limit", 0))
}

func answerTerm(ctx context.Context, e *query.Explorer, c *call) (any, error) {
	return e.Term(ctx, query.TermQuery{Word: c.text("word"), Term: c.text("term"), Language: c.text("language"), Limit: c.number("limit", 0)})
}

func answerTrending(ctx context.Context, e *query.Explorer, c *call) (any, error) {
	period := query.Period{Since: c.text("since"), Until: c.text("until"), Length: c.text("window")}
	return e.Trending(ctx, period, c.number("limit", 0), c.text("series") == "true")
}

func answerCounts(ctx context.Context, e *query.Explorer, _ *call) (any, error) {
	return e.Counts(ctx)
}

func answerStatus(ctx context.Context, e *query.Explorer, _ *call) (any, error) {
	return e.Status(ctx)
}

func (s *Server) serveAPI(w http.ResponseWriter, request *http.Request) {
	if !s.options.authorized(request) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="termflow"`)
		writeProblem(w, problem{http.StatusUnauthorized, "unauthorized", "the token is missing or wrong; send it as `Authorization: Bearer TOKEN`"})
		return
	}
	var methods []string
	for _, r := range routes {
		if request.URL.Path != apiRoot+r.name {
			continue
		}
		if request.Method == r.method {
			s.serveRoute(w, request, r)
			return
		}
		methods = append(methods, r.method)
	}
	if methods != nil {
		refuseMethod(w, methods...)
		return
	}
	writeProblem(w, problem{http.StatusNotFound, "not_found", fmt.Sprintf("there is no such route; %sopenapi.json lists them", apiRoot)})
}

func (s *Server) serveRoute(w http.ResponseWriter, request *http.Request, r route) {
	began, status := time.Now(), http.StatusOK
	ctx, cancel := context.WithTimeout(request.Context(), s.options.RequestTimeout)
	defer cancel()
	held := &holding{budgets: s.budgets}
	defer held.release()
	answer, err := s.answer(ctx, w, request, r, held)
	if err == nil {
		held.sendReply(w, answer)
	} else {
		held.release()
		p := s.diagnose(ctx, err)
		status = p.status
		writeProblem(w, p)
	}
	s.requests.WithLabelValues(r.name, strconv.Itoa(status)).Inc()
	s.durations.WithLabelValues(r.name).Observe(time.Since(began).Seconds())
}

func (s *Server) answer(ctx context.Context, w http.ResponseWriter, request *http.Request, r route, held *holding) (none reply, err error) {
	c, err := newCall(request, r.parameters)
	if err == nil && r.method == http.MethodPost {
		c.body, err = held.readUpload(ctx, w, request)
	}
	if err != nil {
		return none, err
	}
	working, endTurn, err := s.budgets.turns.Take(ctx)
	if err != nil {
		return none, err
	}
	defer endTurn()
	c.reserve = held.reserve
	if limit := c.number("limit", 0); limit > smallPage && limit <= search.MaxLimit {
		if err := c.reserve(working, hitBytes*int64(limit)); err != nil {
			return none, err
		}
	}
	answer, err := r.answer(working, s.explorer, c)
	if err != nil {
		return none, err
	}
	encoded, err := newReply(http.StatusOK, answer)
	if err != nil {
		return none, err
	}
	// The turn is kept while waiting, or finished replies would pile up.
	return encoded, held.holdReply(ctx, encoded.size)
}

func refuseMethod(w http.ResponseWriter, allowed ...string) {
	list := strings.Join(allowed, ", ")
	w.Header().Set("Allow", list)
	writeProblem(w, problem{http.StatusMethodNotAllowed, "wrong_method", "this server is read-only, and this path takes only " + list})
}
