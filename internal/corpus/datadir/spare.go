package datadir

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// Most topics can be filled again from the sources. Those that cannot have a
// second copy under spare/, as has the list of topics, so that damage to any one
// file loses nothing.

func (f *Folder) spareDir() string { return filepath.Join(f.path, "spare") }

// spareOf is named by the topic's id, so it cannot pass for a recreated topic's.
func (f *Folder) spareOf(p partition) string {
	return filepath.Join(f.spareDir(), fmt.Sprintf("%x-%d.dat", p.topicID, p.index))
}

// withFiles keeps other processes from copying, mending or swapping the topics' files.
func (f *Folder) withFiles(use func() error) error {
	lock := flock.New(filepath.Join(f.path, "files.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(use(), lock.Close())
}

// SyncTopics syncs what has been written to these topics, and to their spares.
// It works in any process, whichever hosts the broker.
func (f *Folder) SyncTopics(topics ...string) error {
	return f.withFiles(func() error {
		partitions, err := readPartitions(f.topicsDir())
		if err != nil {
			return err
		}
		for _, p := range partitions {
			if !slices.Contains(topics, p.topic) {
				continue
			}
			if err := f.updateSpare(p); err != nil {
				return err
			}
		}
		return f.updateSpareList(partitions)
	})
}

func (f *Folder) updateSpare(p partition) error {
	segments, err := p.segments()
	if len(segments) == 0 {
		return err
	}
	spare, err := os.Stat(f.spareOf(p))
	if err == nil && spare.Size() == sizeOf(segments...) && !slices.ContainsFunc(segments, func(path string) bool {
		segment, err := os.Stat(path)
		return err != nil || segment.ModTime().After(spare.ModTime())
	}) {
		return nil
	}
	if err := disk.SyncExisting(append([]string{p.dir, filepath.Dir(p.dir), f.topicsDir()}, segments...)...); err != nil {
		return err
	}
	if extended, err := extendSpare(f.spareOf(p), segments); extended || err != nil {
		return err
	}
	return writeSynced(f.spareOf(p), copyBatches(segments, everyBatch))
}

// extendSpare appends what the segments have gained, so that a push costs its own size. It reports false if
// the spare is not their start, as after a compaction. That moves every later batch, so comparing
// the spare's end is enough if it takes in a batch's header, which has the batch's offset.
func extendSpare(path string, segments []string) (extended bool, err error) {
	const overlap = kafka.MaxRecordBytes + 64<<10
	spare, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return false, unlessMissing(err)
	}
	defer func() { err = errors.Join(err, spare.Close()) }()
	from := max(sizeOf(path)-overlap, 0)
	var end bytes.Buffer
	if err := copyFrom(&end, from, math.MaxInt64, path); err != nil {
		return false, err
	}
	var current bytes.Buffer
	if err := copyFrom(&current, from, int64(end.Len()), segments...); err != nil || !bytes.Equal(current.Bytes(), end.Bytes()) {
		return false, err
	}
	err = copyFrom(spare, from+int64(end.Len()), math.MaxInt64, segments...) // a batch that is being written is completed next time
	return true, errors.Join(err, os.Chtimes(path, time.Time{}, time.Now()), spare.Sync())
}

// updateSpareList copies the list of topics, and deletes the spares of topics that are gone.
func (f *Folder) updateSpareList(partitions []partition) error {
	spareList := filepath.Join(f.spareDir(), topicsFile)
	list, err := os.ReadFile(filepath.Join(f.topicsDir(), topicsFile))
	if err != nil {
		return err
	}
	sameTopic := func(a, b partition) bool { return bytes.Equal(a.topicID, b.topicID) }
	if spared, err := readPartitions(f.spareDir()); err == nil && slices.EqualFunc(spared, partitions, sameTopic) {
		return nil
	}
	err = removeWhere(f.spareDir(), func(path string) bool {
		return path != spareList && !slices.ContainsFunc(partitions, func(p partition) bool { return f.spareOf(p) == path })
	})
	return errors.Join(err, writeBytesSynced(spareList, list))
}

// restoreFromSpare replaces a partition that ends before its spare does. A spare
// that is damaged itself is dropped, for the next SyncTopics to write again.
func (f *Folder) restoreFromSpare(p partition, recordLoss func() error) error {
	spare := f.spareOf(p)
	if !exists(spare) {
		return nil
	}
	segments, listErr := p.segments()
	end, _, err := measure(segments...)
	spareEnd, spareSize, spareErr := measure(spare)
	if err := errors.Join(listErr, err, spareErr); err != nil {
		return err
	}
	if spareEnd > end {
		if err := recordLoss(); err != nil {
			return err
		}
		return p.replace(copyBatches([]string{spare}, everyBatch))
	}
	if spareSize < sizeOf(spare) {
		return os.Remove(spare)
	}
	return nil
}
