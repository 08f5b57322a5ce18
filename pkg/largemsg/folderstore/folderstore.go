// Package folderstore keeps large-message payloads as files. The object
// folder://bucket/key is the file bucket/key under the store's folder. No URI
// holds the folder's own path, so it may be moved or copied.
package folderstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/termflow/termflow/pkg/largemsg"
)

// Store is a [largemsg.Store] in a folder, which several processes may share.
// It never follows a link out of that folder.
type Store struct {
	dir       string
	sweepOnce sync.Once
}

// New returns a store in dir, which the first write creates.
func New(dir string) *Store { return &Store{dir: dir} }

// Scheme returns "folder".
func (s *Store) Scheme() string { return "folder" }

// Open implements [largemsg.Store].
func (s *Store) Open(ctx context.Context, at largemsg.Location) (io.ReadCloser, int64, error) {
	root, name, err := s.resolve(ctx, at)
	if err != nil {
		return nil, 0, err
	}
	defer root.Close()
	file, err := root.Open(name)
	if err != nil {
		return nil, 0, classify(err)
	}
	info, err := regular(file.Stat())
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// Stat implements [largemsg.Store].
func (s *Store) Stat(ctx context.Context, at largemsg.Location) (largemsg.Object, error) {
	root, name, err := s.resolve(ctx, at)
	if err != nil {
		return largemsg.Object{}, err
	}
	defer root.Close()
	info, err := regular(root.Stat(name))
	if err != nil {
		return largemsg.Object{}, err
	}
	return largemsg.Object{Key: at.Key, Size: info.Size(), Modified: info.ModTime()}, nil
}

// List implements [largemsg.Store].
func (s *Store) List(ctx context.Context, prefix largemsg.Location, visit func(largemsg.Object) error) error {
	// Any name under the prefix will do to check it and to find its folder.
	root, name, err := s.resolve(ctx, largemsg.Location{Bucket: prefix.Bucket, Key: prefix.Key + "x"})
	if err != nil {
		return unlessGone(err)
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), path.Dir(name), func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return unlessGone(err)
		}
		key := strings.TrimPrefix(name, prefix.Bucket+"/")
		if !entry.Type().IsRegular() || !strings.HasPrefix(key, prefix.Key) {
			return ctx.Err()
		}
		info, err := entry.Info()
		if err != nil {
			return unlessGone(err)
		}
		err = visit(largemsg.Object{Key: key, Size: info.Size(), Modified: info.ModTime()})
		return cmp.Or(err, ctx.Err())
	})
}

// Delete implements [largemsg.Store].
func (s *Store) Delete(ctx context.Context, bucket string, keys []string) error {
	for _, key := range keys {
		if err := s.remove(ctx, largemsg.Location{Bucket: bucket, Key: key}, (*os.Root).Remove); err != nil {
			return err
		}
	}
	return nil
}

// DeletePrefix implements [largemsg.Store].
func (s *Store) DeletePrefix(ctx context.Context, prefix largemsg.Location) error {
	if folder, whole := strings.CutSuffix(prefix.Key, "/"); whole {
		return s.remove(ctx, largemsg.Location{Bucket: prefix.Bucket, Key: folder}, removeFolder)
	}
	return s.List(ctx, prefix, func(o largemsg.Object) error {
		return s.Delete(ctx, prefix.Bucket, []string{o.Key})
	})
}

func removeFolder(root *os.Root, name string) error {
	if info, err := root.Stat(name); err != nil || !info.IsDir() {
		return err
	}
	return root.RemoveAll(name)
}

func (s *Store) remove(ctx context.Context, at largemsg.Location, remove func(*os.Root, string) error) error {
	root, name, err := s.resolve(ctx, at)
	if err != nil {
		return unlessGone(err)
	}
	defer root.Close()
	return unlessGone(remove(root, name))
}

// resolve opens the folder and names the object's file in it. A missing folder
// is not ErrNotFound: an unmounted disk is an outage, not a lost object.
func (s *Store) resolve(ctx context.Context, at largemsg.Location) (*os.Root, string, error) {
	if err := ctx.Err(); err != nil {
		return nil, "", err
	}
	name := at.Bucket + "/" + at.Key
	if _, err := filepath.Localize(name); err != nil || strings.HasPrefix(name, ".") {
		return nil, "", fmt.Errorf("%w: %q cannot be a file's name; avoid empty, . and .. segments", largemsg.ErrNotAllowed, name)
	}
	root, err := os.OpenRoot(s.dir)
	return root, name, err
}

func regular(info fs.FileInfo, err error) (fs.FileInfo, error) {
	if err == nil && !info.Mode().IsRegular() {
		return nil, largemsg.ErrNotFound
	}
	return info, classify(err)
}

func classify(err error) error {
	if gone(err) {
		return largemsg.ErrNotFound
	}
	return err
}

func unlessGone(err error) error {
	if gone(err) {
		return nil
	}
	return err
}

func gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}
