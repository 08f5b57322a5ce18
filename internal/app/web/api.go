package web

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/corpus/push"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

// route is one operation of openapi.json.
type route struct {
	method, name string
	parameters   []string
	answer       func(context.Context, *call) (any, error)
}

var routes = []route{
	{http.MethodGet, "search", withSelection("mark", "sort", "offset", "limit", "facets", "tab", "log"), answerSearch},
	{http.MethodPost, "opening", []string{"search", "rank", "id"}, answerOpening},
	{http.MethodGet, "timeline", withSelection(), answerTimeline},
	{http.MethodGet, "document", []string{"id"}, func(ctx context.Context, c *call) (any, error) {
		return c.explorer.Document(ctx, c.text("id"))
	}},
	{http.MethodGet, "text", []string{"id", "q", "match", "page", "from", "at", "size", "quick"}, answerText},
	{http.MethodGet, "original", []string{"id"}, answerOriginal},
	{http.MethodGet, "keywords", []string{"id", "top"}, func(ctx context.Context, c *call) (any, error) {
		return c.explorer.Explain(ctx, c.text("id"), c.number("top", defaultTop), c.reserve)
	}},
	{http.MethodPost, "keywords", []string{"language", "top"}, answerTextKeywords},
	{http.MethodGet, "similar", []string{"id", "limit"}, func(ctx context.Context, c *call) (any, error) {
		return c.explorer.Similar(ctx, c.text("id"), c.number("limit", 0))
	}},
	{http.MethodGet, "term", []string{"word", "term", "language", "limit"}, func(ctx context.Context, c *call) (any, error) {
		return c.explorer.Term(ctx, query.TermQuery{
			Word: c.text("word"), Term: c.text("term"), Language: c.text("language"), Limit: c.number("limit", 0),
		})
	}},
	{http.MethodGet, "distinctive", withSelection("by", "limit"), answerDistinctive},
	{http.MethodGet, "trending", withSelection("window", "limit", "series"), answerTrending},
	{http.MethodGet, "spikes", withSelection("limit"), answerSpikes},
	{http.MethodGet, "themes", withSelection("count", "documents"), answerThemes},
	{http.MethodGet, "duplicates", withSelection("threshold", "limit"), answerDuplicates},
	{http.MethodGet, "searches", []string{"since", "until", "through", "limit"}, answerSearches},
	{http.MethodGet, "counts", nil, func(ctx context.Context, c *call) (any, error) {
		return c.explorer.Counts(ctx)
	}},
	{http.MethodGet, "status", nil, func(ctx context.Context, c *call) (any, error) {
		overview, err := c.explorer.Overview(ctx)
		overview.SearchLog = c.options.SearchLog
		return overview, err
	}},
	{http.MethodGet, "skipped", []string{"name", "offset", "limit"}, func(ctx context.Context, c *call) (any, error) {
		return c.explorer.Skipped(ctx, c.listQuery())
	}},
	{http.MethodGet, "failures", []string{"name", "offset", "limit"}, func(ctx context.Context, c *call) (any, error) {
		return c.explorer.Failures(ctx, c.listQuery())
	}},
	{http.MethodGet, "state", []string{"id"}, func(ctx context.Context, c *call) (any, error) {
		return c.explorer.State(ctx, c.text("id"))
	}},
	{http.MethodGet, "languages", nil, func(context.Context, *call) (any, error) {
		return map[string][]string{"languages": nlp.Languages()}, nil
	}},
}

const defaultTop = 10

func (c *call) listQuery() query.ListQuery {
	return query.ListQuery{Name: c.text("name"), Offset: c.number("offset", 0), Limit: c.number("limit", 0)}
}

func answerTextKeywords(ctx context.Context, c *call) (any, error) {
	text, err := query.DecodeText(c.body)
	if err != nil {
		return nil, err
	}
	c.body = nil // the text may be a copy
	return c.explorer.ExplainText(ctx, text, c.text("language"), c.number("top", defaultTop), c.reserve)
}

func (s *Server) serveAPI(w http.ResponseWriter, request *http.Request) {
	if !s.options.mayRead(request) {
		writeProblem(w, unauthorized)
		return
	}
	read, readMethods := find(routes, request)
	write, writeMethods := find(writeRoutes, request)
	switch {
	case read != nil:
		s.serveRoute(w, request, *read, read.name, &call{holding: holding{budgets: s.budgets, lane: s.budgets.reads}})
	case write != nil && s.options.AllowWrite:
		s.serveWrite(w, request, *write)
	case s.options.AllowWrite && len(writeMethods) > 0:
		refuseMethod(w, "", slices.Concat(readMethods, writeMethods)...)
	case len(writeMethods) > 0:
		refuseMethod(w, "; this server is read-only, so start it with --allow-write to push and delete", readMethods...)
	case len(readMethods) > 0 && request.Method == http.MethodGet:
		refuseMethod(w, "", readMethods...)
	case len(readMethods) > 0:
		refuseMethod(w, readOnly, readMethods...)
	default:
		writeProblem(w, problem{http.StatusNotFound, "not_found", fmt.Sprintf("there is no such route; %sopenapi.json lists them", apiRoot)})
	}
}

// find returns the request's route, if it is among these, and the methods that its path has.
func find(among []route, request *http.Request) (found *route, methods []string) {
	for i, r := range among {
		if request.URL.Path != apiRoot+r.name {
			continue
		}
		if request.Method == r.method {
			found = &among[i]
		}
		methods = append(methods, r.method)
	}
	return found, methods
}

