package elastic

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/silence"
)

// A node says nothing while it works on a large bulk request or a heavy search,
// which can take a minute. A hung node says nothing either. So while a request
// waits, its node is sent a probe that a living one answers at once, and the
// request is given up only if the probe meets silence too.

const (
	// probeEvery and probeLimit add up to the time that a silent node holds a request.
	probeEvery = time.Second
	probeLimit = silence.Limit
)

// probe asks whether a document exists. That needs only the right to read, and
// neither the master nor the threads that write and search. Any status will do.
// It names an index that does not exist, since one that is read is refreshed every
// second, which in a load means small segments and their merges.
// Requests that wait at the same time share one probe.
func (t *transport) probe(at int) <-chan singleflight.Result {
	return t.probing.DoChan(strconv.Itoa(at), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), t.options.Timeout)
		defer cancel()
		req := (&http.Request{Method: http.MethodHead, URL: &url.URL{Path: t.probePath}, Header: http.Header{}}).WithContext(ctx)
		req, err := t.address(req, t.nodes[at], nil)
		if err != nil {
			return nil, err
		}
		resp, err := t.probes.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		return nil, resp.Body.Close()
	})
}

// exchange is one request to one node, up to the end of its answer.
type exchange struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	began  time.Time
	moved  atomic.Int64 // how long after that either body was last read
	// spare is a node that answered while this one was silent, or -1. It is set before ctx ends.
	spare atomic.Int64
}

// roundTrip fails with silence.ErrSilent if the node falls silent. If that is
// before its answer begins, it also returns a node that does answer, or -1.
func (t *transport) roundTrip(req *http.Request, at int) (resp *http.Response, spare int, err error) {
	e := &exchange{began: time.Now()}
	e.spare.Store(-1)
	e.ctx, e.cancel = context.WithCancelCause(req.Context())
	go t.watch(e, at)
	req = req.WithContext(e.ctx)
	if req.Body != nil {
		req.Body = watchedBody{ReadCloser: req.Body, exchange: e}
	}
	if resp, err = t.http.RoundTrip(req); err != nil {
		e.cancel(nil)
		return nil, int(e.spare.Load()), silence.Cause(e.ctx, err)
	}
	resp.Body = watchedBody{ReadCloser: resp.Body, exchange: e, answer: true}
	return resp, -1, nil
}

func (t *transport) watch(e *exchange, at int) {
	for retry.Sleep(e.ctx, probeEvery) == nil {
		// The other nodes are asked now, since there is no time left to wait for them afterwards.
		probes := make([]<-chan singleflight.Result, len(t.nodes))
		for i := range probes {
			probes[i] = t.probe(i)
		}
		var own singleflight.Result
		select {
		case <-e.ctx.Done():
			return
		case own = <-probes[at]:
		}
		// On a link that a large body fills, the probe may be the one that is stuck.
		if !errors.Is(own.Err, silence.ErrSilent) || time.Since(e.began)-time.Duration(e.moved.Load()) < probeLimit {
			continue
		}
		for i, other := range probes {
			if len(other) > 0 && (<-other).Err == nil {
				e.spare.Store(int64(i))
			}
		}
		t.http.CloseIdleConnections()
		e.cancel(own.Err)
	}
}

// watchedBody is the body of an exchange's request or of its answer.
type watchedBody struct {
	io.ReadCloser

	exchange *exchange
	answer   bool
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.exchange.moved.Store(int64(time.Since(b.exchange.began)))
	if err != nil && !errors.Is(err, io.EOF) {
		err = silence.Cause(b.exchange.ctx, err)
	}
	return n, err
}

func (b watchedBody) Close() error {
	if b.answer {
		defer b.exchange.cancel(nil)
	}
	return b.ReadCloser.Close()
}
