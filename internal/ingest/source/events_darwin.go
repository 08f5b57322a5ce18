package source

import (
	"time"

	"golang.org/x/sys/unix"
)

// mostWatchedEntries leaves room below the usual limit of 10,240 open files, since kqueue takes one for each.
const mostWatchedEntries = 4000

// isRemote reports whether a path may be changed without this kernel's knowing.
func isRemote(name string) bool {
	var info unix.Statfs_t
	return unix.Statfs(name, &info) == nil && info.Flags&unix.MNT_LOCAL == 0
}

func tickIsOver(string, time.Time) bool { return false }
