package source

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func watcherOn(t *testing.T, dir string, options FilterOptions) (*Watcher, error) {
	t.Helper()
	s, parseErr := Parse(dir)
	filter, filterErr := NewFilter(options)
	if err := errors.Join(parseErr, filterErr); err != nil {
		t.Fatal(err)
	}
	w := NewWatcher()
	t.Cleanup(w.Close)
	return w, w.Add(s, filter)
}

func TestOnlyTheFoldersThatAListingEntersAreWatched(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a/b", ".git/objects", "a/node_modules/x", "data/topics"} {
		must(t, os.MkdirAll(dir+"/"+name, 0o700))
	}
	must(t, os.WriteFile(dir+"/data/"+DataMarker, nil, 0o600))
	w, err := watcherOn(t, dir, FilterOptions{Exclude: []string{"node_modules/"}})
	if got := w.events.WatchList(); err != nil || len(got) != 3 || !w.folders[dir+"/a/b"] {
		t.Errorf("watching %v, %v", got, err)
	}
}

func TestALinkInAFoldersPlaceAsksForAFullScan(t *testing.T) {
	dir := t.TempDir()
	w, err := watcherOn(t, dir, FilterOptions{Include: []string{"*.txt"}})
	must(t, err)
	must(t, os.Symlink(t.TempDir(), dir+"/notes"))
	if change, heard, err := w.Next(t.Context(), time.Now().Add(10*time.Second)); !heard || change != (Change{}) {
		t.Errorf("got %+v, %v, %v", change, heard, err)
	}
}

func TestAQueueThatOverflowsIsReported(t *testing.T) {
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	must(t, err)
	queue, err := strconv.Atoi(strings.TrimSpace(string(limit)))
	must(t, err)
	dir := t.TempDir()
	files := []string{dir + "/a", dir + "/b"} // in turns, since the kernel merges equal events
	for _, name := range files {
		must(t, os.WriteFile(name, nil, 0o600))
	}
	w, err := watcherOn(t, dir, FilterOptions{})
	must(t, err)
	const fsnotifyBuffer = 4096
	for i := range queue + 2*fsnotifyBuffer {
		must(t, os.Chmod(files[i%2], 0o600))
	}
	for more := true; more; {
		_, more, err = w.Next(t.Context(), time.Now().Add(time.Minute))
	}
	if !errors.Is(err, ErrEventsLost) {
		t.Errorf("got %v", err)
	}
}

func TestASourceThatCannotBeWatchedNamesTheFix(t *testing.T) {
	if _, err := watcherOn(t, "/proc/sys/fs/inotify", FilterOptions{}); !strings.Contains(fmt.Sprint(err), "local disk") {
		t.Errorf("on a file system without events: %v", err)
	}
	if err := explainWatch(fmt.Errorf("add: %w", syscall.ENOSPC)); !strings.Contains(err.Error(), "fs.inotify.max_user_watches") {
		t.Errorf("at the limit: %v", err)
	}
}

func TestAnEditRightAfterAReadingChangesTheFingerprint(t *testing.T) {
	name := t.TempDir() + "/a"
	s, err := Parse(name)
	must(t, err)
	reader, last := NewReader(nil), ""
	reader.Confine(s, nil)
	for i := range 30 {
		must(t, os.WriteFile(name, []byte{byte(i)}, 0o600))
		object, content, err := reader.Open(t.Context(), s.String(), 0)
		must(t, err)
		must(t, content.Close())
		if object.Fingerprint == last {
			t.Fatalf("edit %d kept the fingerprint %s", i, last)
		}
		last = object.Fingerprint
	}
}
