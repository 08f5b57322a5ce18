package datadir

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/platform/disk"
)

// The broker does not sync each write, so a power cut can take the tail of any
// file, and leave no trace but records that others have already built on. The
// folder therefore notices a loss, mends the files until the broker can start,
// and leaves the rest to the pipeline. There is a loss if:
//
//   - the unsynced marker is there, and the page cache that held those writes is not;
//   - a segment is shorter than at the last stop, or ends in damage;
//   - a spare has more than its partition.
//
// It is recorded on disk before the evidence is removed, so a second cut hides nothing.

func (f *Folder) lossFile() string     { return f.topicsDir() + ".loss" }
func (f *Folder) unsyncedFile() string { return f.topicsDir() + ".unsynced" }

// Loss names the latest loss of acknowledged writes, or is "" if there never was one.
func (f *Folder) Loss() string {
	name, err := os.ReadFile(f.lossFile())
	if err != nil {
		return ""
	}
	return "loss " + strconv.Quote(string(name))
}

// RecordLoss gives Loss a new name.
func (f *Folder) RecordLoss() error { return writeBytesSynced(f.lossFile(), []byte(rand.Text())) }

// markUnsynced must come before the broker's first write.
func (f *Folder) markUnsynced() error {
	return writeBytesSynced(f.unsyncedFile(), []byte(pageCacheID(f.path)))
}

// syncStopped syncs the files of a broker that has stopped.
func (f *Folder) syncStopped() error {
	if !exists(f.unsyncedFile()) {
		return disk.SyncExisting(filepath.Join(f.topicsDir(), "groups.log"), f.topicsDir()) // every stop rewrites it
	}
	if err := syncTree(f.topicsDir()); err != nil {
		return err
	}
	return errors.Join(os.Remove(f.unsyncedFile()), disk.Sync(f.path))
}

// mendFiles leaves files that the broker can start from.
func (f *Folder) mendFiles() error {
	// After a SIGKILL the kernel still has every write.
	if id, err := os.ReadFile(f.unsyncedFile()); err == nil && (len(id) == 0 || string(id) != pageCacheID(f.path)) {
		if err := f.RecordLoss(); err != nil {
			return err
		}
		if err := os.Remove(f.unsyncedFile()); err != nil {
			return err
		}
	}
	partitions, err := f.mendTopicList()
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a new folder
	}
	if err == nil {
		err = errors.Join(f.mendStateFiles(), f.removeOrphans(partitions))
	}
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	recordLoss := sync.OnceValue(f.RecordLoss)
	for _, p := range partitions {
		group.Go(func() error {
			if err := f.restoreFromSpare(p, recordLoss); err != nil {
				return err
			}
			return p.cutDamage(recordLoss)
		})
	}
	return group.Wait()
}

func (f *Folder) mendTopicList() ([]partition, error) {
	partitions, damage := readPartitions(f.topicsDir())
	if damage == nil {
		return partitions, nil
	}
	spare, _ := os.ReadFile(filepath.Join(f.spareDir(), topicsFile)) // a missing one is not valid either
	if !json.Valid(spare) {
		return nil, damage
	}
	if err := f.RecordLoss(); err != nil {
		return nil, err
	}
	if err := writeBytesSynced(filepath.Join(f.topicsDir(), topicsFile), spare); err != nil {
		return nil, err
	}
	return readPartitions(f.topicsDir())
}

// mendStateFiles drops the broker's other files if they are damaged, since they
// hold nothing of ours. Without meta.json, though, it would start anew.
func (f *Folder) mendStateFiles() error {
	err := removeWhere(f.topicsDir(), func(path string) bool {
		return filepath.Ext(path) == ".json" && errors.As(readJSON(path, new(json.RawMessage)), new(*json.SyntaxError))
	})
	if meta := filepath.Join(f.topicsDir(), "meta.json"); !exists(meta) {
		err = errors.Join(err, writeBytesSynced(meta, []byte(`{"version":1,"cluster_id":"kfake"}`)))
	}
	return err
}

// removeOrphans removes the partitions of topics whose creation was lost. A new
// topic of that name would append to them.
func (f *Folder) removeOrphans(partitions []partition) error {
	return removeWhere(filepath.Join(f.topicsDir(), "partitions"), func(dir string) bool {
		return !slices.ContainsFunc(partitions, func(p partition) bool { return p.dir == dir })
	})
}

// cutDamage truncates each segment after its last good batch. kfake would do
// that too, but would then append at the size that its snapshot has.
func (p partition) cutDamage(recordLoss func() error) error {
	segments, err := p.segments()
	if err != nil {
		return err
	}
	damaged := map[string]int64{}
	for _, path := range segments {
		_, size, err := measure(path)
		if err != nil {
			return err
		}
		if size < sizeOf(path) {
			damaged[path] = size
		}
	}
	if len(damaged) == 0 && !p.shrunk() {
		return nil
	}
	if err := recordLoss(); err != nil {
		return err
	}
	for path, size := range damaged {
		err = errors.Join(err, os.Truncate(path, size))
	}
	return errors.Join(err, unlessMissing(os.Remove(filepath.Join(p.dir, snapshotFile))))
}
