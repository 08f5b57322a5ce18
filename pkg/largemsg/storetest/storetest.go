// Package storetest holds the contract that every [largemsg.Store] must keep.
package storetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/pkg/largemsg"
)

// Run checks a store, writing under random prefixes of a bucket that exists.
func Run(t *testing.T, store largemsg.Store, bucket string) {
	t.Helper()
	for name, test := range map[string]func(fixture){
		"round trip":        roundTrip,
		"awkward keys":      awkwardKeys,
		"missing object":    missingObject,
		"failed write":      failedWrite,
		"concurrent writes": concurrentWrites,
		"list":              list,
		"delete":            deleteObjects,
		"cancelled context": cancelledContext,
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture{T: t, store: store, root: largemsg.Location{Bucket: bucket, Key: rand.Text() + "/"}}
			test(f)
			f.check(store.DeletePrefix(t.Context(), f.root))
			f.wantKeys("")
		})
	}
}

type fixture struct {
	*testing.T
	store largemsg.Store
	root  largemsg.Location
}

func (f fixture) at(name string) largemsg.Location {
	return largemsg.Location{Bucket: f.root.Bucket, Key: f.root.Key + name}
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) put(names ...string) {
	f.Helper()
	for _, name := range names {
		f.check(f.store.Put(f.Context(), f.at(name), strings.NewReader(name), int64(len(name))))
	}
}

func (f fixture) read(name string) []byte {
	f.Helper()
	body, size, err := f.store.Open(f.Context(), f.at(name))
	f.check(err)
	data, err := io.ReadAll(body)
	f.check(errors.Join(err, body.Close()))
	if size != int64(len(data)) {
		f.Fatalf("%s: Open announced %d bytes and gave %d", name, size, len(data))
	}
	return data
}

func (f fixture) wantKeys(prefix string, want ...string) {
	f.Helper()
	var got []string
	f.check(f.store.List(f.Context(), f.at(prefix), func(o largemsg.Object) error {
		got = append(got, strings.TrimPrefix(o.Key, f.root.Key))
		return nil
	}))
	if slices.Sort(got); !slices.Equal(got, want) {
		f.Fatalf("under %q: listed %q, want %q", prefix, got, want)
	}
}

func roundTrip(f fixture) {
	// The last size takes two parts on S3. Each write replaces the one before.
	for _, size := range []int{0, 1, 70_000, 17 << 20} {
		for _, announced := range []int64{int64(size), -1} {
			data := bytes.Repeat([]byte(rand.Text()), size/20+1)[:size]
			f.check(f.store.Put(f.Context(), f.at("a/b"), bytes.NewReader(data), announced))
			if !bytes.Equal(f.read("a/b"), data) {
				f.Fatalf("%d bytes, announced as %d, came back changed", size, announced)
			}
			object, err := f.store.Stat(f.Context(), f.at("a/b"))
			f.check(err)
			if object.Key != f.at("a/b").Key || object.Size != int64(size) || time.Since(object.Modified).Abs() > time.Hour {
				f.Fatalf("Stat of %d new bytes gave %+v", size, object)
			}
		}
	}
}

func awkwardKeys(f fixture) {
	names := []string{".hidden", "Mixed.Case/a+b=c&d", "per%20cent", "with space", "ünï/日本"}
	f.put(names...)
	f.wantKeys("", names...)
	for _, name := range names {
		if got := f.read(name); string(got) != name {
			f.Errorf("%s holds %q", name, got)
		}
	}
}

func missingObject(f fixture) {
	f.put("folder/file")
	for _, name := range []string{"absent", "absent/deeper", "folder/absent", "folder/file/below", strings.Repeat("long", 200)} {
		if _, _, err := f.store.Open(f.Context(), f.at(name)); !errors.Is(err, largemsg.ErrNotFound) {
			f.Errorf("Open of %s: got %v, want ErrNotFound", name, err)
		}
		if _, err := f.store.Stat(f.Context(), f.at(name)); !errors.Is(err, largemsg.ErrNotFound) {
			f.Errorf("Stat of %s: got %v, want ErrNotFound", name, err)
		}
	}
}

func failedWrite(f fixture) {
	f.put("old")
	for _, cause := range []error{errors.New("disk fault"), io.ErrUnexpectedEOF} {
		for _, name := range []string{"old", "new"} {
			broken := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(cause))
			if f.store.Put(f.Context(), f.at(name), broken, -1) == nil {
				f.Errorf("a body that failed with %q was stored", cause)
			}
		}
	}
	if f.store.Put(f.Context(), f.at("short"), io.MultiReader(strings.NewReader("half")), 8) == nil {
		f.Error("a body shorter than announced was stored")
	}
	f.wantKeys("", "old")
	if got := f.read("old"); string(got) != "old" {
		f.Errorf("a failed write changed the object to %q", got)
	}
}

func concurrentWrites(f fixture) {
	const size = 100_000
	var writers errgroup.Group
	for i := range byte(8) {
		writers.Go(func() error {
			return f.store.Put(f.Context(), f.at("same"), bytes.NewReader(bytes.Repeat([]byte{i}, size)), size)
		})
	}
	f.check(writers.Wait())
	if data := f.read("same"); len(data) != size || bytes.Count(data, data[:1]) != size {
		f.Fatal("the object is a mix of several writes")
	}
}

func list(f fixture) {
	f.put("t/keys/1", "t/values/1", "t/values/2", "t2/values/1")
	f.wantKeys("t/", "t/keys/1", "t/values/1", "t/values/2")
	f.wantKeys("t/val", "t/values/1", "t/values/2")
	f.wantKeys("t", "t/keys/1", "t/values/1", "t/values/2", "t2/values/1")
	f.wantKeys("none/")

	visits := 0
	err := f.store.List(f.Context(), f.at("t/values/"), func(o largemsg.Object) error {
		visits++
		return fmt.Errorf("%w at %d bytes", io.ErrShortWrite, o.Size)
	})
	if !errors.Is(err, io.ErrShortWrite) || !strings.Contains(err.Error(), "at 10 bytes") || visits != 1 {
		f.Errorf("a visitor that fails was called %d times, and List returned %v", visits, err)
	}
}

func deleteObjects(f fixture) {
	f.put("t/1", "t/2", "t/deep/3", "t2/1", "u1", "u2")
	f.check(f.store.Delete(f.Context(), f.root.Bucket, []string{f.at("t/1").Key, f.at("never/there").Key}))
	f.check(f.store.Delete(f.Context(), f.root.Bucket, nil))
	f.wantKeys("t/", "t/2", "t/deep/3")
	for _, prefix := range []string{"t/", "u", "none/"} {
		f.check(f.store.DeletePrefix(f.Context(), f.at(prefix)))
	}
	f.wantKeys("", "t2/1")
}

func cancelledContext(f fixture) {
	f.put("1", "2")
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	listErr := f.store.List(ctx, f.root, func(largemsg.Object) error { cancel(); return nil })
	_, _, openErr := f.store.Open(ctx, f.at("1"))
	_, statErr := f.store.Stat(ctx, f.at("1"))
	for call, err := range map[string]error{
		"List":         listErr,
		"Open":         openErr,
		"Stat":         statErr,
		"Put":          f.store.Put(ctx, f.at("3"), strings.NewReader("3"), 1),
		"Delete":       f.store.Delete(ctx, f.root.Bucket, []string{f.at("1").Key}),
		"DeletePrefix": f.store.DeletePrefix(ctx, f.root),
	} {
		if !errors.Is(err, context.Canceled) {
			f.Errorf("%s: got %v, want the context's error", call, err)
		}
	}
	f.wantKeys("", "1", "2")
}
