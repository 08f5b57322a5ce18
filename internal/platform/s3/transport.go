package s3

import (
	"bytes"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/internal/platform/silence"
)

// idleConnections covers the loader's parallel reads and the blob store's,
// which would otherwise pay for a handshake per object.
const idleConnections = 128

var errNotS3 = errors.New("the server answered a listing with a web page")

func newTransport(tlsConfig *tls.Config, timeout time.Duration) http.RoundTripper {
	return silence.NewTransport(&http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     tlsConfig,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true, // an object stored with Content-Encoding arrives as stored
	}, timeout)
}

// minioTransport mends what minio would misread in a server's answers, and lets
// one client serve buckets in several regions.
//
// Given a region, minio uses it for every bucket. Given none, it keeps one for
// each, but asks for it with a call that policies seldom allow and some servers
// lack, and corrects it on only some of the errors that name the right one. So
// minio is given none, and this answers the call and rephrases the other errors.
type minioTransport struct {
	next http.RoundTripper
	// first is the region that each bucket is tried in. Without it the server is asked.
	first string
}

func (t minioTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.first != "" && request.URL.Query().Has("location") {
		return answer(request, http.StatusOK, t.first)
	}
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
	region := response.Header.Get("X-Amz-Bucket-Region")
	misdirected := []int{http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusBadRequest}
	if region == "" || !slices.Contains(misdirected, response.StatusCode) || isFor(request, region) {
		return response, nil
	}
	_ = response.Body.Close() // it is replaced
	return answer(request, http.StatusBadRequest, minio.ErrorResponse{Code: minio.InvalidRegion, Region: region})
}

// isFor goes by the signature or, for an anonymous request, by the host.
func isFor(request *http.Request, region string) bool {
	if signature := request.Header.Get("Authorization"); signature != "" {
		return strings.Contains(signature, "/"+region+"/")
	}
	return strings.Contains(request.URL.Host, "."+region+".")
}

func answer(request *http.Request, status int, body any) (*http.Response, error) {
	encoded, err := xml.Marshal(body)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: status, Status: http.StatusText(status), Header: http.Header{}, Request: request,
		Body: io.NopCloser(bytes.NewReader(encoded)),
	}, nil
}
