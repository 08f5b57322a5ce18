package disk_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/platform/disk"
)

func TestASpoolKeepsTheLastValueOfEachKey(t *testing.T) {
	spool, err := disk.NewSpool()
	if err != nil {
		t.Fatal(err)
	}
	defer spool.Close()
	for _, pair := range [][2]string{{"b", "old"}, {"gone", "x"}, {"empty", ""}, {"b", "newer"}} {
		if err := spool.Put(pair[0], []byte(pair[1])); err != nil {
			t.Fatal(err)
		}
	}
	spool.Delete("gone")
	if keys := spool.Keys(); !slices.Equal(keys, []string{"b", "empty"}) {
		t.Errorf("the keys are %q", keys)
	}
	for key, want := range map[string][]byte{"b": []byte("newer"), "empty": {}, "gone": nil} {
		if got, err := spool.Get(key); err != nil || !slices.Equal(got, want) || (got == nil) != (want == nil) {
			t.Errorf("%s: got %q, %v; want %q", key, got, err, want)
		}
	}
}

func TestASpoolWithoutRoomNamesTheFix(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	if _, err := disk.NewSpool(); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}
