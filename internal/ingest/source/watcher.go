package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// ErrEventsLost means that a watcher no longer knows what has changed, and must be replaced.
var ErrEventsLost = errors.New("file events were lost")

// Change names a file or folder at which something has happened.
type Change struct {
	// Scope is the zero Source if only a listing of the whole source can tell what.
	Scope Source
	// Gone means that it was removed or renamed.
	Gone bool
}

// Watcher turns the events of the file system into changes of local sources. It
// is not safe for concurrent use.
type Watcher struct {
	events  *fsnotify.Watcher
	lost    chan struct{}
	sources []watched
	folders map[string]bool
	entries int // in those folders
}

type watched struct {
	source Source
	filter *Filter
	// top is the source's folder, or the one that holds its file. It is nil if there is none.
	top    fs.FileInfo
	isFile bool
}

// NewWatcher returns a watcher without sources. Close it afterwards.
func NewWatcher() *Watcher {
	return &Watcher{lost: make(chan struct{}, 1), folders: map[string]bool{}}
}

func (w *Watcher) start() (err error) {
	if w.events != nil {
		return nil
	}
	if w.events, err = fsnotify.NewWatcher(); err != nil {
		return err
	}
	// fsnotify may send an error while it holds the lock that Add needs.
	go func(errs <-chan error) {
		for range errs {
			select {
			case w.lost <- struct{}{}:
			default:
			}
		}
	}(w.events.Errors)
	return nil
}

// Close gives the watches back to the system.
func (w *Watcher) Close() {
	if w.events != nil {
		_ = w.events.Close() // nothing was written
	}
}

// Add listens to a local source, which need not exist. An error says why it gives no events, and the fix.
func (w *Watcher) Add(s Source, filter *Filter) error {
	added := watched{source: s, filter: filter}
	added.top, added.isFile = topOf(s)
	before := maps.Clone(w.folders)
	err := w.start()
	switch {
	case err != nil || added.top == nil:
	case !added.isFile:
		err = w.addTree(added, s.root.path)
	case isLink(s.root.path):
		err = errors.New("it is a link, whose target changes unseen; name the target instead")
	case !w.folders[path.Dir(s.root.path)]:
		err = w.addTree(added, path.Dir(s.root.path))
	}
	if err != nil {
		w.removeFolders(func(name string) bool { return !before[name] })
		return explainWatch(err)
	}
	w.sources = append(w.sources, added)
	return nil
}

// topOf has a file watched through its folder, since an editor saves by putting another in its place.
func topOf(s Source) (top fs.FileInfo, isFile bool) {
	top, err := os.Stat(s.root.path)
	if err == nil && !top.IsDir() {
		top, _ = os.Stat(path.Dir(s.root.path))
		return top, true
	}
	return top, false
}

func isLink(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func explainWatch(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return errors.New("it has more folders than this user may watch; raise fs.inotify.max_user_watches with sysctl, or leave some out with --exclude")
	case errors.Is(err, syscall.EMFILE):
		return errors.New("this user has too many watchers or open files; raise ulimit -n, or fs.inotify.max_user_instances with sysctl")
	}
	return err
}

// addTree watches the folders into which a listing of the source descends, from one of them down. For a file, that is its own folder alone.
func (w *Watcher) addTree(s watched, top string) error {
	return walkDir(top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // a scan names what cannot be read
		}
		w.entries++
		if w.entries > mostWatchedEntries {
			return fmt.Errorf("this system would keep each of its files open, and they number over %d; leave some out with --exclude", mostWatchedEntries)
		}
		if !entry.IsDir() {
			return nil
		}
		info, err := entry.Info()
		if err != nil || name != top && !s.concerns(location{path: name}, true) || s.filter.ownsFolder(name, info) {
			return fs.SkipDir
		}
		return w.addFolder(name)
	})
}

func (w *Watcher) addFolder(name string) error {
	if isRemote(name) {
		return fmt.Errorf("the file system of %s may not report changes that are made elsewhere; for events, keep the files on a local disk", escape(name))
	}
	w.folders[name] = true
	// One that is gone or locked is added once an event says that this has changed.
	if err := w.events.Add(name); err != nil && !isGone(err) && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

func (w *Watcher) removeFolders(chosen func(name string) bool) {
	for name := range w.folders {
		if chosen(name) {
			_ = w.events.Remove(name) // the system may have dropped it already
			delete(w.folders, name)
		}
	}
}

// Moved reports whether a source is no longer the folder that is watched. No event tells
// of a mount, of a link that was pointed elsewhere, or of a missing source that has appeared.
func (w *Watcher) Moved() bool {
	return slices.ContainsFunc(w.sources, func(s watched) bool {
		top, _ := topOf(s.source)
		return (top != nil || s.top != nil) && !os.SameFile(top, s.top)
	})
}

// Next waits for a change until a deadline, and reports false if there was none.
// Its error is ErrEventsLost or the context's.
func (w *Watcher) Next(ctx context.Context, deadline time.Time) (Change, bool, error) {
	var events <-chan fsnotify.Event
	if w.events != nil {
		events = w.events.Events
	}
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return Change{}, false, ctx.Err()
		case <-timer.C:
			return Change{}, false, nil
		case <-w.lost:
			return Change{}, false, ErrEventsLost
		case event := <-events:
			if change, matters, err := w.interpret(event); matters || err != nil {
				return change, matters, err
			}
		}
	}
}

// interpret also keeps the watches in step with the folders.
func (w *Watcher) interpret(event fsnotify.Event) (change Change, matters bool, err error) {
	at := location{path: path.Clean(event.Name)}
	change = Change{Scope: Source{at}, Gone: event.Has(fsnotify.Remove | fsnotify.Rename)}
	isFolder := w.folders[at.path]
	switch {
	case isFolder && event.Op == fsnotify.Write: // its entries have events of their own
		return change, false, nil
	case isFolder && event.Has(fsnotify.Rename): // the watches below it would keep their old names
		w.removeFolders(func(name string) bool { return name == at.path || strings.HasPrefix(name, at.path+"/") })
	case change.Gone:
		delete(w.folders, at.path)
	case event.Op != fsnotify.Write:
		info, err := os.Lstat(at.path)
		isFolder = err == nil && info.IsDir()
		if err == nil && !isFolder && !info.Mode().IsRegular() {
			change.Scope = Source{} // what a link stands for depends on the source around it
		}
	}
	for _, s := range w.sources {
		// A link may have taken a folder's place, whatever the patterns say of a file with its name.
		if !s.concerns(at, isFolder) && (change.Scope != Source{} || !s.concerns(at, true)) {
			continue
		}
		matters = true
		if at == s.source.root && !s.isFile && change.Gone {
			return change, false, ErrEventsLost
		}
		if isFolder && !change.Gone && w.addTree(s, at.path) != nil {
			return change, false, ErrEventsLost // the next watcher will say why
		}
	}
	return change, matters, nil
}

// concerns reports whether a listing of the source would yield a file, or descend into a folder.
func (s watched) concerns(at location, isFolder bool) bool {
	if !isFolder {
		return s.filter.allows(s.source, at)
	}
	relative, inside := s.source.relative(at)
	return inside && !s.filter.owns(at) && (relative == "" || !s.filter.rejectsPath(relative, true))
}
