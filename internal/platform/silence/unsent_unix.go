//go:build linux || darwin

package silence

import (
	"net"

	"golang.org/x/sys/unix"
)

// limitUnsent does not limit the bytes in flight, so it costs no throughput.
// Where it fails, only uploads on very slow links suffer.
func limitUnsent(conn *net.TCPConn, bytes int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, bytes)
		})
	}
}
