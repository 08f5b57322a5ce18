package embedded

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"
)

// churnedBolt writes and deletes nested buckets at random, which makes branch,
// overflow and free pages. It calls check with the file closed and what it holds.
func churnedBolt(tb testing.TB, rounds int, check func(path string, want map[string]int)) {
	tb.Helper()
	path, random, want := filepath.Join(tb.TempDir(), rootFile), rand.New(rand.NewPCG(3, 4)), map[string]int{}
	change := func(tx *bbolt.Tx) error {
		outer, err := tx.CreateBucketIfNotExists([]byte("s"))
		for i := random.IntN(100); i > 0 && err == nil; i-- {
			key := fmt.Sprint(random.IntN(400))
			if _, held := want[key]; held {
				delete(want, key)
				err = outer.DeleteBucket([]byte(key))
			} else if inner, failure := outer.CreateBucket([]byte(key)); failure == nil {
				want[key] = random.IntN(1 << random.IntN(14))
				err = inner.Put([]byte("d"), make([]byte, want[key]))
			}
		}
		return err
	}
	for range rounds {
		db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true})
		if err == nil {
			err = errors.Join(db.Update(change), db.Update(change), db.Close())
		}
		if err != nil {
			tb.Fatal(err)
		}
		check(path, want)
	}
}

func TestReadBoltAgreesWithBolt(t *testing.T) {
	churnedBolt(t, 50, func(path string, want map[string]int) {
		root, err := readBolt(path)
		if got := root.at("s").children; err != nil || len(got) != len(want) {
			t.Fatalf("got %d buckets, %v; want %d", len(got), err, len(want))
		}
		for key, size := range want {
			if got := len(root.at("s").at(key).at("d").value); got != size {
				t.Fatalf("%s has %d bytes; want %d", key, got, size)
			}
		}
	})
}

func FuzzBoltImage(f *testing.F) {
	churnedBolt(f, 1, func(path string, _ map[string]int) {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(content)
	})
	f.Fuzz(func(t *testing.T, content []byte) {
		image := boltImage{data: content, pageSize: uint64(os.Getpagesize())}
		if root, err := image.read(); err == nil && len(root.children) > len(content)/pageElement {
			t.Errorf("%d bytes gave %d buckets", len(content), len(root.children))
		}
	})
}
