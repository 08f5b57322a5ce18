// Package disk holds what all who keep files must know about power cuts and full disks.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// OutOfRoom reports whether an error comes from a full disk or a quota.
func OutOfRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Sync syncs those of the files and folders that exist. A disk takes many at
// once in little more time than one.
func Sync(paths ...string) error {
	const atOnce = 16
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, path := range paths {
		group.Go(func() error {
			file, err := os.Open(path)
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			} else if err != nil {
				return err
			}
			defer file.Close()
			if err := file.Sync(); runtime.GOOS != "windows" { // which syncs neither folders nor files opened to read
				return err
			}
			return nil
		})
	}
	return group.Wait()
}
