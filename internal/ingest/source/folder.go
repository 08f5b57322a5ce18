package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// folder is a local source under a filter. Its rules are shared by listing and
// opening, which must agree on what is a document.
type folder struct {
	source Source
	filter *Filter
	// ordinary holds the folders that were found not to be termflow's own.
	ordinary *recentFolders
}

// owns trusts a "no" for a moment, since asking costs more than reading a small file.
func (f folder) owns(name string, info fs.FileInfo) bool {
	if f.ordinary.has(name) {
		return false
	}
	if f.filter.ownsFolder(name, info) {
		return true
	}
	f.ordinary.add(name)
	return false
}

// recentFolders is a set that is emptied every second, and so does not grow with the source.
type recentFolders struct {
	mu    sync.Mutex
	since time.Time
	names map[string]bool
}

func (r *recentFolders) has(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.since) > time.Second {
		r.since, r.names = time.Now(), map[string]bool{}
	}
	return r.names[name]
}

// add must follow has.
func (r *recentFolders) add(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.names[name] = true
}

// notDocumentError is why a folder entry is passed over.
type notDocumentError string

func (n notDocumentError) Error() string { return string(n) }

const (
	errSpecialFile notDocumentError = "is not a regular file"
	errBrokenLink  notDocumentError = "is a link that leads nowhere"
	errOutsideLink notDocumentError = "is a link that leads outside the source"
	// Whatever such a link may lead to is listed under its own name, so
	// following it could only add copies and loops.
	errFolderLink notDocumentError = "is a link to a folder"
	errBehindLink notDocumentError = "lies behind a link to a folder"
	errOwnFile    notDocumentError = "lies in termflow's own storage"
)

// statRoot follows links, since the user named this path.
func (f folder) statRoot() (fs.FileInfo, error) {
	root := f.source.root
	info, err := os.Stat(root.path)
	switch {
	case isGone(err):
		return nil, f.source.missing()
	case err != nil:
		return nil, fmt.Errorf("cannot read the source: %w", err)
	case info.IsDir() && f.owns(root.path, info):
		return nil, ownStorage(f.source)
	case !info.IsDir() && !info.Mode().IsRegular():
		return nil, &UnreadableError{root.id(), "it is a pipe, socket or device", "save its content to a file and name that"}
	default:
		return info, nil
	}
}

// checkParents makes sure that a listing would descend to this path.
func (f folder) checkParents(relative string) error {
	for end, c := range []byte(relative) {
		if c != '/' {
			continue
		}
		parent := path.Join(f.source.root.path, relative[:end])
		info, err := os.Lstat(parent)
		switch {
		case err != nil:
			return err
		case info.Mode()&fs.ModeSymlink != 0:
			return errBehindLink
		case f.owns(parent, info):
			return errOwnFile
		}
	}
	return nil
}

// resolve finds the regular file that an entry stands for, and its path below
// the root: the entry's own, or a link's target.
func (f folder) resolve(relative string) (string, fs.FileInfo, error) {
	name := path.Join(f.source.root.path, relative)
	info, err := os.Lstat(name)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		relative, info, err = f.follow(name)
	}
	if err == nil && !info.Mode().IsRegular() {
		err = errSpecialFile
	}
	return relative, info, err
}

func (f folder) follow(link string) (string, fs.FileInfo, error) {
	info, err := os.Stat(link)
	if isGone(err) {
		return "", nil, errBrokenLink
	}
	if err != nil {
		return "", nil, err
	}
	target, err := filepath.EvalSymlinks(link)
	if err != nil {
		return "", nil, err
	}
	root, err := filepath.EvalSymlinks(f.source.root.path)
	if err != nil {
		return "", nil, err
	}
	relative, inside := Source{location{path: root}}.relative(location{path: target})
	switch {
	case !inside:
		return "", nil, errOutsideLink
	case info.IsDir():
		return "", nil, errFolderLink
	default:
		return relative, info, f.checkParents(relative)
	}
}

func isEmptyFolder(name string) bool {
	dir, err := os.OpenFile(name, openFlags, 0)
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// unreadable describes a failure that belongs to one file or folder. It returns
// nil for the others, such as an I/O error or too many open files.
func unreadable(l location, err error) *UnreadableError {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return &UnreadableError{l.id(), "permission denied", "let the user that runs termflow read it, or leave it out with --exclude"}
	case errors.Is(err, syscall.ENAMETOOLONG):
		return &UnreadableError{l.id(), "its path is too long for this system", "shorten it, or leave it out with --exclude"}
	default:
		return nil
	}
}

func fileObject(l location, info fs.FileInfo) Object {
	base36 := func(n int64) string { return strconv.FormatInt(n, 36) }
	fingerprint := "f1:" + base36(info.Size()) + ":" + base36(info.ModTime().UnixNano()) + ":" + base36(changeTime(info).UnixNano())
	return Object{ID: l.id(), Size: info.Size(), ModTime: info.ModTime().UTC(), Fingerprint: fingerprint}
}

// Should a file turn into a pipe after it was checked, opening must not hang.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK

func (r *Reader) openFile(ctx context.Context, l location, lastSize int64) (Object, io.ReadCloser, error) {
	f := folder{r.source, r.filter, &r.ordinary}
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
	if file := openWithoutLinks(path.Join(f.source.root.path, relative)); file != nil {
		return file, nil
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
