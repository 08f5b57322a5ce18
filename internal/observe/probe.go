package observe

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/output"
)

const probeTimeout = 5 * time.Second

// Probe returns nil if a GET of url answers 200, and otherwise the reason. It
// is the health check of an image that has neither shell nor curl.
//
// A listen address such as :9090 stands for this machine's /readyz there.
func Probe(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, probeURL(url), nil)
	if err != nil || request.URL.Host == "" {
		return fmt.Errorf("%q is not an address to probe: use one such as http://127.0.0.1:9090/readyz", url)
	}
	// A bare transport uses no proxy and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("no answer from %s (%w): check that the service runs and listens there", request.URL.Redacted(), err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusOK {
		return nil
	}
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	return fmt.Errorf("%s answered %d: %s", request.URL.Redacted(), response.StatusCode, output.Visible(strings.TrimSpace(string(reason))))
}

func probeURL(address string) string {
	host, port, err := net.SplitHostPort(address)
	if err != nil || strings.Contains(address, "/") {
		return address
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port) + "/readyz"
}
