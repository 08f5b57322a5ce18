package observe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/version"
)

const shutdownGrace = 2 * time.Second

// OpsOptions sets up a service's operations server.
type OpsOptions struct {
	Listen string `flag:"ops-listen" placeholder:"ADDR" help:"Serve /healthz, /readyz and /metrics on this address, such as :9090. There is no authentication."`
	Pprof  bool   `flag:"pprof" help:"Also serve Go profiles under /debug/pprof/ on --ops-listen."`
}

// NewRegistry returns a registry with the Go, process and build metrics.
func NewRegistry() *prometheus.Registry {
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "termflow_build_info", Help: "Always 1; the label is the running version.",
		ConstLabels: prometheus.Labels{"version": version.Version},
	})
	build.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(build, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// Server answers health checks and scrapes.
type Server struct {
	opts OpsOptions
	mux  *http.ServeMux
	log  *zap.Logger
}

// NewServer returns a server whose /readyz shows ready's error, if any. ready
// is called for every probe and must not block. /healthz ignores it, since a
// restart does not cure someone else's outage.
func NewServer(opts OpsOptions, registry *prometheus.Registry, ready func() error, log *zap.Logger) *Server {
	s := &Server{opts: opts, mux: http.NewServeMux(), log: log}
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { Probe(w, nil) })
	s.mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) { Probe(w, ready()) })
	s.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorLog: zap.NewStdLog(log), ErrorHandling: promhttp.ContinueOnError,
	}))
	if opts.Pprof {
		// pprof.Cmdline is left out: it would show secrets given as flags.
		s.Handle("/debug/pprof/", http.HandlerFunc(pprof.Index))
		s.Handle("/debug/pprof/profile", http.HandlerFunc(pprof.Profile))
		s.Handle("/debug/pprof/symbol", http.HandlerFunc(pprof.Symbol))
		s.Handle("/debug/pprof/trace", http.HandlerFunc(pprof.Trace))
	}
	return s
}

// Handle mounts another handler, with a pattern of http.ServeMux.
func (s *Server) Handle(pattern string, handler http.Handler) { s.mux.Handle(pattern, handler) }

// Run serves until ctx ends and then returns nil. Without an address it only
// waits for that, so that callers need no second case.
func (s *Server) Run(ctx context.Context) error {
	if s.opts.Listen == "" {
		if s.opts.Pprof {
			return errors.New("--pprof needs an address to serve on: set --ops-listen, for example to 127.0.0.1:9090")
		}
		<-ctx.Done()
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(context.WithoutCancel(ctx), "tcp", s.opts.Listen)
	if err != nil {
		return fmt.Errorf("cannot serve on --ops-listen %s (%w): give a free HOST:PORT or :PORT", s.opts.Listen, err)
	}
	s.log.Info("serving health checks and metrics", zap.Stringer("address", listener.Addr()))
	return s.Serve(ctx, listener)
}

// Serve is Run on a listener that the caller has opened. It closes the listener.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s.mux,
		ErrorLog:          zap.NewStdLog(s.log),
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      time.Minute, // pprof extends it by a profile's length
		IdleTimeout:       2 * time.Minute,
	}
	return ServeUntilDone(ctx, server, listener, shutdownGrace)
}

// ServeUntilDone serves until ctx ends, and then gives the requests in hand a
// moment to finish. A slow one, such as a profile, must not hold up the exit.
func ServeUntilDone(ctx context.Context, server *http.Server, listener net.Listener, grace time.Duration) error {
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	select {
	case err := <-stopped:
		return fmt.Errorf("the server on %s stopped: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(finishing) != nil {
		_ = server.Close()
	}
	<-stopped
	return nil
}

// Probe answers a health check, with the trouble if there is any.
func Probe(w http.ResponseWriter, trouble error) {
	w.Header().Set("Cache-Control", "no-store")
	if trouble != nil {
		http.Error(w, "not ready: "+display.Visible(trouble.Error()), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}