func (s *Server) serveRoute(w http.ResponseWriter, request *http.Request, r route, label string, c *call) {
	c.server, c.options = s, &s.options
	began, status := time.Now(), http.StatusOK
	ctx, cancel := context.WithTimeout(request.Context(), s.options.RequestTimeout)
	defer cancel()
	defer c.release()
	err := s.withExplorer(ctx, r, func(ctx context.Context, explorer *query.Explorer) error {
		c.explorer = explorer
		answer, err := c.answer(ctx, w, request, r)
		if err == nil {
			c.sendReply(w, answer)
		}
		return err
	})
	if err != nil {
		c.release()
		diagnose := s.diagnose
		if c.writer != nil {
			diagnose = s.diagnoseWrite
		}
		p := diagnose(ctx, err)
		status = p.status
		writeProblem(w, p)
	}
	s.requests.WithLabelValues(label, strconv.Itoa(status)).Inc()
	s.durations.WithLabelValues(label).Observe(time.Since(began).Seconds())
}

// needNoCorpus names the routes that are answered without an explorer.
var needNoCorpus = []string{"languages", "opening"}

func (s *Server) withExplorer(ctx context.Context, r route, use func(context.Context, *query.Explorer) error) error {
	if slices.Contains(needNoCorpus, r.name) {
		return use(ctx, nil)
	}
	return s.corpus.Use(ctx, use)
}

func (c *call) answer(ctx context.Context, w http.ResponseWriter, request *http.Request, r route) (none reply, err error) {
	c.values, err = parseParameters(request.URL.RawQuery, r.parameters)
	if err == nil && c.writer != nil {
		err = c.explorer.CheckOpen()
	}
	if err == nil && (r.method == http.MethodPost || r.method == http.MethodPut) {
		c.body, err = c.readUpload(ctx, w, request)
	}
	if err == nil { // before the turn, as it may have to wait for the themes
		err = c.resolveTheme(ctx)
	}
	if err != nil {
		return none, err
	}
	working, endTurn, err := c.lane.turns.Take(ctx)
	if err != nil {
		return none, err
	}
	c.endTurn = endTurn
	defer endTurn()
	if limit := c.number("limit", 0); limit > smallPage && limit <= search.MaxLimit {
		if err := c.reserve(working, hitBytes*int64(limit)); err != nil {
			return none, err
		}
	}
	answer, err := r.answer(working, c)
	if err != nil {
		return none, err
	}
	if file, ok := answer.(*download); ok {
		return reply{download: file}, nil
	}
	encoded, err := newReply(http.StatusOK, answer)
	if err != nil {
		return none, err
	}
	// The turn is kept while waiting, or finished replies would pile up.
	return encoded, c.holdReply(ctx, encoded.size)
}

const readOnly = ", since it is read-only"

func refuseMethod(w http.ResponseWriter, why string, allowed ...string) {
	list := strings.Join(allowed, ", ")
	w.Header().Set("Allow", list)
	writeProblem(w, problem{http.StatusMethodNotAllowed, "wrong_method", "this path takes " + cmp.Or(list, "no request") + why})
}

// A parameter has the same type on every route. Those not listed are texts.
var (
	numbers  = []string{"offset", "limit", "top", "page", "from", "at", "size", "count", "rank"}
	switches = []string{"series", "documents", "wait", "quick", "log"}
	lists    = []string{"source", "metadata", "keyword", "facets"}
)

// isList reports whether one of a route's parameters may be repeated. A term may where it is a filter, beside a query.
func isList(name string, parameters []string) bool {
	return slices.Contains(lists, name) || name == "term" && slices.Contains(parameters, "q")
}

// call is one request to the API, and the memory that it holds.
type call struct {
	holding

	explorer *query.Explorer
	options  *Options
	values   url.Values
	body     []byte

	server *Server
	// theme is the documents of the theme filter.
	theme *search.Selected

	// writer is nil on the routes that only read.
	writer      *push.Writer
	contentType string
	endTurn     func()
}

// parseParameters refuses one that the route does not know, since a misspelt
// filter would otherwise give results that look right.
func parseParameters(rawQuery string, known []string) (url.Values, error) {
	values, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, search.BadQuery("the query string cannot be read (%v); percent-encode each value", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		given, value := values[name], values.Get(name)
		_, notNumber := strconv.ParseInt(value, 10, 32)
		switch {
		case !slices.Contains(known, name):
			return nil, search.BadQuery("there is no parameter %q here; this route takes %s", name, cmp.Or(strings.Join(known, ", "), "none"))
		case len(given) > 1 && !isList(name, known):
			return nil, search.BadQuery("the parameter %s is given %d times; give it once", name, len(given))
		case slices.ContainsFunc(given, func(value string) bool { return !utf8.ValidString(value) }):
			return nil, search.BadQuery("the parameter %s is not UTF-8; encode it as that", name)
		case slices.Contains(numbers, name) && notNumber != nil:
			return nil, search.BadQuery("the parameter %s must be a whole number within its limit, not %q", name, value)
		case slices.Contains(switches, name) && value != "true" && value != "false":
			return nil, search.BadQuery("the parameter %s must be true or false, not %q", name, value)
		}
	}
	return values, nil
}

func (c *call) text(name string) string { return c.values.Get(name) }

func (c *call) number(name string, absent int) int {
	if number, err := strconv.Atoi(c.text(name)); err == nil {
		return number
	}
	return absent
}
