//go:build unix

package segment

import "golang.org/x/sys/unix"

// release takes a mapping's pages out of the process's memory. They stay in the system's cache, so getting one back reads no disk.
func release(mapping []byte) {
	_ = unix.Madvise(mapping, unix.MADV_DONTNEED) // only advice
}
