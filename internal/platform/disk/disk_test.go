package disk_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/termflow/termflow/internal/platform/disk"
)

func TestSyncNeverConfirmsWhatIsGone(t *testing.T) {
	dir := t.TempDir()
	if err := disk.Sync(dir, filepath.Join(dir, "gone")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want the missing path's error", err)
	}
}

func TestSyncExistingSkipsWhatIsGone(t *testing.T) {
	dir := t.TempDir()
	if err := disk.SyncExisting(dir, filepath.Join(dir, "gone")); err != nil {
		t.Error(err)
	}
}
