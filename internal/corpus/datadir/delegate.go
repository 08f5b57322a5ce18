package datadir

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/termflow/termflow/internal/platform/retry"
)

// Only the broker's host can compact, and a `serve` may be the host for months.
// So a writer leaves a request in the folder, which the host removes as it begins.

const lookForRequestEvery = 500 * time.Millisecond

func (f *Folder) requestFile() string { return f.topicsDir() + ".compact" }

// askToCompact returns once the host has compacted and serves again.
func (f *Folder) askToCompact(ctx context.Context, consumed Consumed) error {
	request, err := json.Marshal(consumed)
	if err == nil {
		err = writeBytesSynced(f.requestFile(), request)
	}
	if err != nil {
		return err
	}
	defer os.Remove(f.requestFile())
	waiting, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for exists(f.requestFile()) {
		// If the host has gone meanwhile, this process takes over and finds the request itself.
		if err := errors.Join(f.broker.hostIfVacant(), retry.Sleep(waiting, lookForRequestEvery/10)); err != nil {
			return fmt.Errorf("the termflow that holds %s.lock does not compact the topics; stop it: %w", f.topicsDir(), err)
		}
	}
	return f.broker.reach(ctx)
}

// answerCompactions serves one request, after which the broker is started anew.
func (f *Folder) answerCompactions() (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for retry.Sleep(ctx, lookForRequestEvery) == nil {
			var consumed Consumed
			if readJSON(f.requestFile(), &consumed) != nil {
				continue
			}
			// A failure leaves the topics as they were, and the writer asks again when they have grown.
			_ = f.broker.pause(func() error {
				if err := os.Remove(f.requestFile()); err != nil {
					return err // the request was withdrawn
				}
				return f.compact(consumed)
			})
		}
	}()
	return stop
}
