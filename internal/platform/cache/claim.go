package cache

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"
)

// Claim says which cache is wanted. Caches are numbered folders, so that
// instances and epochs on one machine need no roots of their own.
type Claim struct {
	Root string
	// Identity says whose data the cache holds.
	Identity string
	// Live holds the identities of other caches that are still needed, even while
	// nothing has them open. Any other that is not in use is deleted.
	Live []string
	// Memory is the most bytes that the open cache holds in buffers, or 0 for 96 MiB.
	Memory int64

	fs vfs.FS // a test's, in place of the system's
}

// identityFile, in a cache's folder, holds its versioned identity.
const identityFile = "stamp"

func versioned(identity string) string {
	return fmt.Sprintf("format %d, %s\n", formatVersion, identity)
}

// hold calls use with a locked folder that has the identity, and may be empty.
func (c Claim) hold(use func(dir string) error) error {
	dir, lock, err := c.lock()
	if err != nil {
		return fmt.Errorf("cannot keep a cache in %s; check --data: %w", c.Root, err)
	}
	defer lock.Close()
	if readIdentity(dir) != versioned(c.Identity) {
		if err := wipe(dir, versioned(c.Identity)); err != nil {
			return fmt.Errorf("cannot clear the cache in %s; check --data: %w", dir, err)
		}
	}
	return use(dir)
}

// lock prefers a folder that has the identity already, and otherwise takes a new one.
func (c Claim) lock() (string, *flock.Flock, error) {
	if err := errors.Join(os.MkdirAll(c.Root, 0o700), c.deleteRetired()); err != nil {
		return "", nil, err
	}
	for _, dir := range slices.Sorted(maps.Keys(Identities(c.Root))) {
		if lock, err := tryLock(dir, versioned(c.Identity)); lock != nil || err != nil {
			return dir, lock, err
		}
	}
	for slot := 0; ; slot++ {
		dir := filepath.Join(c.Root, strconv.Itoa(slot))
		if lock, err := tryLock(dir, ""); lock != nil || err != nil {
			return dir, lock, err
		}
	}
}

func (c Claim) deleteRetired() error {
	for dir, identity := range Identities(c.Root) {
		matches := func(live string) bool { return identity == versioned(live) }
		if identity == "" || matches(c.Identity) || slices.ContainsFunc(c.Live, matches) {
			continue
		}
		lock, err := tryLock(dir, identity)
		if lock != nil {
			err = errors.Join(os.RemoveAll(dir), lock.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tryLock returns no lock if the folder is in use or has another identity.
func tryLock(dir, identity string) (*flock.Flock, error) {
	lock := flock.New(dir + ".lock")
	if readIdentity(dir) != identity {
		return nil, nil //nolint:nilnil // locking it for an instant could turn its owner away
	}
	locked, err := lock.TryLock()
	if locked && readIdentity(dir) == identity {
		return lock, nil
	}
	return nil, errors.Join(err, lock.Close())
}

func readIdentity(dir string) string {
	identity, _ := os.ReadFile(filepath.Join(dir, identityFile))
	return string(identity)
}

func wipe(dir, identity string) error {
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, identityFile), []byte(identity), 0o600)
}

// Identities says whose data each of the caches under root holds, by folder.
func Identities(root string) map[string]string {
	identities := map[string]string{}
	entries, _ := os.ReadDir(root) // a missing root holds none
	for _, entry := range entries {
		if dir := filepath.Join(root, entry.Name()); entry.IsDir() {
			identities[dir] = readIdentity(dir)
		}
	}
	return identities
}
