// Package web serves a corpus: a JSON API, its OpenAPI description, and a page that uses it.
package web

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/app/daemon"
	"github.com/termflow/termflow/internal/corpus/push"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/platform/memo"
	"github.com/termflow/termflow/internal/platform/observe"
)

const (
	apiRoot = "/api/v1/"

	maxHeaderBytes = 64 << 10
	shutdownGrace  = 2 * time.Second
)

// contentSecurityPolicy lets the page load only its own files. Trusted types
// make the browser refuse every way of turning a string into markup.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed openapi.json page
var files embed.FS

// Corpus is a query.Explorer, or a query.Lookout whose explorer comes and goes.
type Corpus interface {
	Use(ctx context.Context, use func(context.Context, *query.Explorer) error) error
	Follow(ctx context.Context) error
	Ready() error
	Trouble() error
}

// Server answers for one corpus.
type Server struct {
	corpus  Corpus
	writer  *push.Writer
	options Options
	log     *zap.Logger

	page      http.Handler
	budgets   *budgets
	kept      *memo.Cache
	searchLog *searchlog.Writer // nil without --search-log
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

// New returns a server. The registry may be nil, and so may the writer without AllowWrite.
func New(corpus Corpus, writer *push.Writer, options Options, log *zap.Logger, registry prometheus.Registerer) *Server {
	page, _ := fs.Sub(files, "page") // fails only for a malformed name
	metrics := promauto.With(registry)
	var searchLog *searchlog.Writer
	if options.SearchLog {
		searchLog = searchlog.NewWriter(registry)
	}
	return &Server{
		corpus: corpus, writer: writer, options: options, log: log, searchLog: searchLog,
		page: http.FileServerFS(page), budgets: newBudgets(options.MaxPushSize), kept: memo.New(keptBytes),
		requests: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "termflow_api_requests_total", Help: "API requests answered.",
		}, []string{"route", "status"}),
		durations: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "termflow_api_request_duration_seconds", Help: "Time taken to answer an API request.",
		}, []string{"route"}),
	}
}

// Serve answers until ctx ends and then returns nil. It closes the listener.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer s.kept.Close()
	daemon.DefaultGOGC(heapGrowth)
	s.options.allowOriginalsOnLoopback(listener)
	const slack = 5 * time.Second // to send the answer that says a request took too long
	server := &http.Server{
		Handler: s, ErrorLog: zap.NewStdLog(s.log), MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ReadTimeout: s.options.RequestTimeout + slack, WriteTimeout: s.options.RequestTimeout + 2*slack,
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.corpus.Follow(groupCtx) })
	group.Go(func() error { return observe.ServeUntilDone(groupCtx, server, listener, shutdownGrace) })
	if s.searchLog != nil {
		// It stops after the last request, whose event it still writes.
		logging, stop := context.WithCancel(context.WithoutCancel(ctx))
		var writing sync.WaitGroup
		writing.Go(func() { s.writeSearchLog(logging) })
		defer writing.Wait()
		defer stop()
	}
	return group.Wait()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	path := request.URL.Path
	switch {
	case path == "/healthz":
		observe.Probe(w, nil)
	case path == "/readyz":
		observe.Probe(w, s.corpus.Ready())
	case !s.options.knownHost(request.Host):
		writeProblem(w, problem{http.StatusForbidden, "unknown_host",
			fmt.Sprintf("this server does not answer to the name %q; add it to --allowed-hosts", request.Host)})
	case strings.HasPrefix(path, "/api/") && path != apiRoot+"openapi.json":
		s.serveAPI(w, request)
	case request.Method != http.MethodGet && request.Method != http.MethodHead:
		refuseMethod(w, readOnly, http.MethodGet)
	case path == apiRoot+"openapi.json":
		http.ServeFileFS(w, request, files, "openapi.json")
	default:
		w.Header().Set("Cache-Control", "no-cache") // or an upgrade could mix old scripts with new
		s.page.ServeHTTP(w, request)
	}
}
