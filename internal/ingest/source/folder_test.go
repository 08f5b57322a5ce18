package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// tree makes a folder of files, each holding its own name.
func tree(tb testing.TB, names ...string) string {
	tb.Helper()
	root := tb.TempDir()
	for _, name := range names {
		check(tb, os.MkdirAll(filepath.Dir(root+"/"+name), 0o755))
		check(tb, os.WriteFile(root+"/"+name, []byte(name), 0o644))
	}
	return root
}

func readerOf(path string) *Reader {
	r := NewReader(nil)
	r.Confine(must(Parse(path)), nil)
	return r
}

// described is the version of a file that a listing shows now.
func described(t *testing.T, path string) Object {
	t.Helper()
	objects, _, err := list(t, NewReader(nil), must(Parse(path)), nil)
	check(t, err)
	return objects[0]
}

// withoutRoot makes permissions count when the tests run as root, as in CI.
func withoutRoot(t *testing.T) {
	t.Helper()
	if os.Geteuid() == 0 {
		const nobody = 65534
		t.Setenv("TMPDIR", "/tmp")
		check(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { check(t, syscall.Seteuid(0)) })
	}
}

func lock(t *testing.T, path string, mode fs.FileMode) {
	t.Helper()
	check(t, os.Chmod(path, mode))
	t.Cleanup(func() { check(t, os.Chmod(path, 0o700)) })
}

func TestAnyFileNameHasAnIDThatOpens(t *testing.T) {
	names := []string{"a b+%20#?.txt", "line\nbreak", `back\slash`, "日本語/é.txt", "caf\ufffdE9", "..a/.b"}
	ids := append([]string{"caf\ufffdEF\ufffdBF\ufffdBDE9", "..a/.b"}, names[:4]...)
	if runtime.GOOS == "linux" { // macOS refuses such names
		names, ids = append(names, "caf\xe9", "\xff/x"), append(ids, "caf\ufffdE9", "\ufffdFF/x")
	}
	wantListed(t, NewReader(nil), must(Parse(tree(t, names...))), must(NewFilter(FilterOptions{Hidden: true})), ids...)
}

func TestAFileNamedAsTheSourceIsNeverFiltered(t *testing.T) {
	filter := must(NewFilter(FilterOptions{Include: []string{"*.pdf"}}))
	wantListed(t, NewReader(nil), must(Parse(tree(t, ".notes")+"/.notes")), filter, "")
}

func TestLinksAndSpecialFiles(t *testing.T) {
	base := tree(t, "docs/sub/a.txt", "docs/..data/mounted.txt", "docs2/secret.txt")
	root := base + "/docs"
	passedOver := map[string]string{
		"loop": "loop", "broken": "absent", "sub/up": "..", "again": "sub",
		"escape": "../docs2/secret.txt", "escape-folder": base + "/docs2", "to-pipe": "pipe",
	}
	for link, target := range passedOver {
		check(t, os.Symlink(target, root+"/"+link))
	}
	check(t, syscall.Mkfifo(root+"/pipe", 0o600))
	check(t, os.Symlink("..data/mounted.txt", root+"/relative.txt"))
	check(t, os.Symlink(root+"/sub/a.txt", root+"/absolute.txt"))
	check(t, os.Symlink(root, base+"/current"))

	for _, path := range []string{root, base + "/current"} {
		r, s := NewReader(nil), must(Parse(path))
		listing := wantListed(t, r, s, nil, "sub/a.txt", "relative.txt", "absolute.txt")
		if len(listing.Skipped) != len(passedOver)+1 || len(listing.Unreadable) != 0 {
			t.Errorf("skipped %v, unreadable %v", listing.Skipped, listing.Unreadable)
		}
		for _, skipped := range listing.Skipped {
			_, _, err := read(t, r, skipped.ID)
			wantClass(t, err, "not found", strings.TrimPrefix(skipped.Reason, "it"))
		}
		for name, class := range map[string]string{
			"escape-folder/secret.txt": "not found", "again/a.txt": "not found", "sub": "not found", "sub/a.txt/x": "not found",
			"../docs2/secret.txt": "not allowed", "sub/../sub/a.txt": "not allowed",
		} {
			_, _, err := read(t, r, s.String()+"/"+name)
			wantClass(t, err, class, name)
		}
	}
	_, _, err := list(t, NewReader(nil), must(Parse(root+"/pipe")), nil)
	wantClass(t, err, "unreadable", "pipe")
	_, _, err = read(t, NewReader(nil), "file://"+root+"/sub/a.txt")
	wantClass(t, err, "not allowed", "outside the configured sources")
}

