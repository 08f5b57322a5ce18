package elastic

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	olivere "github.com/olivere/elastic/v7"

	"github.com/termflow/termflow/internal/search"
)

// bulksInFlight lets one Write use several of the server's threads, since a
// shard works through each request on one. Versions make the order irrelevant.
const bulksInFlight = 4

// bulkItem is an op's place in its Write and the size of its two lines.
type bulkItem struct{ op, size int }

// bulkWrite is the state of one Write.
type bulkWrite struct {
	index    *Index
	epoch    int
	outcomes []search.Outcome
	slots    chan struct{}
	running  sync.WaitGroup
	outage   atomic.Pointer[error] // once a whole request has failed, no more are sent
}

// Write implements search.Writer.
func (x *Index) Write(ctx context.Context, epoch int, ops []search.Op) ([]search.Outcome, error) {
	w := &bulkWrite{index: x, epoch: epoch, outcomes: make([]search.Outcome, len(ops)), slots: make(chan struct{}, bulksInFlight)}
	body := make([]byte, 0, min(textBytes(ops)*3/2, 2*int(x.options.BulkSize))) // with room for escapes and terms
	var items []bulkItem
	for i, op := range ops {
		if outage := w.outage.Load(); outage != nil {
			w.outcomes[i].Err = *outage
			continue
		}
		start := len(body)
		err := op.Validate()
		if err == nil {
			body, err = x.appendOp(body, epoch, op)
		}
		size := len(body) - start
		if size > search.MaxRequestBytes {
			err = search.TooLarge(size)
		}
		if err != nil {
			w.outcomes[i] = search.Outcome{State: search.Rejected, Err: err}
			body = body[:start]
			continue
		}
		if start > 0 && len(body) > int(x.options.BulkSize) {
			w.start(ctx, string(body[:start]), items)
			body, items = append(body[:0], body[start:]...), nil
		}
		items = append(items, bulkItem{op: i, size: size})
	}
	if len(items) > 0 {
		w.start(ctx, string(body), items)
	}
	w.running.Wait()
	for _, outcome := range w.outcomes {
		if errors.Is(outcome.Err, search.ErrIndexLost) {
			return w.outcomes, outcome.Err
		}
	}
	return w.outcomes, nil
}

func textBytes(ops []search.Op) (size int) {
	for _, op := range ops {
		if op.Document != nil {
			size += len(op.Document.Text)
		}
	}
	return size
}

func (w *bulkWrite) start(ctx context.Context, body string, items []bulkItem) {
	w.slots <- struct{}{}
	w.running.Go(func() {
		defer func() { <-w.slots }()
		w.send(ctx, body, items)
	})
}

func (w *bulkWrite) send(ctx context.Context, body string, items []bulkItem) {
	if outage := w.outage.Load(); outage != nil {
		w.putOff(items, *outage)
		return
	}
	var reply struct {
		Items []struct {
			Index struct {
				Status int
				Error  *olivere.ErrorDetails
			}
		}
	}
	params := url.Values{"require_alias": {"true"}, "filter_path": {"items.*.status,items.*.error"}}
	err := w.index.call(ctx, http.MethodPost, "/_bulk", params, body, &reply)
	if reason := w.index.tooLarge(refusalOf(err), len(body), len(items)); reason != nil {
		w.split(ctx, body, items, reason)
		return
	}
	if err == nil && len(reply.Items) != len(items) {
		err = fmt.Errorf("%w: %s answered for %d of %d writes", search.ErrUnavailable, w.index.options.Address(), len(reply.Items), len(items))
	}
	if err != nil {
		// Whatever the status, no single entry is known to be at fault.
		err = w.index.lostIfMissing(err, w.epoch)
		w.outage.Store(&err)
		w.putOff(items, err)
		return
	}
	var oversize error
	for i, item := range items {
		outcome := w.judge(reply.Items[i].Index.Status, reply.Items[i].Index.Error)
		w.outcomes[item.op] = outcome
		if outcome.Err != nil && oversize == nil {
			oversize = w.index.tooLarge(refusalOf(outcome.Err), len(body), len(items))
		}
	}
	if oversize != nil {
		w.split(ctx, body, items, oversize)
	}
}

func (w *bulkWrite) putOff(items []bulkItem, cause error) {
	for _, item := range items {
		w.outcomes[item.op] = search.Outcome{State: search.Retryable, Err: cause}
	}
}

// split serves a server or proxy that takes less than we send at once. It sends
// a request again in halves, until the entry that is too large by itself is alone.
func (w *bulkWrite) split(ctx context.Context, body string, items []bulkItem, reason error) {
	if len(items) == 1 {
		w.outcomes[items[0].op] = search.Outcome{State: search.Rejected, Err: reason}
		return
	}
	half, cut := len(items)/2, 0
	for _, item := range items[:half] {
		cut += item.size
	}
	w.send(ctx, body[:cut], items[:half])
	w.send(ctx, body[cut:], items[half:])
}

func (w *bulkWrite) judge(status int, details *olivere.ErrorDetails) search.Outcome {
	if status == http.StatusOK || status == http.StatusCreated || status == http.StatusConflict {
		return search.Outcome{State: search.Done}
	}
	refused := w.index.refusal(status, details)
	if status == http.StatusBadRequest && refused.cause == nil {
		return search.Outcome{State: search.Rejected, Err: refused}
	}
	return search.Outcome{State: search.Retryable, Err: w.index.lostIfMissing(refused, w.epoch)}
}
