package elastic

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	olivere "github.com/olivere/elastic/v7"

	"github.com/termflow/termflow/internal/search"
)

// bulksInFlight lets one Write use several of the server's threads, since a
// shard works through each request on one. Versions make the order irrelevant.
const bulksInFlight = 4

// bulkItem is an op's place in its Write, and its two lines.
type bulkItem struct {
	op    int
	lines string
}

// bulkWrite is the state of one Write.
type bulkWrite struct {
	index    *Index
	epoch    int
	outcomes []search.Outcome
	slots    chan struct{}
	running  sync.WaitGroup
	outage   atomic.Pointer[error] // once a whole request has failed, no more are sent
}

// Write implements search.Index.
func (x *Index) Write(ctx context.Context, epoch int, ops []search.Op) ([]search.Outcome, error) {
	w := &bulkWrite{index: x, epoch: epoch, outcomes: make([]search.Outcome, len(ops)), slots: make(chan struct{}, bulksInFlight)}
	var items []bulkItem
	size := 0
	for i, op := range ops {
		if outage := w.outage.Load(); outage != nil {
			w.outcomes[i].Err = *outage
			continue
		}
		lines, err := x.bulkLines(epoch, op)
		if len(lines) > search.MaxRequestBytes {
			lines = withoutBlocks(lines)
		}
		if err == nil && len(lines) > search.MaxRequestBytes {
			err = search.TooLarge(len(lines))
		}
		if err != nil {
			w.outcomes[i] = search.Outcome{State: search.Rejected, Err: err}
			continue
		}
		if size > 0 && size+len(lines) > int(x.options.BulkSize) {
			w.start(ctx, items)
			items, size = nil, 0
		}
		items = append(items, bulkItem{i, lines})
		size += len(lines)
	}
	if len(items) > 0 {
		w.start(ctx, items)
	}
	w.running.Wait()
	for _, outcome := range w.outcomes {
		if errors.Is(outcome.Err, search.ErrIndexLost) {
			return w.outcomes, outcome.Err
		}
	}
	return w.outcomes, nil
}

func (w *bulkWrite) start(ctx context.Context, items []bulkItem) {
	w.slots <- struct{}{}
	w.running.Go(func() {
		defer func() { <-w.slots }()
		w.send(ctx, items)
	})
}

func (w *bulkWrite) send(ctx context.Context, items []bulkItem) {
	if outage := w.outage.Load(); outage != nil {
		w.markRetryable(items, *outage)
		return
	}
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.lines
	}
	body := strings.Join(lines, "") // which does not copy a large document, since that travels alone
	var reply struct {
		Items []struct{ Index olivere.BulkResponseItem }
	}
	params := url.Values{"require_alias": {"true"}, "filter_path": {"items.*.status,items.*.error"}}
	err := w.index.call(ctx, http.MethodPost, "/_bulk", params, body, &reply)
	if reason := w.index.tooLarge(refusalOf(err), len(body), len(items)); reason != nil {
		w.split(ctx, items, reason)
		return
	}
	if err == nil && len(reply.Items) != len(items) {
		err = fmt.Errorf("%w: %s answered for %d of %d writes", search.ErrUnavailable, w.index.options.Address(), len(reply.Items), len(items))
	}
	if err != nil {
		// Whatever the status, no single entry is known to be at fault.
		err = w.index.lostIfMissing(err, w.epoch)
		w.outage.Store(&err)
		w.markRetryable(items, err)
		return
	}
	for i, item := range items {
		outcome := w.outcome(reply.Items[i].Index.Status, reply.Items[i].Index.Error)
		if reason := w.index.tooLarge(refusalOf(outcome.Err), len(body), len(items)); reason != nil {
			w.split(ctx, items, reason)
			return
		}
		w.outcomes[item.op] = outcome
	}
}

func (w *bulkWrite) markRetryable(items []bulkItem, cause error) {
	for _, item := range items {
		w.outcomes[item.op] = search.Outcome{State: search.Retryable, Err: cause}
	}
}

// split serves a server or proxy that takes less than we send at once. It sends
// a request again in halves, until the entry that is too large by itself is alone.
// That one is tried without its blocks too.
func (w *bulkWrite) split(ctx context.Context, items []bulkItem, reason error) {
	if len(items) > 1 {
		w.send(ctx, items[:len(items)/2])
		w.send(ctx, items[len(items)/2:])
	} else if less := withoutBlocks(items[0].lines); len(less) < len(items[0].lines) {
		w.send(ctx, []bulkItem{{items[0].op, less}})
	} else {
		w.outcomes[items[0].op] = search.Outcome{State: search.Rejected, Err: reason}
	}
}

func (w *bulkWrite) outcome(status int, details *olivere.ErrorDetails) search.Outcome {
	if status == http.StatusOK || status == http.StatusCreated || status == http.StatusConflict {
		return search.Outcome{State: search.Done}
	}
	refused := w.index.refusal(status, details)
	if status == http.StatusBadRequest && refused.cause == nil {
		return search.Outcome{State: search.Rejected, Err: refused}
	}
	return search.Outcome{State: search.Retryable, Err: w.index.lostIfMissing(refused, w.epoch)}
}
