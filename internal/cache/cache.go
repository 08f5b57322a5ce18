// Package cache keeps a service's local state in Pebble. Kafka holds the truth,
// so a cache that is damaged or belongs to another pipeline is simply wiped.
package cache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/retry"
)

// formatVersion is part of every stamp, so changing a cache's layout costs a
// restore instead of a migration.
const formatVersion = 1

// backgroundPause follows a failed flush or compaction, which Pebble repeats at once.
const backgroundPause = 100 * time.Millisecond

// ErrDamaged is the error of a cache that cannot be trusted. Use recovers from it.
var ErrDamaged = errors.New("the local cache is damaged")

// Cache is an open database.
type Cache struct {
	db      *pebble.DB
	damaged atomic.Bool
	// diskFull is closed once a flush or a compaction has found no room.
	diskFull chan struct{}
}

// Use runs work on a cache that no other process holds. If work fails because
// the cache is damaged, it runs again on an empty one; if because the disk is
// full, on the same one after a pause.
func Use(ctx context.Context, log *zap.Logger, claim Claim, work func(*Cache) error) error {
	// A fresh cache that fails too means a bad disk, which wiping will not cure.
	const mostWipes, fullDiskPause = 2, 5 * time.Second
	for wipes := 0; ; {
		err := claim.hold(func(dir string) error {
			err := useOnce(log, dir, work)
			if errors.Is(err, ErrDamaged) && !errors.Is(err, syscall.ENOSPC) {
				err = errors.Join(err, os.RemoveAll(dir))
			}
			return err
		})
		switch {
		case ctx.Err() != nil:
			return err
		case errors.Is(err, syscall.ENOSPC):
			log.Warn("the disk of the local cache is full; retrying", zap.String("folder", claim.Root), zap.Error(err))
			if err := retry.Sleep(ctx, fullDiskPause); err != nil {
				return err
			}
		case errors.Is(err, ErrDamaged) && wipes < mostWipes:
			log.Warn("rebuilding the local cache from Kafka", zap.String("folder", claim.Root), zap.Error(err))
			wipes++
		default:
			return err
		}
	}
}

func useOnce(log *zap.Logger, dir string, work func(*Cache) error) error {
	cache, err := open(log, dir)
	if err != nil {
		return err
	}
	err = work(cache)
	if !cache.damaged.Load() {
		err = errors.Join(err, cache.flush())
	}
	return errors.Join(err, cache.db.Close())
}

// flush gives up on a full disk, where Pebble would try for ever. What is not
// flushed is read from Kafka again.
func (c *Cache) flush() error {
	flushed, err := c.db.AsyncFlush()
	if err != nil {
		return err
	}
	select {
	case <-flushed:
	case <-c.diskFull:
	}
	return nil
}

func open(log *zap.Logger, dir string) (*Cache, error) {
	cache := &Cache{diskFull: make(chan struct{})}
	noteDiskFull := sync.OnceFunc(func() { close(cache.diskFull) })
	failed := func(err error) {
		if errors.Is(err, syscall.ENOSPC) {
			noteDiskFull()
		} else {
			log.Warn("the local cache cannot be written", zap.String("folder", dir), zap.Error(err))
			cache.damaged.Store(true)
		}
		time.Sleep(backgroundPause)
	}
	options := &pebble.Options{
		// Each write holds the offset that it leads up to, so losing the last
		// ones in a crash only means reading them from Kafka again.
		DisableWAL:   true,
		MemTableSize: 32 << 20,
		CacheSize:    96 << 20, // the memtables count against it
		// Every flush spans all partitions, so a compaction rewrites the whole next
		// level. It waits for eight flushes, not two; the filters keep lookups cheap.
		L0CompactionThreshold: 16,
		L0StopWritesThreshold: 32,
		Logger:                pebbleLog{log.Sugar(), failed},
		EventListener: &pebble.EventListener{
			// The default is to exit.
			DataCorruption: func(pebble.DataCorruptionInfo) { cache.damaged.Store(true) },
			BackgroundError: func(err error) {
				if !errors.Is(err, pebble.ErrCancelledCompaction) {
					failed(err)
				}
			},
		},
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	db, err := pebble.Open(filepath.Join(dir, "db"), options)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	cache.db = db
	return cache, nil
}

// pebbleLog keeps Pebble's routine messages at debug level.
type pebbleLog struct {
	*zap.SugaredLogger
	failed func(error)
}

func (l pebbleLog) Infof(format string, args ...any) { l.Debugf(format, args...) }

// Fatalf must not end the process, since a cache can always be made anew.
func (l pebbleLog) Fatalf(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	for _, arg := range args {
		if cause, ok := arg.(error); ok {
			err = cause
		}
	}
	l.failed(err)
}
