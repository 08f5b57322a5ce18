package source

import (
	"os"

	"golang.org/x/sys/unix"
)

// openWithoutLinks does in one system call what takes os.Root three for each folder on the
// way. It returns nil if the path has a link in it, and on any other failure.
func openWithoutLinks(name string) *os.File {
	fd, err := unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: uint64(openFlags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), name)
}
