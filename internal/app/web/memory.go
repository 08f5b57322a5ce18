package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/corpus/push"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/admit"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/search"
)

// A request holds memory in three steps, each with a budget: its upload, the work
// and its reply. It takes the next step's share before it gives up the last, and
// always in this order, so all that it holds is counted and no two wait for each other.
// Only the work takes a turn, so a slow client keeps nobody from being answered.
const (
	turns = 32

	// heapGrowth is in percent. The usual 100 would let garbage double the budgets.
	heapGrowth = 40

	// smallTransfer is free, being no more than a connection's headers may take.
	smallTransfer = 64 << 10
	uploadBytes   = 8 * query.MaxTextBytes
	replyBytes    = 64 << 20

	smallWork = 3 << 20
	workBytes = 256 << 20

	// A page of over smallPage hits takes hitBytes for each, as if all had the
	// largest metadata, both as they are stored and as JSON.
	smallPage = 50
	hitBytes  = 128 << 10

	// A piece of text takes pieceCost times its size, as if every word were a match.
	pieceCost = 32
)

type budgets struct {
	reads, writes *lane
	work, replies *admit.Budget
}

// lane is what reading and writing each have to themselves, so that pushes which
// wait for Kafka keep no search from being answered.
type lane struct {
	turns   *admit.Turns
	uploads *admit.Budget
	// A body of over largest bytes is refused with tooLarge.
	largest  int64
	tooLarge error
}

func newBudgets(maxPush config.Bytes) *budgets {
	pushTooLarge := &push.RefusedError{
		Fault: push.TooLarge, Reason: fmt.Sprintf("the body is over the limit of %v; split it, or raise --max-push-size", maxPush),
	}
	return &budgets{
		reads:  &lane{admit.NewTurns(turns), admit.NewBudget(smallTransfer, uploadBytes), query.MaxTextBytes, query.ErrTextTooLong},
		writes: &lane{admit.NewTurns(turns), admit.NewBudget(smallTransfer, 2*int64(maxPush)), int64(maxPush), pushTooLarge},
		work:   admit.NewBudget(smallWork, workBytes), replies: admit.NewBudget(smallTransfer, replyBytes),
	}
}

// holding is one request's part of the budgets.
type holding struct {
	*budgets

	lane                   *lane
	upload, working, reply admit.Lease
}

func (h *holding) release() {
	h.upload.Release()
	h.working.Release()
	h.reply.Release()
}

// reserve is a query.Reserve. A request that starts over gives up its first share.
func (h *holding) reserve(ctx context.Context, cost int64) (err error) {
	h.working.Release()
	h.working, err = h.work.Acquire(ctx, cost)
	return err
}

// readUpload sets memory aside only for a client that has begun to send in earnest.
func (h *holding) readUpload(ctx context.Context, w http.ResponseWriter, request *http.Request) ([]byte, error) {
	size := request.ContentLength
	if size > h.lane.largest {
		return nil, h.lane.tooLarge
	} else if size < 0 {
		size = h.lane.largest
	}
	var text bytes.Buffer
	_, err := io.CopyN(&text, request.Body, smallTransfer)
	if err == nil {
		if h.upload, err = h.lane.uploads.Acquire(ctx, size); err != nil {
			// A client that is still sending would see a reset in place of the answer.
			_, _ = io.CopyN(io.Discard, request.Body, size)
			return nil, err
		}
		text.Grow(int(size) + bytes.MinRead)
		watch := watchTransfer(http.NewResponseController(w).SetReadDeadline, &h.upload)
		for err == nil && int64(text.Len()) <= h.lane.largest {
			_, err = io.CopyN(&text, request.Body, smallTransfer)
			watch.moved()
		}
		if watch.stop() {
			return nil, errStalled
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, search.BadQuery("the body cannot be read: %v", err)
	}
	if int64(text.Len()) > h.lane.largest {
		return nil, h.lane.tooLarge
	}
	return text.Bytes(), nil
}

// holdReply swaps the request's memory for that of its reply. One that is over
// the replies' budget keeps the rest from the work's.
func (h *holding) holdReply(ctx context.Context, size int64) (err error) {
	h.upload.Release()
	h.reply, err = h.replies.Acquire(ctx, size)
	h.working.Shrink(max(0, size-replyBytes))
	return err
}

// sendReply ignores a failure, which means that the client has gone or was cut off.
func (h *holding) sendReply(w http.ResponseWriter, r reply) {
	if r.size <= smallTransfer {
		_ = r.send(w, w)
		return
	}
	watch := watchTransfer(http.NewResponseController(w).SetWriteDeadline, &h.reply, &h.working)
	defer watch.stop()
	_ = r.send(w, watchedWriter{w, watch})
}

// stallTime is how long a client may take over smallTransfer bytes while others
// wait for the memory that it holds.
const stallTime = 2 * time.Second

var errStalled = fmt.Errorf("the upload stalled for %s while other requests were waiting; send it again", stallTime)

// watch cuts off a transfer that stands still while its memory is wanted.
type watch struct {
	timer   *time.Timer
	stopped chan bool
}

func watchTransfer(setDeadline func(time.Time) error, leases ...*admit.Lease) *watch {
	w := &watch{timer: time.NewTimer(stallTime), stopped: make(chan bool)}
	go func() {
		for cut := false; ; {
			select {
			case w.stopped <- cut:
				return
			case <-w.timer.C:
				cut = cut || slices.ContainsFunc(leases, (*admit.Lease).Wanted) && setDeadline(time.Now()) == nil
				w.timer.Reset(stallTime)
			}
		}
	}()
	return w
}

func (w *watch) moved() { w.timer.Reset(stallTime) }

// stop must be called once. The watch then touches neither the leases nor the deadline.
func (w *watch) stop() (wasCut bool) { return <-w.stopped }

type watchedWriter struct {
	to    io.Writer
	watch *watch
}

func (w watchedWriter) Write(content []byte) (written int, err error) {
	for piece := range slices.Chunk(content, smallTransfer) {
		n, err := w.to.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
		w.watch.moved()
	}
	return written, nil
}
