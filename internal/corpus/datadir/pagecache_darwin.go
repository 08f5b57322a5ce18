package datadir

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// pageCacheID changes when a folder's unsynced writes may be gone: after a boot
// or a copy. It is "" if that cannot be told, as on a disk that can be unplugged.
func pageCacheID(dir string) string {
	var disk unix.Statfs_t
	var stat unix.Stat_t
	boot, err := unix.Sysctl("kern.bootsessionuuid")
	if err != nil || unix.Statfs(dir, &disk) != nil || unix.Stat(dir, &stat) != nil || disk.Flags&unix.MNT_REMOVABLE != 0 {
		return ""
	}
	return fmt.Sprint(boot, stat.Dev, stat.Ino)
}
