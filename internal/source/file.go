package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

const (
	// File systems stamp changes with a clock that ticks this slowly at worst:
	// with the kernel's timer, or every two seconds on FAT.
	fineTick   = 20 * time.Millisecond
	coarseTick = 2 * time.Second

	// Should a file turn into a pipe after it was checked, opening must not hang.
	openFlags = os.O_RDONLY | syscall.O_NONBLOCK
)

func (r *Reader) getFile(ctx context.Context, f folder, l location, read bool) (Object, io.ReadCloser, error) {
	root, err := f.statRoot()
	if err != nil {
		return Object{}, nil, err
	}
	target, info, err := f.find(l, root)
	if err != nil {
		return Object{}, nil, r.fileError(f, l, err)
	}
	r.rememberDevice(f.source, root)
	if !read {
		return fileObject(l, info), nil, nil
	}
	file, err := f.open(target)
	if err != nil {
		return fileObject(l, info), nil, r.fileError(f, l, err)
	}
	if info, err = settledStat(ctx, file); err != nil {
		_ = file.Close()
		return Object{}, nil, r.fileError(f, l, err)
	}
	return fileObject(l, info), &stableFile{file: file, at: l, opened: info}, nil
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
	defer func() { _ = root.Close() }()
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
		if r.unmounted(f.source, root) {
			return classify(ErrNoSource, "%s is an empty mount point: mount its disk again", f.source)
		}
		return notFound(l, "does not exist")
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

// settledStat lets the tick in which the file last changed run out. A second
// edit within that tick would leave the fingerprint as it is, and go unseen.
func settledStat(ctx context.Context, file *os.File) (fs.FileInfo, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errSpecialFile
	}
	changed, tick := changeTime(info), fineTick
	if changed.Nanosecond() == 0 {
		tick = coarseTick
	}
	age := time.Since(changed)
	if age < 0 || age >= tick {
		return info, nil
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(tick - age):
		return file.Stat()
	}
}

// stableFile fails the read that completes the content if the file has changed
// since it was opened.
type stableFile struct {
	file   *os.File
	at     location
	opened fs.FileInfo
	read   int64
}

func (s *stableFile) Read(p []byte) (int, error) {
	n, err := s.file.Read(p)
	s.read += int64(n)
	// A caller that knows the size may never read on to the end of the file.
	completes := n > 0 && s.read >= s.opened.Size()
	endsEarly := errors.Is(err, io.EOF) && s.read < s.opened.Size()
	if completes || endsEarly {
		if err := s.check(); err != nil {
			return 0, err // with the bytes, io.ReadFull would drop the error
		}
	}
	return n, err
}

func (s *stableFile) check() error {
	now, err := s.file.Stat()
	if err != nil {
		return err
	}
	if now.Size() != s.opened.Size() || !now.ModTime().Equal(s.opened.ModTime()) || !changeTime(now).Equal(changeTime(s.opened)) {
		return fmt.Errorf("%s %w", s.at.id(), ErrChanged)
	}
	return nil
}

func (s *stableFile) Close() error { return s.file.Close() }
