package datadir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/termflow/termflow/internal/platform/disk"
)

// writeSynced replaces a file, in a folder that may not exist yet.
func writeSynced(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return disk.Replace(path, write)
}

func writeBytesSynced(path string, content []byte) error {
	return writeSynced(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// syncTree syncs a folder, its name, and all that it holds.
func syncTree(root string) error {
	paths := []string{filepath.Dir(root)}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	return errors.Join(err, disk.SyncExisting(paths...))
}

// sizeOf adds up some files, or those under some folders. They may change
// meanwhile, so a missing one counts as empty.
func sizeOf(roots ...string) (size int64) {
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				size += info.Size()
			}
			return nil
		})
	}
	return size
}

// copyFrom copies up to most bytes of some files laid end to end, beginning at a byte.
func copyFrom(to io.Writer, from, most int64, paths ...string) error {
	for _, path := range paths {
		if size := sizeOf(path); from >= size {
			from -= size
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		copied, err := io.Copy(to, io.NewSectionReader(file, from, most))
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		from, most = 0, most-copied
	}
	return nil
}

// removeWhere removes the chosen entries of a folder, which need not exist.
func removeWhere(dir string, chosen func(path string) bool) error {
	entries, err := os.ReadDir(dir)
	err = unlessMissing(err)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); chosen(path) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
