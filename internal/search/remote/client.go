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
	"slices"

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

// ask calls a method that has a result.
func ask[T any](ctx context.Context, c *Client, method string, in request) (result T, err error) {
	err = c.call(ctx, method, in, &result)
	return result, err
}

func (c *Client) call(ctx context.Context, method string, in request, result any) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(in); err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost"+Path+method, &body)
	if err != nil {
		return err
	}
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return unavailable(ctx, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%w: the process that holds it answered %s; it may be another version of termflow, or have no index",
			search.ErrUnavailable, resp.Status)
	}
	for decoder := gob.NewDecoder(resp.Body); ; {
		var out response
		err := decoder.Decode(&out)
		if err == nil && result != nil {
			err = decoder.Decode(result)
		}
		if err != nil {
			return unavailable(ctx, err)
		}
		if out.Entry == nil {
			_, _ = io.Copy(io.Discard, resp.Body) // lets the connection be used again
			return out.Err
		}
		if err := in.visit(*out.Entry); err != nil {
			return err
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
	return c.call(ctx, "ping", request{}, nil)
}

// Prepare implements search.Index.
func (c *Client) Prepare(ctx context.Context, epoch int, stamp search.Stamp) error {
	return c.call(ctx, "prepare", request{Epoch: epoch, Stamp: stamp}, nil)
}

// Activate implements search.Index.
func (c *Client) Activate(ctx context.Context, epoch int) error {
	return c.call(ctx, "activate", request{Epoch: epoch}, nil)
}

// Drop implements search.Index.
func (c *Client) Drop(ctx context.Context, epoch int) error {
	return c.call(ctx, "drop", request{Epoch: epoch}, nil)
}

// Epochs implements search.Index.
func (c *Client) Epochs(ctx context.Context) ([]search.Epoch, error) {
	return ask[[]search.Epoch](ctx, c, "epochs", request{})
}

// Refresh implements search.Index.
func (c *Client) Refresh(ctx context.Context, epoch int) error {
	return c.call(ctx, "refresh", request{Epoch: epoch}, nil)
}

// Scan implements search.Index.
func (c *Client) Scan(ctx context.Context, epoch int, kind search.Kind, visit func(search.Entry) error) error {
	return c.call(ctx, "scan", request{Epoch: epoch, Kind: kind, visit: visit}, nil)
}

// Write implements search.Index.
func (c *Client) Write(ctx context.Context, epoch int, ops []search.Op) ([]search.Outcome, error) {
	outcomes, err := ask[[]search.Outcome](ctx, c, "write", request{Epoch: epoch, Ops: ops})
	if err != nil && !errors.Is(err, search.ErrIndexLost) { // no answer came
		return slices.Repeat([]search.Outcome{{State: search.Retryable, Err: err}}, len(ops)), nil
	}
	return outcomes, err
}

// Search implements search.Reader.
func (c *Client) Search(ctx context.Context, q search.Query) (search.Results, error) {
	return ask[search.Results](ctx, c, "search", request{Query: q})
}

// Select implements search.Reader.
func (c *Client) Select(ctx context.Context, selection search.Selection) (search.Selected, error) {
	return ask[search.Selected](ctx, c, "select", request{Query: search.Query{Selection: selection}})
}

// Timeline implements search.Reader.
func (c *Client) Timeline(ctx context.Context, selection search.Selection) (search.Timeline, error) {
	return ask[search.Timeline](ctx, c, "timeline", request{Query: search.Query{Selection: selection}})
}

// Piece implements search.Reader.
func (c *Client) Piece(ctx context.Context, q search.PieceQuery) (search.Piece, error) {
	return ask[search.Piece](ctx, c, "piece", request{Piece: q})
}

// Get implements search.Reader.
func (c *Client) Get(ctx context.Context, id string) (search.Detail, error) {
	return ask[search.Detail](ctx, c, "get", request{Key: id})
}

// Similar implements search.Reader.
func (c *Client) Similar(ctx context.Context, id string, limit int) ([]search.Neighbor, error) {
	return ask[[]search.Neighbor](ctx, c, "similar", request{Key: id, Limit: limit})
}

// Nominate implements search.VectorReader.
func (c *Client) Nominate(ctx context.Context, q search.Nomination) (search.Nominees, error) {
	return ask[search.Nominees](ctx, c, "nominate", request{Nomination: q})
}

// Vectors implements search.VectorReader.
func (c *Client) Vectors(ctx context.Context, ids []string, visit func(*search.Vector) error) error {
	return c.call(ctx, "vectors", request{Keys: ids, visit: func(entry search.Entry) error { return visit(entry.Vector) }}, nil)
}

// Frequencies implements search.VectorReader.
func (c *Client) Frequencies(ctx context.Context, terms []string) (search.Frequencies, error) {
	return ask[search.Frequencies](ctx, c, "frequencies", request{Keys: terms})
}

// Published implements search.VectorReader.
func (c *Client) Published(ctx context.Context, ids []string) (map[string]*search.Keywords, error) {
	return ask[map[string]*search.Keywords](ctx, c, "published", request{Keys: ids})
}

// Counts implements search.Reader.
func (c *Client) Counts(ctx context.Context) (search.Counts, error) {
	return ask[search.Counts](ctx, c, "counts", request{})
}

// Compare implements search.Reader.
func (c *Client) Compare(ctx context.Context, q search.Comparison) (search.Contrast, error) {
	return ask[search.Contrast](ctx, c, "compare", request{Comparison: q})
}

// Series implements search.Reader.
func (c *Client) Series(ctx context.Context, q search.SeriesQuery) ([]search.Bucket, error) {
	return ask[[]search.Bucket](ctx, c, "series", request{Series: q})
}
