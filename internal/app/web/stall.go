package web

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/termflow/termflow/internal/platform/admit"
)

// stallTime is how long a client may take over smallTransfer bytes while others
// wait for the memory that it holds.
const stallTime = 2 * time.Second

var errStalled = fmt.Errorf("the upload stalled for %s while other requests were waiting; send it again", stallTime)

// watch cuts off a transfer that stands still while its memory is wanted.
type watch struct {
	timer   *time.Timer
	done    chan struct{}
	watcher sync.WaitGroup
	cut     bool
}

func watchTransfer(setDeadline func(time.Time) error, leases ...*admit.Lease) *watch {
	w := &watch{timer: time.NewTimer(stallTime), done: make(chan struct{})}
	w.watcher.Go(func() {
		for !w.cut {
			select {
			case <-w.done:
				return
			case <-w.timer.C:
				w.cut = slices.ContainsFunc(leases, (*admit.Lease).Wanted) && setDeadline(time.Now()) == nil
				w.timer.Reset(stallTime)
			}
		}
	})
	return w
}

func (w *watch) moved() { w.timer.Reset(stallTime) }

func (w *watch) stop() (wasCut bool) {
	close(w.done)
	w.watcher.Wait()
	return w.cut
}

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
