package cache

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/platform/retry"
)

// awaitRoom repeats a write while the disk is full, until ctx ends.
func awaitRoom(ctx context.Context, log *zap.Logger, write func() error) error {
	const pause = time.Second
	for waited := false; ; waited = true {
		err := write()
		if !disk.OutOfRoom(err) || ctx.Err() != nil {
			return err
		}
		if !waited {
			log.Warn("the disk of the local cache is full; free some space", zap.Error(err))
		}
		_ = retry.Sleep(ctx, pause) // the next attempt is the last if it was cut short
	}
}

// waitingFS hides a full disk from Pebble, which would end the process or retry
// without pause, even in Open and Close. A write waits for room. Once the cache is
// closing, it is dropped instead and the cache marked damaged, to be restored from Kafka.
type waitingFS struct {
	vfs.FS
	await   func(write func() error) error
	damaged *atomic.Bool
}

// dropped reports whether a write has found no room, and marks the cache damaged if so.
func (fs waitingFS) dropped(err error) bool {
	if disk.OutOfRoom(err) {
		fs.damaged.Store(true)
	}
	return disk.OutOfRoom(err)
}

func (fs waitingFS) Create(name string, category vfs.DiskWriteCategory) (file vfs.File, err error) {
	err = fs.await(func() (err error) {
		file, err = fs.FS.Create(name, category)
		return err
	})
	if fs.dropped(err) {
		return vfs.NewMem().Create("dropped", category)
	}
	if err != nil {
		return nil, err
	}
	return waitingFile{file, fs}, nil
}

type waitingFile struct {
	vfs.File
	fs waitingFS
}

func (f waitingFile) Write(p []byte) (written int, err error) {
	err = f.fs.await(func() error {
		n, err := f.File.Write(p[written:])
		written += n
		return err
	})
	if f.fs.dropped(err) {
		return len(p), nil
	}
	return written, err
}

// A sync that has failed cannot be repeated, since the kernel forgets its pages.
func (f waitingFile) Sync() error     { return f.unlessDropped(f.File.Sync()) }
func (f waitingFile) SyncData() error { return f.unlessDropped(f.File.SyncData()) }

func (f waitingFile) unlessDropped(err error) error {
	if f.fs.dropped(err) {
		return nil
	}
	return err
}
