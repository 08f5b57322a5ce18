package folderstore_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/folderstore"
	"github.com/termflow/termflow/pkg/largemsg/storetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func codecIn(t *testing.T, dir string) *largemsg.Codec {
	t.Helper()
	codec, err := largemsg.New(largemsg.Config{Store: folderstore.New(dir), BasePath: "folder://blobs/", Threshold: 1})
	check(t, err)
	return codec
}

func TestContract(t *testing.T) {
	storetest.Run(t, folderstore.New(filepath.Join(t.TempDir(), "not yet", "made")), "bucket")
}

func TestAFolderCanBeMoved(t *testing.T) {
	before, after := filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")
	data, err := codecIn(t, before).EncodeValue(t.Context(), "t", []byte("payload"))
	check(t, err)
	check(t, os.Rename(before, after))

	if got, err := codecIn(t, after).DecodeValue(t.Context(), data); string(got) != "payload" {
		t.Errorf("in the new place: got %q, %v", got, err)
	}
	if _, err := codecIn(t, before).DecodeValue(t.Context(), data); !errors.Is(err, largemsg.ErrUnavailable) {
		t.Errorf("in the old place: got %v, want an outage", err)
	}
}

func TestNothingOutsideTheFolderIsReached(t *testing.T) {
	parent := t.TempDir()
	dir, secret := filepath.Join(parent, "store"), filepath.Join(parent, "secret")
	check(t, os.WriteFile(secret, []byte("secret"), 0o600))
	check(t, os.MkdirAll(filepath.Join(dir, "b"), 0o700))
	check(t, os.Symlink(parent, filepath.Join(dir, "b", "link")))

	store := folderstore.New(dir)
	for _, at := range []largemsg.Location{{Bucket: "b", Key: "../../secret"}, {Bucket: "..", Key: "secret"}, {Bucket: "b", Key: "link/secret"}} {
		_, _, openErr := store.Open(t.Context(), at)
		putErr := store.Put(t.Context(), at, strings.NewReader("x"), 1)
		deleteErr := store.Delete(t.Context(), at.Bucket, []string{at.Key})
		if data, _ := os.ReadFile(secret); openErr == nil || putErr == nil || deleteErr == nil || string(data) != "secret" {
			t.Errorf("%v: Open %v, Put %v, Delete %v", at, openErr, putErr, deleteErr)
		}
	}
}

func TestAWriteInProgressIsInvisible(t *testing.T) {
	store, at := folderstore.New(t.TempDir()), largemsg.Location{Bucket: "b", Key: "k"}
	body, feed := io.Pipe()
	done := make(chan error)
	go func() { done <- store.Put(t.Context(), at, body, -1) }()
	_, err := feed.Write([]byte("half"))
	check(t, err)

	if _, err := store.Stat(t.Context(), at); !errors.Is(err, largemsg.ErrNotFound) {
		t.Errorf("got %v for half an object", err)
	}
	check(t, store.List(t.Context(), largemsg.Location{Bucket: "b"}, func(o largemsg.Object) error { return errors.New("listed " + o.Key) }))
	check(t, errors.Join(feed.Close(), <-done))
}

func TestLeftoversOfACrashAreSwept(t *testing.T) {
	dir := t.TempDir()
	partials := filepath.Join(dir, ".partial")
	check(t, os.Mkdir(partials, 0o700))
	for name, age := range map[string]time.Duration{"crashed": 2 * time.Hour, "busy": time.Minute} {
		check(t, os.WriteFile(filepath.Join(partials, name), nil, 0o600))
		check(t, os.Chtimes(filepath.Join(partials, name), time.Time{}, time.Now().Add(-age)))
	}
	_, err := codecIn(t, dir).EncodeValue(t.Context(), "t", []byte("payload"))
	check(t, err)
	if left, err := os.ReadDir(partials); err != nil || len(left) != 1 || left[0].Name() != "busy" {
		t.Fatalf("left %v, %v", left, err)
	}
}
