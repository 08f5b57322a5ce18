package datadir

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// pageCacheID changes when a folder's unsynced writes may be gone: after a boot,
// a new mount or a copy. Kernels before 6.8 may give a new mount its old number.
// It is "" if that cannot be told.
func pageCacheID(dir string) string {
	var stat unix.Statx_t
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil || unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_INO|unix.STATX_MNT_ID|unix.STATX_MNT_ID_UNIQUE, &stat) != nil {
		return ""
	}
	return fmt.Sprint(string(boot), stat.Mnt_id, stat.Ino)
}
