// Package cache keeps a service's local state in Pebble. Kafka holds the truth,
// so a cache that is damaged or belongs to another pipeline is simply wiped.
package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
	"go.uber.org/zap"
)

// formatVersion is part of every identity, so changing a cache's layout costs a
// restore instead of a migration.
const formatVersion = 2

const defaultMemory = 96 << 20

// ErrDamaged is the error of a cache that cannot be trusted. Use recovers from it.
var ErrDamaged = errors.New("the local cache is damaged")

// Cache is an open database.
type Cache struct {
	// Dir is the cache's folder. A file that is put there is wiped with the cache.
	Dir string

	db      *pebble.DB
	damaged atomic.Bool
}

// Use runs work on a cache that no other process holds. If work fails because
// the cache is damaged, it runs again on an empty one. A full disk is waited out.
func Use(ctx context.Context, log *zap.Logger, claim Claim, work func(*Cache) error) error {
	// A fresh cache that fails too means a bad disk, which wiping will not cure.
	const attempts = 3
	for attempt := 1; ; attempt++ {
		err := awaitRoom(ctx, log, func() error {
			return claim.hold(func(dir string) error { return useOnce(ctx, log, dir, claim, work) })
		})
		if !errors.Is(err, ErrDamaged) || ctx.Err() != nil || attempt == attempts {
			return err
		}
		log.Warn("rebuilding the local cache from Kafka", zap.String("folder", claim.Root), zap.Error(err))
	}
}

// useOnce removes a cache that cannot be trusted.
func useOnce(ctx context.Context, log *zap.Logger, dir string, claim Claim, work func(*Cache) error) error {
	ctx, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	cache := &Cache{Dir: dir}
	err := cache.open(log, dir, cmp.Or(claim.Memory, defaultMemory), waitingFS{
		FS: cmp.Or(claim.fs, vfs.Default), damaged: &cache.damaged,
		await: func(write func() error) error { return awaitRoom(ctx, log, write) },
	})
	if err == nil {
		err = work(cache)
		stopWaiting()
		if !cache.damaged.Load() {
			err = errors.Join(err, cache.db.Flush())
		}
		err = errors.Join(err, cache.db.Close())
	}
	if cache.damaged.Load() || errors.Is(err, ErrDamaged) {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

func (c *Cache) open(log *zap.Logger, dir string, memory int64, fs vfs.FS) (err error) {
	options := &pebble.Options{
		// Each write holds the offset that it leads up to, so losing the last
		// ones in a crash only means reading them from Kafka again.
		DisableWAL:   true,
		MemTableSize: uint64(memory / 3),
		CacheSize:    memory, // the memtables count against it
		// Every flush spans all partitions, so a compaction rewrites the whole next
		// level. It waits for eight flushes, not two; the filters keep lookups cheap.
		L0CompactionThreshold: 16,
		L0StopWritesThreshold: 32,
		Logger:                pebbleLog{log.Sugar()},
		FS:                    fs,
		EventListener: &pebble.EventListener{
			// The default is to exit.
			DataCorruption: func(pebble.DataCorruptionInfo) { c.damaged.Store(true) },
			BackgroundError: func(err error) {
				if !c.damaged.Load() { // or it follows from that
					log.Error("the local cache has failed in the background", zap.Error(err))
				}
			},
		},
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	c.db, err = pebble.Open(filepath.Join(dir, "db"), options)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return nil
}

// pebbleLog keeps Pebble's routine messages at debug level.
type pebbleLog struct{ *zap.SugaredLogger }

func (l pebbleLog) Infof(format string, args ...any) { l.Debugf(format, args...) }
