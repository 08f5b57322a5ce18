package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Compact drops superseded and expired records now, if this process hosts the
// broker. Clients wait meanwhile.
func (f *Folder) Compact() error { return f.broker.pause(f.compact) }

// compactIfGrown compacts once the topics have doubled, so that the cost stays
// in proportion to what was written. The first load has little to drop, and
// only sets the baseline.
func (f *Folder) compactIfGrown() error {
	const worthwhile = 8 << 20
	stored, err := os.ReadFile(f.topicsDir() + ".size")
	baseline, parseErr := strconv.ParseInt(string(stored), 10, 64)
	if err != nil || parseErr != nil {
		return f.noteSize()
	}
	size, err := sizeOf(f.topicsDir())
	if err != nil || size < 2*baseline+worthwhile {
		return err
	}
	return f.compact()
}

func (f *Folder) noteSize() error {
	size, err := sizeOf(f.topicsDir())
	return errors.Join(err, os.WriteFile(f.topicsDir()+".size", strconv.AppendInt(nil, size, 10), 0o600))
}

// compact works on a copy and swaps it in, so the topics are whole at any moment.
func (f *Folder) compact() error {
	current, next, old := f.topicsDir(), f.topicsDir()+".next", f.topicsDir()+".old"
	if err := errors.Join(os.RemoveAll(next), os.CopyFS(next, os.DirFS(current))); err != nil {
		return errors.Join(fmt.Errorf("cannot compact the topics: %w", err), os.RemoveAll(next))
	}
	var trouble troubleLog
	cluster, err := newCluster(next, kfake.ListenFn(new(kfake.VirtualNetwork).Listen), kfake.WithLogger(&trouble))
	if err != nil {
		return err
	}
	cluster.Compact()
	cluster.ApplyRetention()
	cluster.Close()
	if message := trouble.first.Load(); message != nil {
		return errors.Join(fmt.Errorf("cannot compact the topics: %s", *message), os.RemoveAll(next))
	}
	if err := os.Rename(current, old); err != nil {
		return err
	}
	return errors.Join(os.Rename(next, current), f.recoverCompaction(), f.noteSize())
}

// recoverCompaction clears up after a compaction, finished or not.
func (f *Folder) recoverCompaction() error {
	current, old := f.topicsDir(), f.topicsDir()+".old"
	if _, err := os.Stat(current); errors.Is(err, fs.ErrNotExist) {
		if err := os.Rename(old, current); err != nil && !errors.Is(err, fs.ErrNotExist) {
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

func sizeOf(dir string) (int64, error) {
	var size int64
	err := filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
