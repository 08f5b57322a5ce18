// Package elastic keeps the search index in Elasticsearch or OpenSearch.
// docs/indices.md describes the indices for people who query them directly.
package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	olivere "github.com/olivere/elastic/v7"

	"github.com/termflow/termflow/internal/platform/admit"
	"github.com/termflow/termflow/internal/platform/silence"
	"github.com/termflow/termflow/internal/platform/tlsconfig"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

// Index is one pipeline's indices in a cluster.
type Index struct {
	options   Options
	prefix    string
	transport *transport
	client    *olivere.Client
	searcher  find.Searcher
	reading   *admit.Budget // for long texts

	lastSchema atomic.Pointer[find.Schema]
}

var _ search.Index = (*Index)(nil)

// object is a JSON object of a request. The client library's builders are not
// used, since some write parameters that current servers refuse.
type object = map[string]any

// Open checks the options without touching the network. The prefix is a pipeline's, and so fit to name an index.
func Open(options Options, prefix string) (*Index, error) {
	transport, err := newTransport(options, "/"+prefix+"-probe/_doc/probe")
	if err != nil {
		return nil, err
	}
	client, err := olivere.NewSimpleClient(olivere.SetHttpClient(transport), olivere.SetRetrier(olivere.RetrierFunc(retryUnsent)))
	if err != nil {
		return nil, err
	}
	return &Index{options: options, prefix: prefix, transport: transport, client: client, reading: admit.NewBudget(textBatchBytes, readingBytes)}, nil
}

// retryUnsent retries only the request that the library refuses to send after a
// network failure, which would otherwise hide the cluster's real state.
func retryUnsent(_ context.Context, _ int, _ *http.Request, _ *http.Response, err error) (time.Duration, bool, error) {
	return 0, errors.Is(err, olivere.ErrNoClient), nil
}

// Close releases idle connections.
func (x *Index) Close() error {
	x.transport.http.CloseIdleConnections()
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
	if answer, ok := errors.AsType[*olivere.Error](err); ok {
		refused := x.refusal(answer.Status, answer.Details)
		if refused.prefixTooLong() {
			return search.BadQuery("the source prefix is too long for the search server, which takes about 1,000 bytes; shorten it")
		}
		if refused.tooManyClauses() {
			return search.BadQuery("the query has too many words for the search server to try in each of the corpus's languages; shorten it")
		}
		return refused
	}
	if errors.Is(err, search.ErrDenied) {
		return err
	}
	if errors.Is(err, silence.ErrSilent) {
		return fmt.Errorf("%w: %s: %w; check that it is running and not overloaded, and any firewall on the way",
			search.ErrUnavailable, x.options.Address(), err)
	}
	if reason := tlsconfig.Explain(err, tlsFlags); reason != "" {
		return fmt.Errorf("%w at %s: %s", search.ErrDenied, x.options.Address(), reason)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: %s did not answer in time; check that it is running, and --elasticsearch-timeout", search.ErrUnavailable, x.options.Address())
	}
	return fmt.Errorf("%w: cannot reach %s (%w); check that it is running, and --elasticsearch", search.ErrUnavailable, x.options.Address(), err)
}
