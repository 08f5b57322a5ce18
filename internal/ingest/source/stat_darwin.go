package source

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime is when the file last changed in any way. Unlike the modification
// time, no program can set it back.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix()) //nolint:errcheck // package os gives no other type
}

func deviceOf(info fs.FileInfo) any { return info.Sys().(*syscall.Stat_t).Dev } //nolint:errcheck // as above
