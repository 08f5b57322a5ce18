package remote_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded"
	"github.com/termflow/termflow/internal/search/remote"
	"github.com/termflow/termflow/internal/search/searchtest"
)

func serve(t *testing.T, handler http.Handler) (*remote.Client, *httptest.Server) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return remote.NewClient(func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}), server
}

func TestContract(t *testing.T) {
	searchtest.Run(t, func(t *testing.T) searchtest.Backend {
		t.Helper()
		dir := t.TempDir()
		index, err := embedded.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = index.Close() })
		client, _ := serve(t, remote.Handler(index))
		return searchtest.Backend{Index: client, Lose: func(epoch int, kind search.Kind) error {
			return os.RemoveAll(filepath.Join(dir, fmt.Sprint(kind, "-", epoch)))
		}}
	})
}

func TestAbsentServerIsAnOutage(t *testing.T) {
	client, server := serve(t, http.NotFoundHandler())
	for range 2 { // a process without an index, then none at all
		outcomes, err := client.Write(t.Context(), 1, make([]search.Op, 1))
		if err != nil || outcomes[0].State != search.Retryable || !errors.Is(outcomes[0].Err, search.ErrUnavailable) {
			t.Errorf("got %v, %v", outcomes, err)
		}
		server.Close()
	}
}

// dying is an index whose process ends during a scan.
type dying struct{ search.Index }

func (dying) Scan(_ context.Context, _ int, _ search.Kind, visit func(search.Entry) error) error {
	for range 1000 {
		_ = visit(search.Entry{TextHash: search.HashText("")})
	}
	panic(http.ErrAbortHandler)
}

func TestBrokenScanIsNotTakenForWhole(t *testing.T) {
	client, _ := serve(t, remote.Handler(dying{}))
	visits := 0
	err := client.Scan(t.Context(), 1, search.KindDocuments, func(search.Entry) error { visits++; return nil })
	if visits == 0 || !errors.Is(err, search.ErrUnavailable) {
		t.Errorf("got %v after %d entries", err, visits)
	}
}
