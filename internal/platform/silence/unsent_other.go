//go:build !linux && !darwin

package silence

import "net"

func limitUnsent(*net.TCPConn, int) {}
