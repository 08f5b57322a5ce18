package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Should a file turn into a pipe after it was checked, opening must not hang.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK

func (r *Reader) openFile(ctx context.Context, l location, lastSize int64) (Object, io.ReadCloser, error) {
	f := folder{r.source, r.filter}
	root, err := f.statRoot()
	if err != nil {
		return Object{}, nil, err
	}
	target, info, err := f.find(l, root)
	if err != nil {
		return Object{}, nil, r.fileError(f, l, err)
	}
	r.devices.Store(f.source, deviceOf(root))
	file, err := f.open(target)
	if err != nil {
		return fileObject(l, info), nil, r.fileError(f, l, err)
	}
	content, err := newSnapshot(ctx, file, l, lastSize)
	if err != nil {
		_ = file.Close()
		return fileObject(l, info), nil, r.fileError(f, l, err)
	}
	return fileObject(l, content.opened), content, nil
}

// find returns the path, below the root, of the file that l stands for. It is
// empty when the source is that file.
func (f folder) find(l location, root fs.FileInfo) (string, fs.FileInfo, error) {
	relative, _ := f.source.relative(l)
	if relative == "" {
		if root.IsDir() {
			return "", nil, errSpecialFile
		}
		return "", root, nil
	}
	if err := f.checkParents(relative); err != nil {
		return "", nil, err
	}
	return f.resolve(relative)
}

// open goes through os.Root, so that a link swapped in after the checks still
// cannot lead outside.
func (f folder) open(relative string) (*os.File, error) {
	if relative == "" {
		return os.OpenFile(f.source.root.path, openFlags, 0)
	}
	root, err := os.OpenRoot(f.source.root.path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(relative, openFlags, 0)
}

// fileError sorts an error into its class. It looks at the root again, which
// may be what has gone or been locked.
func (r *Reader) fileError(f folder, l location, err error) error {
	root, rootErr := f.statRoot()
	if rootErr != nil {
		return rootErr
	}
	if reason, ok := errors.AsType[notDocumentError](err); ok {
		return notFound(l, string(reason))
	}
	if isGone(err) {
		switch device, known := r.devices.Load(f.source); {
		case !isEmptyFolder(f.source.root.path):
			return notFound(l, "does not exist")
		case known && device != deviceOf(root): // a vanished disk leaves its mount point, on another device
			return classify(ErrNoSource, "%s is an empty mount point: mount its disk again", f.source)
		}
		return classify(ErrEmptySource, "%s does not exist", l.id())
	}
	problem := unreadable(l, err)
	if problem == nil {
		return fmt.Errorf("cannot read %s: %w", l.id(), err)
	}
	if root.IsDir() {
		// A locked root is like wrong credentials: it says nothing about one file.
		dir, err := os.Open(f.source.root.path + "/.")
		if err != nil {
			return fmt.Errorf("cannot read the source: %w", err)
		}
		_ = dir.Close()
	}
	return problem
}
