package s3

import (
	"crypto/tls"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/platform/silence"
)

// idleConnections covers the loader's parallel reads and the blob store's,
// which would otherwise pay for a handshake per object.
const idleConnections = 128

var errNotS3 = errors.New("the server answered a listing with a web page")

// transport mends what minio would misread in a server's answers.
type transport struct{ next http.RoundTripper }

func newTransport(tlsConfig *tls.Config, timeout time.Duration) transport {
	return transport{silence.NewTransport(&http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     tlsConfig,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true, // an object stored with Content-Encoding arrives as stored
	}, timeout)}
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// minio refuses an object whose uploader set Expires to 0 or "never".
	response.Header.Del("Expires")
	// It also takes any well-formed page, such as a proxy's login form, for
	// the empty last page of a listing.
	if response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") &&
		(request.URL.Query().Has("list-type") || request.URL.Query().Has("location")) {
		_ = response.Body.Close()
		return nil, errNotS3
	}
	return response, nil
}
