// Package cache keeps a service's local state in Pebble. Kafka holds the truth,
// so a cache that is damaged or belongs to another pipeline is simply wiped.
package cache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/gofrs/flock"
	"go.uber.org/zap"
)

// formatVersion is part of every stamp, so changing a cache's layout costs a
// restore instead of a migration.
const formatVersion = 1

// ErrDamaged is the error of a cache that cannot be trusted. Use recovers from it.
var ErrDamaged = errors.New("the local cache is damaged")

// Cache is an open database.
type Cache struct {
	db      *pebble.DB
	damaged atomic.Bool
}

// Use runs work on a cache in a folder of root that no other process holds.
// The stamp says whose data it is. If work fails because the cache is damaged,
// it runs again on an empty one.
func Use(ctx context.Context, log *zap.Logger, root, stamp string, work func(*Cache) error) error {
	stamp = fmt.Sprintf("format %d, %s\n", formatVersion, stamp)
	dir, lock, err := claim(root, stamp)
	if err != nil {
		return fmt.Errorf("cannot keep a cache in %s; check --data: %w", root, err)
	}
	defer lock.Close()
	// A fresh cache that fails too means a bad disk, which wiping will not cure.
	const attempts = 3
	for attempt := 1; ; attempt++ {
		if readStamp(dir) != stamp {
			if err := wipe(dir, stamp); err != nil {
				return fmt.Errorf("cannot clear the cache in %s; check --data: %w", dir, err)
			}
		}
		err := useOnce(log, dir, work)
		if !errors.Is(err, ErrDamaged) || ctx.Err() != nil || attempt == attempts {
			return err
		}
		log.Warn("rebuilding the local cache from Kafka", zap.String("folder", dir), zap.Error(err))
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
}

// claim locks a numbered folder, preferring one that already has the stamp, so
// that instances on one machine need no folders of their own.
func claim(root, stamp string) (string, *flock.Flock, error) {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", nil, err
	}
	stamped, _ := filepath.Glob(filepath.Join(root, "*", "stamp")) // the pattern is well formed
	var candidates []string
	for _, file := range stamped {
		if dir := filepath.Dir(file); readStamp(dir) == stamp {
			candidates = append(candidates, dir)
		}
	}
	for slot := 0; ; slot++ {
		dir := filepath.Join(root, strconv.Itoa(slot-len(candidates)))
		if slot < len(candidates) {
			dir = candidates[slot]
		}
		lock := flock.New(dir + ".lock")
		if locked, err := lock.TryLock(); locked || err != nil {
			return dir, lock, err
		}
	}
}

func readStamp(dir string) string {
	stamp, _ := os.ReadFile(filepath.Join(dir, "stamp"))
	return string(stamp)
}

func wipe(dir, stamp string) error {
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "stamp"), []byte(stamp), 0o600)
}

func useOnce(log *zap.Logger, dir string, work func(*Cache) error) error {
	cache, err := open(log, dir)
	if err != nil {
		return err
	}
	err = work(cache)
	if !cache.damaged.Load() {
		err = errors.Join(err, cache.db.Flush())
	}
	return errors.Join(err, cache.db.Close())
}

func open(log *zap.Logger, dir string) (*Cache, error) {
	cache := &Cache{}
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
		Logger:                pebbleLog{log.Sugar()},
		EventListener: &pebble.EventListener{
			// The default is to exit.
			DataCorruption: func(pebble.DataCorruptionInfo) { cache.damaged.Store(true) },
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
type pebbleLog struct{ *zap.SugaredLogger }

func (l pebbleLog) Infof(format string, args ...any) { l.Debugf(format, args...) }
