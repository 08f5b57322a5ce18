package elastic

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/signer"
	"golang.org/x/sync/singleflight"

	"github.com/termflow/termflow/internal/platform/s3"
	"github.com/termflow/termflow/internal/platform/silence"
	"github.com/termflow/termflow/internal/platform/tlsconfig"
	"github.com/termflow/termflow/internal/search"
)

const connectTimeout = 3 * time.Second

var tlsFlags = tlsconfig.Flags{CA: "--elasticsearch-ca-file", Address: "--elasticsearch"}

// transport picks a node and signs in. The client library is told of neither,
// so its errors hold no secret, and a node that was away once is not shunned
// for good, as it would be with the library's health checks off.
type transport struct {
	options Options
	nodes   []node
	current atomic.Int64 // the node that answered last
	http    *http.Transport

	aws             *credentials.Credentials
	credentialsHint string

	probePath string
	probes    http.RoundTripper
	probing   singleflight.Group
}

func newTransport(options Options, probePath string) (*transport, error) {
	nodes, err := parseNodes(options.URLs)
	if err != nil {
		return nil, err
	}
	hint, err := options.checkAuth(nodes)
	if err != nil {
		return nil, err
	}
	tlsConfig, err := tlsconfig.Load(tlsconfig.Files{CA: options.CAFile}, tlsFlags)
	if err != nil {
		return nil, err
	}
	t := &transport{options: options, nodes: nodes, credentialsHint: hint, http: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:     tlsConfig,
		TLSHandshakeTimeout: 2 * probeLimit, // a probe finds the silence first
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     50 * time.Second, // under the minute that load balancers allow
		DisableCompression:  true,             // costs more than it saves on small replies
	}}
	// Each probe connects anew, or one stale connection would condemn a living node.
	t.probePath, t.probes = probePath, silence.NewTransport(&http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig, DisableKeepAlives: true,
	}, probeLimit)
	t.current.Store(rand.Int64N(int64(len(nodes))))
	if options.SigV4 {
		t.options.AWSRegion = cmp.Or(options.AWSRegion, options.AWS.SigningRegion())
		t.aws, err = s3.Credentials(*options.AWS)
	}
	return t, err
}

// Do sends the request to the first node that takes the connection, and again to another if that one is silent.
func (t *transport) Do(req *http.Request) (resp *http.Response, err error) {
	var body []byte
	if req.Body != nil && (t.aws != nil || len(t.nodes) > 1) {
		if body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	at := int(t.current.Load())
	for range t.nodes {
		if body != nil {
			req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		}
		var addressed *http.Request
		if addressed, err = t.address(req, t.nodes[at], body); err != nil {
			return nil, err
		}
		var spare int
		resp, spare, err = t.roundTrip(addressed, at)
		if err == nil && resp.StatusCode < http.StatusBadGateway {
			return resp, nil
		}
		next := spare
		if spare < 0 {
			next = (at + 1) % len(t.nodes)
		}
		t.current.CompareAndSwap(int64(at), int64(next))
		failure, ok := errors.AsType[*net.OpError](err)
		unsent := ok && failure.Op == "dial"
		// Any request may arrive twice but that for a scroll's next page, which would skip one.
		if !unsent && (spare < 0 || req.URL.Path == scrollPath) {
			break
		}
		at = next
	}
	return resp, err
}

func (t *transport) address(req *http.Request, to node, body []byte) (*http.Request, error) {
	target, err := url.Parse(to.base + req.URL.RequestURI())
	if err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	req.URL, req.Host = target, target.Host
	switch {
	case to.user != nil:
		password, _ := to.user.Password()
		req.SetBasicAuth(to.user.Username(), password)
	case t.options.Username != "":
		req.SetBasicAuth(t.options.Username, t.options.Password.Reveal())
	case t.options.APIKey.IsSet():
		key := t.options.APIKey.Reveal()
		if strings.Contains(key, ":") { // id:key, not yet encoded
			key = base64.StdEncoding.EncodeToString([]byte(key))
		}
		req.Header.Set("Authorization", "ApiKey "+key)
	case t.aws != nil:
		return t.sign(req, body)
	}
	return req, nil
}

func (t *transport) sign(req *http.Request, body []byte) (*http.Request, error) {
	keys, err := t.aws.GetWithContext(nil)
	if err != nil {
		return nil, fmt.Errorf("%w: --elasticsearch-sigv4 got no AWS credentials: %w", search.ErrDenied, err)
	}
	if keys.AccessKeyID == "" {
		return nil, fmt.Errorf("%w: --elasticsearch-sigv4 needs AWS credentials; give them as for S3", search.ErrDenied)
	}
	sum := sha256.Sum256(body)
	req.Header.Set("X-Amz-Content-Sha256", hex.EncodeToString(sum[:]))
	return signer.SignV4WithServiceType(*req, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken, t.options.AWSRegion, "es"), nil
}
