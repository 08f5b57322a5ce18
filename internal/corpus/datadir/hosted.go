package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/platform/retry"
)

// hosted is a server that runs in whichever process holds its lock.
type hosted struct {
	base  string // the path that its lock, socket and address files start with
	serve func(net.Listener) (stop func() error, err error)
	gone  func() bool

	mu     sync.Mutex
	lock   *flock.Flock
	stop   func() error // set while this process is the host
	closed bool
}

func newHosted(folder *Folder, name string, serve func(net.Listener) (func() error, error)) *hosted {
	base := filepath.Join(folder.path, name)
	return &hosted{base: base, serve: serve, gone: folder.Gone, lock: flock.New(base + ".lock")}
}

// dial connects to the host, becoming it if there is none.
func (h *hosted) dial(ctx context.Context) (net.Conn, error) {
	for {
		if err := h.hostIfVacant(); err != nil {
			return nil, err
		}
		// The file appears once the host is ready, but a full disk leaves it empty.
		address, err := os.ReadFile(h.base + ".address")
		if err == nil {
			var conn net.Conn
			if conn, err = new(net.Dialer).DialContext(ctx, "unix", cmp.Or(string(address), h.base+".socket")); err == nil {
				return conn, nil
			}
		}
		// The host is starting or stopping.
		if retry.Sleep(ctx, 10*time.Millisecond) != nil {
			return nil, fmt.Errorf("the termflow that holds %s.lock does not answer: %w", h.base, err)
		}
	}
}

// reach waits until there is a host, which may have much to load first.
func (h *hosted) reach(ctx context.Context) error {
	if err := h.hostIfVacant(); err != nil || h.hosting() {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	conn, err := h.dial(ctx)
	if err != nil {
		return err
	}
	return conn.Close()
}

func (h *hosted) hosting() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.stop != nil
}

func (h *hosted) hostIfVacant() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return net.ErrClosed
	}
	if h.gone() {
		return fmt.Errorf("the data folder %s was removed while in use; run the command again", filepath.Dir(h.base))
	}
	if h.stop != nil {
		return nil
	}
	if locked, err := h.lock.TryLock(); !locked {
		return err
	}
	if err := h.start(); err != nil {
		return errors.Join(err, h.lock.Unlock())
	}
	return nil
}

func (h *hosted) start() error {
	// A copied folder still names the socket of its original.
	_ = os.Remove(h.base + ".address")
	listener, cleanUp, err := h.listen()
	if err != nil {
		return err
	}
	stop, err := h.serve(listener)
	if err != nil {
		cleanUp()
		return err
	}
	h.stop = func() error {
		defer cleanUp()
		return errors.Join(h.remove(h.base+".address"), stop())
	}
	err = os.WriteFile(h.base+".address", []byte(listener.Addr().String()), 0o600)
	if disk.OutOfRoom(err) && listener.Addr().String() == h.base+".socket" {
		return nil // searches must go on, and dial tries this address by itself
	}
	return err
}

// listen opens a socket that only this user can reach. It goes in the temporary
// folder when the data folder's path is too long for one, or its disk has none.
func (h *hosted) listen() (listener net.Listener, cleanUp func(), err error) {
	socket := h.base + ".socket"
	_ = os.Remove(socket) // left by a host that was killed
	if inFolder, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket}); err == nil {
		inFolder.SetUnlinkOnClose(false)
		return inFolder, func() { _ = errors.Join(inFolder.Close(), h.remove(socket)) }, os.Chmod(socket, 0o600)
	}
	dir, err := os.MkdirTemp("", "termflow-")
	if err != nil {
		return nil, nil, err
	}
	if listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "socket")}); err != nil {
		return nil, nil, errors.Join(err, os.Remove(dir))
	}
	return listener, func() {
		_ = listener.Close()
		_ = os.RemoveAll(dir)
	}, nil
}

// remove deletes one of the host's files, unless its name may be another host's by now.
func (h *hosted) remove(path string) error {
	if h.gone() {
		return nil
	}
	return unlessMissing(os.Remove(path))
}

// pause stops the server if this process hosts it, and runs offline before
// anyone can start it again. The next dial does.
func (h *hosted) pause(offline func() error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stop == nil {
		return nil
	}
	err := h.stop()
	h.stop = nil
	if err == nil && offline != nil {
		err = offline()
	}
	return errors.Join(err, h.lock.Unlock())
}

// close is pause for good.
func (h *hosted) close(offline func() error) error {
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	return h.pause(offline)
}
