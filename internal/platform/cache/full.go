package cache

import (
	"context"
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

// patientFS hides a full disk from Pebble, which would end the process or retry
// without pause, even in Open and Close. A write waits for room. Once the cache is
// closing, it is dropped instead and the cache spoilt, to be restored from Kafka.
type patientFS struct {
	vfs.FS
	await func(write func() error) error
	spoil func()
}

// dropped reports whether a write has found no room, and spoils the cache if so.
func (fs patientFS) dropped(err error) bool {
	if disk.OutOfRoom(err) {
		fs.spoil()
	}
	return disk.OutOfRoom(err)
}

func (fs patientFS) Create(name string, category vfs.DiskWriteCategory) (file vfs.File, err error) {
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
	return patientFile{file, fs}, nil
}

type patientFile struct {
	vfs.File
	fs patientFS
}

func (f patientFile) Write(p []byte) (written int, err error) {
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
func (f patientFile) Sync() error     { return f.unlessDropped(f.File.Sync()) }
func (f patientFile) SyncData() error { return f.unlessDropped(f.File.SyncData()) }

func (f patientFile) unlessDropped(err error) error {
	if f.fs.dropped(err) {
		return nil
	}
	return err
}
