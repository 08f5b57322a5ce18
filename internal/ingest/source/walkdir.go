package source

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/platform/disk"
)

// entriesAtOnce is how many entries of a folder are read at a time.
const entriesAtOnce = 256

// walkDir is filepath.WalkDir for folders of any size. That one reads all of a folder's
// entries into memory before it visits the first. A root that is a link is followed.
func walkDir(root string, visit fs.WalkDirFunc) error {
	info, err := os.Stat(root)
	if err != nil {
		return unlessSkip(visit(root, nil, err))
	}
	return walkEntry(root, fs.FileInfoToDirEntry(info), visit)
}

func unlessSkip(err error) error {
	if errors.Is(err, fs.SkipDir) {
		return nil
	}
	return err
}

func walkEntry(name string, entry fs.DirEntry, visit fs.WalkDirFunc) error {
	if err := visit(name, entry, nil); err != nil || !entry.IsDir() {
		return unlessSkip(err)
	}
	unread, err := eachEntry(name, func(inner fs.DirEntry) error { return walkEntry(path.Join(name, inner.Name()), inner, visit) })
	if err == nil && unread != nil {
		return unlessSkip(visit(name, entry, unread))
	}
	return err
}

// eachEntry passes a folder's first entries at once, for a caller that wants only one. The rest
// are sorted on disk, since all that follows is quickest in order. unread is why any were left out.
func eachEntry(folder string, use func(fs.DirEntry) error) (unread, err error) {
	dir, unread := os.OpenFile(folder, openFlags, 0)
	if unread != nil {
		return unread, nil
	}
	defer dir.Close()
	first, unread := dir.ReadDir(entriesAtOnce)
	slices.SortFunc(first, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range first {
		if err := use(entry); err != nil {
			return nil, err
		}
	}
	var rest disk.SortedMap
	defer rest.Clear()
	for unread == nil && rest.Err() == nil {
		unread = readNames(dir, &rest)
	}
	for name, kind := range rest.Range("") {
		if err := use(sortedEntry{folder, name, fs.FileMode(binary.BigEndian.Uint32(kind))}); err != nil {
			return nil, err
		}
	}
	if errors.Is(unread, io.EOF) {
		unread = nil
	}
	return unread, rest.Err()
}

func readNames(dir *os.File, into *disk.SortedMap) error {
	entries, err := dir.ReadDir(entriesAtOnce)
	for _, entry := range entries {
		into.Put(entry.Name(), binary.BigEndian.AppendUint32(nil, uint32(entry.Type())))
	}
	return err
}

// sortedEntry is a folder's entry that has come back from the disk.
type sortedEntry struct {
	folder, name string
	kind         fs.FileMode
}

func (e sortedEntry) Name() string               { return e.name }
func (e sortedEntry) IsDir() bool                { return e.kind.IsDir() }
func (e sortedEntry) Type() fs.FileMode          { return e.kind }
func (e sortedEntry) Info() (fs.FileInfo, error) { return os.Lstat(path.Join(e.folder, e.name)) }
