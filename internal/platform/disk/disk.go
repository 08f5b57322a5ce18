// Package disk holds what all who keep files must know about power cuts and full disks.
package disk

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// OutOfRoom reports whether an error comes from a full disk or a quota.
func OutOfRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Replace writes a file, so that after a power cut it is the old or the new one, whole.
// The caller sees to it that a path has one writer at a time.
func Replace(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := writeAndRename(file, path, write); err != nil {
		return err
	}
	dir := filepath.Dir(path)
	return Sync(dir, filepath.Dir(dir)) // the folder may be new too
}

// writeAndRename fills a temporary file and gives it its name, or else removes it.
func writeAndRename(file *os.File, path string, write func(io.Writer) error) error {
	buffer := bufio.NewWriter(file)
	err := errors.Join(write(buffer), buffer.Flush(), file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

// Sync syncs files and folders.
func Sync(paths ...string) error { return syncAll(paths, nil) }

// SyncExisting is Sync for paths that need not exist.
func SyncExisting(paths ...string) error { return syncAll(paths, fs.ErrNotExist) }

// syncAll overlaps the syncs, since a disk takes many at once in little more time than one.
func syncAll(paths []string, harmless error) error {
	const atOnce = 16
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, path := range paths {
		group.Go(func() error {
			if err := syncPath(path); !errors.Is(err, harmless) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if runtime.GOOS == "windows" { // which syncs neither folders nor files opened to read
		return nil
	}
	return file.Sync()
}
