package disk_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/platform/disk"
)

func TestASortedMapAnswersAsAMapDoes(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	// Rare reads let the runs grow large enough for files, and frequent ones make many small runs.
	for _, readEvery := range []int{3, 5000} {
		random := rand.New(rand.NewPCG(1, uint64(readEvery)))
		var got disk.SortedMap
		want := map[string][]byte{}
		anyKey := func() string {
			return fmt.Sprint(random.IntN(20_000))[1:] + fmt.Sprint(random.IntN(3))[:random.IntN(2)]
		}
		for step := range 30_000 {
			key, value := anyKey(), bytes.Repeat([]byte{byte(step)}, random.IntN(4)*random.IntN(readEvery/4+9))
			want[key] = value
			if random.IntN(5) == 0 {
				value = nil
				delete(want, key)
			}
			got.Put(key, value)
			if key := anyKey(); step%readEvery == 0 && !bytes.Equal(got.Get(key), want[key]) {
				t.Fatalf("step %d: %q is wrong", step, key)
			}
		}
		for _, prefix := range []string{"", "1", "250", "9999", "x", anyKey()} {
			checkRange(t, &got, want, prefix)
		}
		for range 5000 {
			if key := anyKey(); got.Has(key) != (want[key] != nil) || !bytes.Equal(got.Get(key), want[key]) {
				t.Fatalf("%q is wrong", key)
			}
		}
		if left, _ := os.ReadDir(temp); got.Err() != nil || len(left) > 0 {
			t.Errorf("%v, and a kill would leave %v", got.Err(), left)
		}
		got.Clear()
		checkRange(t, &got, nil, "")
	}
}

func checkRange(t *testing.T, got *disk.SortedMap, want map[string][]byte, prefix string) {
	t.Helper()
	var keys []string
	for key, value := range got.Range(prefix) {
		keys = append(keys, key)
		if !bytes.Equal(value, want[key]) {
			t.Fatalf("%q has the wrong value", key)
		}
	}
	wanted := slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
	if !slices.Equal(keys, wanted) {
		t.Errorf("%q: %d keys, want %d", prefix, len(keys), len(wanted))
	}
}

func TestOnlyALargeSortedMapNeedsATemporaryFolder(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	var m disk.SortedMap
	value := make([]byte, 1000)
	for i := range 20_000 {
		m.Put(fmt.Sprint(i), value)
		if i == 1000 && (!m.Has("7") || m.Err() != nil) {
			t.Fatalf("a small map: %v", m.Err())
		}
	}
	if err := m.Err(); err == nil || !strings.Contains(err.Error(), "point TMPDIR at") {
		t.Errorf("got %v", err)
	}
}
