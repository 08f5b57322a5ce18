package datadir

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/platform/retry"
)

// Consumed holds, by topic and partition, the offset before which no reader needs a log.
type Consumed map[string][]int64

// Compact drops superseded, expired and consumed records now. Clients wait
// meanwhile. If another process hosts the broker, that is asked to.
func (f *Folder) Compact(ctx context.Context, consumed Consumed) error {
	if err := f.broker.reach(ctx); err != nil {
		return err
	}
	if !f.broker.hosting() {
		return f.askToCompact(ctx, consumed)
	}
	return f.broker.pause(func() error { return f.compact(consumed) })
}

// Grown reports whether the topics and their offloaded values have grown by a
// factor since RecordSize, which keeps the cost of compacting in proportion to what
// was written. The first load has little to drop, and only sets the baseline.
func (f *Folder) Grown(factor int64) bool {
	const smallest = 4 << 20
	var baseline int64
	if readJSON(f.sizeFile(), &baseline) != nil {
		f.RecordSize()
		return false
	}
	return f.size() >= factor*(baseline+smallest)
}

// RecordSize sets the baseline of Grown.
func (f *Folder) RecordSize() {
	_ = os.WriteFile(f.sizeFile(), strconv.AppendInt(nil, f.size(), 10), 0o600) // without it, Grown sets one
}

func (f *Folder) sizeFile() string { return f.topicsDir() + ".size" }

func (f *Folder) size() int64 { return sizeOf(f.topicsDir(), filepath.Join(f.path, "blobs")) }

// compact works on a copy, and swaps it in once that is synced, so the topics
// are whole at any moment.
func (f *Folder) compact(consumed Consumed) error {
	current, next, old := f.topicsDir(), f.topicsDir()+".next", f.topicsDir()+".old"
	if err := compactInto(next, current, consumed); err != nil {
		return errors.Join(fmt.Errorf("cannot compact the topics: %w", err), os.RemoveAll(next))
	}
	defer f.RecordSize()
	return f.withFiles(func() error {
		if err := os.Rename(current, old); err != nil {
			return err
		}
		if err := errors.Join(os.Rename(next, current), disk.Sync(f.path)); err != nil {
			return err
		}
		return f.recoverCompaction()
	})
}

func compactInto(next, current string, consumed Consumed) error {
	if err := errors.Join(os.RemoveAll(next), os.CopyFS(next, os.DirFS(current))); err != nil {
		return err
	}
	var trouble troubleLog
	cluster, err := newCluster(next, kfake.ListenFn(new(kfake.VirtualNetwork).Listen), kfake.WithLogger(&trouble))
	if err != nil {
		return err
	}
	cluster.Compact()
	cluster.Close()
	if message := trouble.first.Load(); message != nil {
		return errors.New(*message)
	}
	originals, originalErr := readPartitions(current)
	copies, copyErr := readPartitions(next)
	if err := errors.Join(originalErr, copyErr); err != nil {
		return err
	}
	for i, original := range originals {
		if strings.Contains(original.configs["cleanup.policy"], "compact") {
			continue
		}
		if err := trim(copies[i], original, consumed[original.topic]); err != nil {
			return err
		}
	}
	return syncTree(next)
}

// trim copies a log without its expired and consumed start. kfake drops only
// whole segments, and starts again at offset zero once it has dropped them all;
// so this is done here, and the last batch always stays.
func trim(to, from partition, consumed []int64) error {
	retention := 7 * 24 * time.Hour
	if millis, err := strconv.ParseInt(from.configs["retention.ms"], 10, 64); err == nil {
		retention = time.Duration(millis) * time.Millisecond
	}
	segments, listErr := from.segments()
	end, _, err := measure(segments...)
	if err := errors.Join(listErr, err); err != nil || end == 0 {
		return err
	}
	keeping := false
	return to.replace(copyBatches(segments, func(b *batch) bool {
		expired := retention >= 0 && time.Since(time.UnixMilli(b.MaxTimestamp)) > retention
		read := from.index < len(consumed) && b.end() <= consumed[from.index]
		keeping = keeping || !expired && !read || b.end() == end
		return keeping
	}))
}

// recoverCompaction clears up after a compaction, finished or not.
func (f *Folder) recoverCompaction() error {
	current, old := f.topicsDir(), f.topicsDir()+".old"
	if !exists(current) {
		if err := unlessMissing(os.Rename(old, current)); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(old), os.RemoveAll(current+".next"))
}

// troubleLog catches the write errors that kfake only logs.
type troubleLog struct{ first atomic.Pointer[string] }

func (l *troubleLog) Logf(level kfake.LogLevel, format string, args ...any) {
	if level == kfake.LogLevelError || level == kfake.LogLevelWarn {
		l.first.CompareAndSwap(nil, new(fmt.Sprintf(format, args...)))
	}
}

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
