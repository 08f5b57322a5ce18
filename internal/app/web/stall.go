package web

import (
	"fmt"
	"io"
	"slices"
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
