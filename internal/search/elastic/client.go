// Package elastic keeps the search index in Elasticsearch or OpenSearch.
// docs/indices.md describes the indices for people who query them directly.
package elastic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	olivere "github.com/olivere/elastic/v7"

	"github.com/termflow/termflow/internal/config"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
	"github.com/termflow/termflow/internal/tlsconfig"
)

// Index is one pipeline's indices in a cluster.
type Index struct {
	options   Options
	prefix    string
	transport *transport
	client    *olivere.Client
	analyzers fulltext.Analyzers
}

var _ search.Index = (*Index)(nil)

// object is a JSON object of a request. The client library's builders are not
// used, since some write parameters that current servers refuse.
type object = map[string]any

var validPrefix = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,199}$`)

// Open checks the options without touching the network. An empty prefix means
// search.DefaultPrefix.
func Open(options Options, prefix string) (*Index, error) {
	prefix = cmp.Or(prefix, search.DefaultPrefix)
	if !validPrefix.MatchString(prefix) {
		return nil, fmt.Errorf("the prefix %q cannot name an index: use lower-case letters, digits, dots, dashes and underscores, "+
			"starting with a letter or digit", prefix)
	}
	defaults := config.Defaults[Options]()
	options.Shards = cmp.Or(options.Shards, defaults.Shards)
	options.BulkSize = cmp.Or(options.BulkSize, defaults.BulkSize)
	options.Timeout = cmp.Or(options.Timeout, defaults.Timeout)
	transport, err := newTransport(options)
	if err != nil {
		return nil, err
	}
	client, err := olivere.NewSimpleClient(olivere.SetHttpClient(transport), olivere.SetRetrier(revive{}))
	if err != nil {
		return nil, err
	}
	return &Index{options: options, prefix: prefix, transport: transport, client: client}, nil
}

// revive retries only the request that the library refuses to send after a
// network failure, which would otherwise hide the cluster's real state.
type revive struct{}

func (revive) Retry(_ context.Context, _ int, _ *http.Request, _ *http.Response, err error) (time.Duration, bool, error) {
	return 0, errors.Is(err, olivere.ErrNoClient), nil
}

// Close releases idle connections.
func (x *Index) Close() error {
	x.transport.http.CloseIdleConnections()
	return nil
}

// Ping implements search.Admin.
func (x *Index) Ping(ctx context.Context) error {
	var reply struct{ Version struct{ Number string } }
	err := x.call(ctx, http.MethodGet, "/", nil, nil, &reply)
	switch {
	case refusalOf(err).kind == "security_exception" && refusalOf(err).status == http.StatusForbidden:
		// Signed in, with rights to our indices at most.
		_, err = x.Epochs(ctx)
		return err
	case errors.Is(err, search.ErrDenied), errors.Is(err, search.ErrUnavailable), ctx.Err() != nil:
		return err
	case err != nil || reply.Version.Number == "":
		return fmt.Errorf("%s does not answer like Elasticsearch or OpenSearch: check the scheme, port and path in --elasticsearch", x.options.Address())
	}
	return nil
}

// call makes one request. A string body is sent as it is, as JSON Lines.
func (x *Index) call(ctx context.Context, method, path string, params url.Values, body, reply any) error {
	request := olivere.PerformRequestOptions{Method: method, Path: path, Params: params, Body: body}
	if _, lines := body.(string); lines {
		request.ContentType = "application/x-ndjson"
	}
	limited, cancel := context.WithTimeout(ctx, x.options.Timeout)
	defer cancel()
	response, err := x.client.PerformRequest(limited, request)
	switch {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("waiting for %s: %w", x.options.Address(), ctx.Err())
	case err != nil:
		return x.explain(err)
	case reply == nil:
		return nil
	}
	if err := json.Unmarshal(response.Body, reply); err != nil {
		return fmt.Errorf("%s sent a reply that is not Elasticsearch's: %w", x.options.Address(), err)
	}
	return nil
}

func (x *Index) explain(err error) error {
	if answer := new(olivere.Error); errors.As(err, &answer) {
		return x.refusal(answer.Status, answer.Details)
	}
	if errors.Is(err, search.ErrDenied) {
		return err
	}
	if reason := tlsconfig.Explain(err, tlsFlags); reason != "" {
		return fmt.Errorf("%w at %s: %s", search.ErrDenied, x.options.Address(), reason)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: %s did not answer in time; check that it is running, and --elasticsearch-timeout", search.ErrUnavailable, x.options.Address())
	}
	return fmt.Errorf("%w: cannot reach %s (%w); check that it is running, and --elasticsearch", search.ErrUnavailable, x.options.Address(), err)
}

// refusal is the server's "no" to a request or to one item of a bulk.
type refusal struct {
	status  int
	kind    string // the server's name for it, such as index_not_found_exception
	message string
	cause   error // one of search's errors, or nil
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.cause }

// refusalOf returns the refusal in err, or a zero one.
func refusalOf(err error) refusal {
	if r := new(refusal); errors.As(err, &r) {
		return *r
	}
	return refusal{}
}

func (r refusal) indexMissing() bool { return r.kind == "index_not_found_exception" }

func (x *Index) refusal(status int, details *olivere.ErrorDetails) *refusal {
	r := &refusal{status: status}
	reason := http.StatusText(status)
	if details != nil {
		r.kind, reason = details.Type, describe(details)
	}
	address := x.options.Address()
	switch {
	case status == http.StatusUnauthorized:
		// The server's words are left out: a proxy may quote the credentials.
		r.cause = search.ErrDenied
		r.message = fmt.Sprintf("%s wants other credentials (401): %s", address, x.transport.credentialsHint())
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError,
		r.kind == "cluster_block_exception", r.kind == "index_closed_exception":
		r.cause = search.ErrUnavailable
		r.message = fmt.Sprintf("%s answered %d, %s", address, status, reason)
	case status == http.StatusForbidden:
		r.cause = search.ErrDenied
		r.message = fmt.Sprintf("%s forbids it (403, %s): %s, and the rights to the indices %s-*",
			address, reason, x.transport.credentialsHint(), x.prefix)
	default:
		r.message = fmt.Sprintf("%s answered %d, %s", address, status, reason)
	}
	if r.cause != nil {
		r.message = r.cause.Error() + ": " + r.message
	}
	return r
}

func describe(details *olivere.ErrorDetails) string {
	reason := details.Type + ": " + details.Reason
	if cause, ok := details.CausedBy["reason"].(string); ok && cause != details.Reason {
		reason += ": " + cause
	} else if len(details.RootCause) > 0 && details.RootCause[0].Reason != details.Reason {
		reason += ": " + details.RootCause[0].Reason
	}
	return fmt.Sprintf("%.600s", reason) // it may quote a whole document
}