func TestOwnStorageIsNeverRead(t *testing.T) {
	base := tree(t, "docs/a.txt", "docs/blobs/1", "docs/blobs2/b.txt", "docs/state/"+DataMarker, "docs/state/log/1")
	check(t, os.Symlink("docs", base+"/alias"))
	check(t, os.Symlink("state/log/1", base+"/docs/link"))
	filter := must(NewFilter(FilterOptions{}, "", base+"/alias/blobs"))
	r := NewReader(nil)
	wantListed(t, r, must(Parse(base+"/docs")), filter, "a.txt", "blobs2/b.txt")
	for _, name := range []string{"blobs/1", "state/log/1", "link"} {
		_, _, err := read(t, r, "file://"+base+"/docs/"+name)
		wantClass(t, err, "not found", "own storage")
	}
	for _, name := range []string{"docs/state", "docs/blobs", "alias/blobs/1"} {
		_, _, err := list(t, r, must(Parse(base+"/"+name)), filter)
		wantClass(t, err, "not allowed", "--data")
	}
}

func TestUnreadablePartsAreNamedAndTheRestGoesOn(t *testing.T) {
	withoutRoot(t)
	root := tree(t, "locked/a.txt", "locked2/b.txt", "unsearchable/c.txt", "z.txt")
	lock(t, root+"/locked", 0)
	lock(t, root+"/unsearchable", 0o400)
	r, s := NewReader(nil), must(Parse(root))
	listing := wantListed(t, r, s, nil, "locked2/b.txt", "z.txt")
	if len(listing.Unreadable) != 2 || listing.Unreadable[0].ID != s.String()+"/locked" {
		t.Errorf("got %v", listing.Unreadable)
	}
	for name, want := range map[string]bool{"/locked/a.txt": false, "/unsearchable/c.txt": false, "/locked2/gone.txt": true, "2/x": false} {
		if listing.Covers(s.String()+name) != want {
			t.Errorf("covers %s: %v", name, !want)
		}
	}

	lock(t, root+"/z.txt", 0)
	object, _, err := read(t, r, s.String()+"/z.txt")
	wantClass(t, err, "unreadable", "permission denied")
	if object != described(t, root+"/z.txt") {
		t.Errorf("the failure describes %+v", object)
	}

	lock(t, root, 0)
	_, _, err = read(t, r, s.String()+"/locked2/b.txt")
	wantClass(t, err, "outage", "permission denied")
	_, _, err = list(t, r, s, nil)
	wantClass(t, err, "unreadable", "permission denied")
}

func TestAVanishedSourceIsNotADeletion(t *testing.T) {
	root := tree(t, "docs/a.txt", "a b/x") + "/docs"
	r, s, id := readerOf(root), must(Parse(root)), "file://"+root+"/a.txt"
	wantListed(t, r, s, nil, "a.txt")
	check(t, os.Remove(root+"/a.txt"))
	_, _, err := read(t, r, id)
	wantClass(t, err, "not found", "a.txt")

	r.devices.Store(s, "a disk that was mounted here")
	_, _, err = read(t, r, id)
	wantClass(t, err, "no source", "mount its disk")

	check(t, os.Remove(root))
	_, _, err = read(t, r, id)
	wantClass(t, err, "no source", root)
	_, _, err = read(t, readerOf(filepath.Dir(root)), id)
	wantClass(t, err, "not found", "a.txt")

	for path, fix := range map[string]string{root: "mounted", root + "/*.txt": "--include", root + "/../a%20b": "without % escapes"} {
		_, _, err = list(t, r, must(Parse(path)), nil)
		wantClass(t, err, "no source", fix)
	}
}

