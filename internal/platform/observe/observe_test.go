package observe

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/platform/config"
)

func TestAnEntryIsOneHarmlessLine(t *testing.T) {
	const text = "a\nERROR forged\x1b[2J\u009b\u202e"
	for _, format := range []string{"console", "json"} {
		var out strings.Builder
		log := NewLogger(LogOptions{Level: "warn", Format: format}, &out)
		log.Info("too quiet")
		log.With(zap.String("id", text)).Warn(text, zap.Error(errors.New(text)))
		line := strings.TrimSuffix(out.String(), "\n")
		if strings.ContainsAny(line, "\n\x1b\u009b\u202e") || strings.Count(line, "forged") != 3 || strings.Contains(line, "too quiet") {
			t.Errorf("%s: got %q", format, line)
		}
		var entry struct{ Level, Message, ID string }
		if err := json.Unmarshal([]byte(line), &entry); format == "json" && (err != nil || entry.Level != "warn" || entry.Message != text || entry.ID != text) {
			t.Errorf("got %+v, %v", entry, err)
		}
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	config.Bind(flags, "", &LogOptions{})
	for flag, value := range map[string]string{"--log-level": "loud", "--log-format": "xml"} {
		if err := flags.Parse([]string{flag, value}); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("got %v, want an error about %s", err, flag)
		}
	}
}

// serve runs s on loopback until the test ends, and checks that it then stops.
func serve(t *testing.T, s *Server) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- s.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
		if _, err := listener.Accept(); !errors.Is(err, net.ErrClosed) {
			t.Errorf("the listener was left open: %v", err)
		}
	})
	return listener.Addr().String()
}

func get(t *testing.T, url string) (int, string) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func TestProbesFollowReadiness(t *testing.T) {
	var restored atomic.Bool
	address := serve(t, NewServer(OpsOptions{}, NewRegistry(), func() error {
		if restored.Load() {
			return nil
		}
		return errors.New("restoring partition 3")
	}, zap.NewNop()))

	base := "http://" + address
	if status, _ := get(t, base+"/healthz"); status != http.StatusOK {
		t.Errorf("a service that is not ready is still alive, but got %d", status)
	}
	if status, body := get(t, base+"/readyz"); status != http.StatusServiceUnavailable || body != "not ready: restoring partition 3\n" {
		t.Errorf("got %d, %q", status, body)
	}
	restored.Store(true)
	if status, body := get(t, base+"/readyz"); status != http.StatusOK {
		t.Errorf("got %d, %q", status, body)
	}
}

func TestRoutes(t *testing.T) {
	for _, profiles := range []bool{false, true} {
		s := NewServer(OpsOptions{Pprof: profiles}, NewRegistry(), func() error { return nil }, zap.NewNop())
		s.Handle("GET /extra", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }))
		base := "http://" + serve(t, s)
		if _, body := get(t, base+"/metrics"); !strings.Contains(body, "go_goroutines") || !strings.Contains(body, "process_cpu_seconds_total") ||
			!strings.Contains(body, "termflow_build_info{version=") {
			t.Errorf("got metrics %s", body)
		}
		if status, _ := get(t, base+"/extra"); status != http.StatusAccepted {
			t.Errorf("the extra handler gave %d", status)
		}
		if status, _ := get(t, base+"/debug/pprof/goroutine"); (status == http.StatusOK) != profiles {
			t.Errorf("with pprof %v, a profile gave %d", profiles, status)
		}
		if status, _ := get(t, base+"/debug/pprof/cmdline"); status != http.StatusNotFound {
			t.Errorf("the command line, which may hold secrets, gave %d", status)
		}
	}
}

func TestRun(t *testing.T) {
	newServer := func(opts OpsOptions) *Server {
		return NewServer(opts, NewRegistry(), func() error { return nil }, zap.NewNop())
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, address := range []string{"", "127.0.0.1:0"} {
		if err := newServer(OpsOptions{Listen: address}).Run(ended); err != nil {
			t.Errorf("%q: %v", address, err)
		}
	}
	for _, opts := range []OpsOptions{{Listen: serve(t, newServer(OpsOptions{}))}, {Listen: "9090"}, {Pprof: true}} {
		if err := newServer(opts).Run(t.Context()); err == nil || !strings.Contains(err.Error(), "--ops-listen") {
			t.Errorf("%+v: got %v", opts, err)
		}
	}
}
