// Package datadir is the embedded mode's data folder: a Kafka-protocol broker,
// offloaded values and a search index, all on local disk.
//
// The broker and the index can each be open in only one process. Whichever
// process needs one first hosts it, and the others reach it over a Unix socket.
// When the host exits, the next to dial takes over.
package datadir

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/platform/observe"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded"
	"github.com/termflow/termflow/internal/search/remote"
)

// FormatVersion covers the folder's layout.
const FormatVersion = 1

// ErrBusy means that another process is writing to the folder.
var ErrBusy = errors.New("another termflow is writing to the data folder")

// Folder is an open data folder.
type Folder struct {
	path string
	// marker stays open, or a new folder's could get its identity.
	marker *os.File
	writer *flock.Flock
	watch  *flock.Flock
	broker *hosted
	index  *hosted
	// local is the index while this process hosts it.
	local *embedded.Index
}

// Exists reports whether path is a data folder.
func Exists(path string) bool { return exists(filepath.Join(path, source.DataMarker)) }

// Open opens a data folder, making one if there is none. It starts nothing yet.
func Open(path string) (*Folder, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = mark(path)
	}
	var marker *os.File
	if err == nil {
		marker, err = os.Open(filepath.Join(path, source.DataMarker))
	}
	if err != nil {
		return nil, fmt.Errorf("data folder %s: %w", path, err)
	}
	f := &Folder{path: path, marker: marker, writer: flock.New(filepath.Join(path, "writer.lock")), watch: flock.New(filepath.Join(path, "watch.lock"))}
	f.broker = newHosted(f, "kafka", f.serveBroker)
	f.index = newHosted(f, "index", f.serveIndex)
	return f, nil
}

func mark(path string) error {
	file := filepath.Join(path, source.DataMarker)
	var found struct{ Format int }
	err := readJSON(file, &found)
	if errors.Is(err, fs.ErrNotExist) || errors.As(err, new(*json.SyntaxError)) { // as after a power cut
		return create(path, file)
	}
	if err != nil {
		return fmt.Errorf("%w; check --data", err)
	}
	if found.Format > FormatVersion {
		return fmt.Errorf("it has format %d and this termflow knows up to %d; upgrade termflow", found.Format, FormatVersion)
	}
	return nil
}

func create(path, file string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return fmt.Errorf("%w; choose a writable place with --data", err)
	}
	if err := checkOwn(path); err != nil {
		return err
	}
	content := fmt.Appendf(nil, "{\"format\":%d}\n", FormatVersion)
	return errors.Join(os.WriteFile(file, content, 0o600), disk.Sync(file, path))
}

// checkOwn refuses a folder that holds others' files, since scans skip a data folder and reset empties it.
func checkOwn(path string) error {
	entries, err := os.ReadDir(path)
	foreign := func(e fs.DirEntry) bool {
		return !slices.Contains([]string{"cache", "lost+found", ".DS_Store"}, e.Name())
	}
	if slices.ContainsFunc(entries, foreign) && !Exists(path) {
		return errors.New("it holds other files; give --data a new or empty folder")
	}
	if err = unlessMissing(err); err != nil {
		return fmt.Errorf("%w; check --data", err)
	}
	return nil
}

// Check returns the error that Open would meet in what path holds now, and makes no folder.
func Check(path string) error {
	if Exists(path) {
		f, err := Open(path)
		if err != nil {
			return err
		}
		return f.Close()
	}
	if err := checkOwn(path); err != nil {
		return fmt.Errorf("data folder %s: %w", path, err)
	}
	return nil
}

// WasUsed reports whether path is a data folder in which a broker has left anything to start from.
func WasUsed(path string) bool {
	f := Folder{path: path}
	return Exists(path) && slices.ContainsFunc([]string{f.topicsDir(), f.topicsDir() + ".old", f.spareDir()}, exists)
}

// Gone reports whether the folder was removed or replaced while open. Nothing may be
// written by its path after that, since the next run may have begun a corpus there.
func (f *Folder) Gone() bool {
	opened, err := f.marker.Stat()
	if err != nil {
		return false // it is closed
	}
	now, err := os.Stat(f.marker.Name())
	return errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(opened, now)
}

// Path returns the folder's absolute path.
func (f *Folder) Path() string { return f.path }

// LockWriter makes this process the folder's one writer until Close, or
// returns ErrBusy.
func (f *Folder) LockWriter() error {
	// HasWriter holds the lock for an instant, which must not turn a writer away.
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	_, err := f.writer.TryLockContext(ctx, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w %s; wait for it, stop it, or use another --data", ErrBusy, f.path)
	}
	return err
}

// IsWriter reports whether this process is the folder's writer.
func (f *Folder) IsWriter() bool { return f.writer.Locked() }

// UnlockWriter lets another process be the writer.
func (f *Folder) UnlockWriter() error { return f.writer.Unlock() }

// HasWriter reports whether some process is the folder's writer.
func (f *Folder) HasWriter() bool { return isHeld(f.writer) }

// LockWatch tells other processes, until Close, that the writer follows rebuilds. Only HasWatch can hold it up.
func (f *Folder) LockWatch() error { return f.watch.Lock() }

// HasWatch reports whether some process has called LockWatch.
func (f *Folder) HasWatch() bool { return isHeld(f.watch) }

func isHeld(lock *flock.Flock) bool {
	probe := flock.New(lock.Path(), flock.SetFlag(os.O_RDONLY)) // which leaves no file in a folder that has been emptied
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist) // a lock that cannot be tried counts as held
}

// HasIndex reports whether an index is here. Dropping the last one leaves its catalog.
func (f *Folder) HasIndex() bool {
	entries, _ := os.ReadDir(filepath.Join(f.path, "index")) // a missing folder has none
	return slices.ContainsFunc(entries, fs.DirEntry.IsDir)
}

// Index returns the embedded index. The folder closes it.
func (f *Folder) Index(ctx context.Context) (search.Index, error) {
	if err := f.index.reach(ctx); err != nil {
		return nil, err
	}
	if f.index.hosting() {
		return f.local, nil
	}
	return remote.NewClient(f.index.dial), nil
}

func (f *Folder) serveIndex(listener net.Listener) (stop func() error, err error) {
	if f.local, err = embedded.Open(filepath.Join(f.path, "index")); err != nil {
		return nil, err
	}
	server := &http.Server{Handler: remote.Handler(f.local), ReadHeaderTimeout: time.Minute}
	ctx, stopServing := context.WithCancel(context.Background())
	var serving errgroup.Group
	// Other commands' requests may finish; their next one finds a new host.
	serving.Go(func() error { return observe.ServeUntilDone(ctx, server, listener, 5*time.Second) })
	return func() error {
		stopServing()
		return errors.Join(serving.Wait(), f.local.Close())
	}, nil
}

// Close stops whatever this process hosts. A writer also compacts the topics
// if they have grown enough to be worth it.
func (f *Folder) Close() error {
	defer f.marker.Close()
	var tidy func() error
	if f.IsWriter() && f.broker.hosting() && !f.Gone() && f.Grown(2) && f.Full() == nil {
		tidy = func() error { return f.compact(nil) }
	}
	indexClosed := make(chan error)
	go func() { indexClosed <- f.index.close(nil) }()
	return errors.Join(f.broker.close(tidy), <-indexClosed, f.watch.Close(), f.writer.Close())
}
