package source

import (
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// mostWatchedEntries has no bound, since inotify watches folders alone.
const mostWatchedEntries = math.MaxInt

// localTypes are the file systems that only this kernel writes to.
var localTypes = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC,
	unix.TMPFS_MAGIC, unix.RAMFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.ECRYPTFS_SUPER_MAGIC, unix.REISERFS_SUPER_MAGIC,
	unix.MSDOS_SUPER_MAGIC, unix.EXFAT_SUPER_MAGIC, unix.SQUASHFS_MAGIC, unix.ISOFS_SUPER_MAGIC,
	0x2fc12fc1, // ZFS
	0x7366746e, // NTFS, with the kernel's driver
}

// isRemote reports whether a path may be changed without this kernel's knowing, as on NFS, SMB or FUSE.
func isRemote(name string) bool {
	var info unix.Statfs_t
	return unix.Statfs(name, &info) == nil && !slices.Contains(localTypes, uint32(info.Type))
}

// tickIsOver reports whether a change to a file from now on is sure to get a later stamp than
// this one. Local files take theirs from the kernel's coarse clock, and FAT rounds that.
func tickIsOver(name string, stamp time.Time) bool {
	var now unix.Timespec
	rounded := stamp.Nanosecond()%int(10*time.Millisecond) == 0
	return !rounded && unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) == nil && time.Unix(now.Unix()).After(stamp) && !isRemote(name)
}