func TestACutListingIsNeverWhole(t *testing.T) {
	for name, cut := range map[string]func(root string, cancel func()) error{
		"cancelled":    func(_ string, cancel func()) error { cancel(); return nil }, //nolint:unparam // the table fixes the signature
		"yield failed": func(string, func()) error { return io.ErrClosedPipe },
		"root removed": func(root string, _ func()) error { return os.RemoveAll(root) },
		"root replaced": func(root string, _ func()) error {
			return errors.Join(os.Rename(root, root+"2"), os.Mkdir(root, 0o755))
		},
	} {
		root := tree(t, "docs/a", "docs/b/c") + "/docs"
		ctx, cancel := context.WithCancel(t.Context())
		listing, err := NewReader(nil).List(ctx, must(Parse(root)), nil, func(Object) error { return cut(root, cancel) })
		cancel()
		if err == nil || listing.Whole || listing.Objects != 1 || listing.Covers("file://"+root+"/b/c") {
			t.Errorf("%s: got %+v, %v", name, listing, err)
		}
	}
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	root := tree(t)
	r, seen := readerOf(root), map[string]bool{}
	for _, text := range []string{"one", "two", "six"} {
		check(t, os.WriteFile(root+"/a", []byte(text), 0o644))
		check(t, os.Chtimes(root+"/a", time.Unix(1, 0), time.Unix(1, 0)))
		object, got, err := read(t, r, "file://"+root+"/a")
		if err != nil || got != text || seen[object.Fingerprint] {
			t.Errorf("wrote %q, read %q as %+v, %v", text, got, object, err)
		}
		seen[object.Fingerprint] = true
	}
}

func TestAFileThatChangesWhileReadFails(t *testing.T) {
	for _, edit := range []string{"", "CONTENT", "CONTENT and more"} {
		root := tree(t, "content")
		object, content, err := readerOf(root).Open(t.Context(), "file://"+root+"/content", 0)
		check(t, err)
		must(content.Read(make([]byte, 1)))
		check(t, os.WriteFile(root+"/content", []byte(edit), 0o644))
		_, err = io.ReadFull(content, make([]byte, object.Size-1))
		if !errors.Is(err, ErrChanged) || classOf(err) != "outage" {
			t.Errorf("after writing %q: got %v", edit, err)
		}
		check(t, content.Close())
	}
}

// BenchmarkFolder sets listing and reading beside the standard library's
// unguarded ways. One operation is 10,000 small files, two folders deep.
func BenchmarkFolder(b *testing.B) {
	names := make([]string, 10_000)
	for i := range names {
		names[i] = fmt.Sprintf("%d/%d/%d.txt", i/1000, i/100, i)
	}
	root := tree(b, names...)
	r := readerOf(root)
	run := func(name string, operation func()) {
		b.Run(name, func(b *testing.B) {
			before := cpuTime()
			for b.Loop() {
				operation()
			}
			b.ReportMetric(float64((cpuTime()-before).Microseconds())/float64(b.N*len(names)), "cpu-µs/file")
		})
	}
	run("list", func() { must(r.List(b.Context(), must(Parse(root)), nil, func(Object) error { return nil })) })
	run("list-WalkDir", func() {
		check(b, filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
			must(entry.Info())
			return err
		}))
	})
	run("read", func() {
		for _, name := range names {
			_, _, err := read(b, r, "file://"+root+"/"+name)
			check(b, err)
		}
	})
	run("read-ReadFile", func() {
		for _, name := range names {
			must(os.ReadFile(root + "/" + name))
		}
	})
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
