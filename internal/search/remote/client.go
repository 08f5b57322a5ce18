package remote

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/termflow/termflow/internal/search"
)

// Client is the index that a Handler in another process serves.
type Client struct {
	transport *http.Transport
}

var _ search.Index = (*Client)(nil)

// NewClient reaches the handler through dial, which it calls when it needs to.
func NewClient(dial func(ctx context.Context) (net.Conn, error)) *Client {
	return &Client{transport: &http.Transport{
		DialContext:         func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		MaxIdleConnsPerHost: 8,
	}}
}

// Close releases the connections and leaves the served index open.
func (c *Client) Close() error {
	c.transport.CloseIdleConnections()
	return nil
}

func (c *Client) call(ctx context.Context, method string, in request) (response, error) {
	return c.stream(ctx, method, in, func(search.Entry) error { return nil })
}

func (c *Client) stream(ctx context.Context, method string, in request, visit func(search.Entry) error) (response, error) {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(in); err != nil {
		return response{}, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost"+Path+method, &body)
	if err != nil {
		return response{}, err
	}
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return response{}, unavailable(ctx, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return response{}, fmt.Errorf("%w: the process that holds it answered %s; it may be another version of termflow, or have no index",
			search.ErrUnavailable, resp.Status)
	}
	for decoder := gob.NewDecoder(resp.Body); ; {
		var out response
		if err := decoder.Decode(&out); err != nil {
			return response{}, unavailable(ctx, err)
		}
		if out.Entry == nil {
			_, _ = io.Copy(io.Discard, resp.Body) // lets the connection be used again
			return out, out.Failure.toError()
		}
		if err := visit(*out.Entry); err != nil {
			return response{}, err
		}
	}
}

func unavailable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w: the process that holds it does not answer: %w", search.ErrUnavailable, err)
}

// Ping implements search.Index.
func (c *Client) Ping(ctx context.Context) error {
	_, err := c.call(ctx, "ping", request{})
	return err
}

// Prepare implements search.Index.
func (c *Client) Prepare(ctx context.Context, epoch int, stamp search.Stamp) error {
	_, err := c.call(ctx, "prepare", request{Epoch: epoch, Stamp: stamp})
	return err
}

// Activate implements search.Index.
func (c *Client) Activate(ctx context.Context, epoch int) error {
	_, err := c.call(ctx, "activate", request{Epoch: epoch})
	return err
}

// Drop implements search.Index.
func (c *Client) Drop(ctx context.Context, epoch int) error {
	_, err := c.call(ctx, "drop", request{Epoch: epoch})
	return err
}

// Epochs implements search.Index.
func (c *Client) Epochs(ctx context.Context) ([]search.Epoch, error) {
	out, err := c.call(ctx, "epochs", request{})
	return out.Epochs, err
}

// Refresh implements search.Index.
func (c *Client) Refresh(ctx context.Context, epoch int) error {
	_, err := c.call(ctx, "refresh", request{Epoch: epoch})
	return err
}

// Scan implements search.Index.
func (c *Client) Scan(ctx context.Context, epoch int, kind search.Kind, visit func(search.Entry) error) error {
	_, err := c.stream(ctx, "scan", request{Epoch: epoch, Kind: kind}, visit)
	return err
}

// Write implements search.Index.
func (c *Client) Write(ctx context.Context, epoch int, ops []search.Op) ([]search.Outcome, error) {
	out, err := c.call(ctx, "write", request{Epoch: epoch, Ops: ops})
	outcomes := make([]search.Outcome, len(ops))
	for i := range outcomes {
		outcomes[i].Err = err
		if i < len(out.Outcomes) {
			outcomes[i] = search.Outcome{State: out.Outcomes[i].Status, Err: out.Outcomes[i].Failure.toError()}
		}
	}
	if errors.Is(err, search.ErrIndexLost) {
		return outcomes, err
	}
	return outcomes, nil
}

// Search implements search.Reader.
func (c *Client) Search(ctx context.Context, q search.Query) (search.Results, error) {
	out, err := c.call(ctx, "search", request{Query: q})
	return out.Results, err
}

// Get implements search.Reader.
func (c *Client) Get(ctx context.Context, id string) (search.Detail, error) {
	out, err := c.call(ctx, "get", request{Key: id})
	return out.Detail, err
}

// Similar implements search.Reader.
func (c *Client) Similar(ctx context.Context, id string, limit int) ([]search.Neighbor, error) {
	out, err := c.call(ctx, "similar", request{Key: id, Limit: limit})
	return out.Neighbors, err
}

// Term implements search.Reader.
func (c *Client) Term(ctx context.Context, term string, limit int) (search.TermResults, error) {
	out, err := c.call(ctx, "term", request{Key: term, Limit: limit})
	return out.Term, err
}

// Counts implements search.Reader.
func (c *Client) Counts(ctx context.Context) (search.Counts, error) {
	out, err := c.call(ctx, "counts", request{})
	return out.Counts, err
}

// Trending implements search.Reader.
func (c *Client) Trending(ctx context.Context, q search.TrendQuery) (search.Trends, error) {
	out, err := c.call(ctx, "trending", request{Trend: q})
	return out.Trends, err
}

// Series implements search.Reader.
func (c *Client) Series(ctx context.Context, q search.SeriesQuery) ([]search.Bucket, error) {
	out, err := c.call(ctx, "series", request{Series: q})
	return out.Buckets, err
}
