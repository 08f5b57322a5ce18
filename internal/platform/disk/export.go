package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Export is Replace for a file that a user has named. It gets the usual permissions, or keeps
// those that it had, a link to it stays a link, and no other file of the user's is touched.
// A path that cannot be written fails before write is called.
func Export(path string, write func(io.Writer) error) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(target); err == nil {
		if !old.Mode().IsRegular() {
			return fmt.Errorf("cannot write %s: it is a folder or a device; name a file", path)
		}
		mode = old.Mode().Perm()
	}
	dir := filepath.Dir(target)
	file, err := os.OpenFile(filepath.Join(dir, ".termflow-"+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		err = writeAndRename(file, target, write)
	}
	// The temporary file's name would mean nothing to the user.
	if failure, ok := errors.AsType[*fs.PathError](err); ok && (file == nil || failure.Path == file.Name()) {
		return fmt.Errorf("cannot write %s: %w; check that the folder %s exists, is writable and has room", path, failure.Err, dir)
	}
	return err
}
