package stack

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

const loopback = "127.0.0.1"

// Ports come from below the range that kernels give to outgoing connections.
// One of those could otherwise take a port before its server binds it, or while
// the server is down for a restart.
const firstPort, lastPort = 12000, 32000

var takenPorts sync.Map

// freePorts returns n loopback ports that are unused, and new to this process.
func freePorts(n int) ([]int, error) {
	var ports []int
	for range lastPort - firstPort {
		port := firstPort + rand.N(lastPort-firstPort)
		if _, taken := takenPorts.LoadOrStore(port, true); taken {
			continue
		}
		listener, err := listen(hostPort(port))
		if err != nil {
			continue
		}
		if err := listener.Close(); err != nil {
			return nil, err
		}
		if ports = append(ports, port); len(ports) == n {
			return ports, nil
		}
	}
	return nil, errors.New("found no free port on " + loopback)
}

func listen(address string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(context.Background(), "tcp", address)
}

func hostPort(port int) string {
	return net.JoinHostPort(loopback, strconv.Itoa(port))
}
