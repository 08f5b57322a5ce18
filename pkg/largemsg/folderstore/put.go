package folderstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"time"

	"github.com/termflow/termflow/pkg/largemsg"
)

const (
	// partialFolder holds writes in progress. No bucket can have this name.
	partialFolder = ".partial"
	// A partial file untouched for this long was left by a crash.
	abandonedAfter = time.Hour

	folderMode = 0o750
	fileMode   = 0o640
)

// Put implements [largemsg.Store]. It syncs the file before renaming it into
// place, so that after a crash the object is whole or absent.
func (s *Store) Put(ctx context.Context, at largemsg.Location, body io.Reader, size int64) error {
	if err := os.MkdirAll(s.dir, folderMode); err != nil {
		return err
	}
	root, name, err := s.resolve(ctx, at)
	if err != nil {
		return err
	}
	defer root.Close()
	s.sweepOnce.Do(func() { sweepAbandoned(root) })

	partial := path.Join(partialFolder, rand.Text())
	err = cmp.Or(writeSynced(root, partial, body, size), ctx.Err())
	if err == nil {
		err = publish(root, partial, name)
	}
	if err != nil {
		_ = root.Remove(partial) // else a later sweep gets it
	}
	return err
}

func writeSynced(root *os.Root, name string, body io.Reader, size int64) error {
	if err := root.MkdirAll(path.Dir(name), folderMode); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	written, err := io.Copy(file, body)
	if err == nil && size >= 0 && written != size {
		err = fmt.Errorf("the body has %d bytes, not the %d announced", written, size)
	}
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func publish(root *os.Root, partial, name string) error {
	if err := root.MkdirAll(path.Dir(name), folderMode); err != nil {
		return err
	}
	if err := root.Rename(partial, name); err != nil {
		return err
	}
	// Any folder on the way may be new, made here or by a concurrent writer.
	for name != "." {
		name = path.Dir(name)
		if err := syncFolder(root, name); err != nil {
			return err
		}
	}
	return nil
}

func syncFolder(root *os.Root, name string) error {
	if runtime.GOOS == "windows" {
		return nil // folders cannot be synced there
	}
	folder, err := root.Open(name)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// sweepAbandoned is housekeeping; a failure must not fail a write.
func sweepAbandoned(root *os.Root) {
	entries, _ := fs.ReadDir(root.FS(), partialFolder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = root.Remove(path.Join(partialFolder, entry.Name()))
		}
	}
}
