package disk

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
)

// Spool is a map whose values are in a temporary file, so that memory grows only
// with the keys. It is safe for concurrent use.
type Spool struct {
	file *os.File

	mu      sync.Mutex
	buffer  *bufio.Writer // a system call for each short document is felt
	size    int64
	extents map[string]extent
}

type extent struct{ offset, size int64 }

// NewSpool returns an empty spool. Close it afterwards.
func NewSpool() (*Spool, error) {
	file, err := createTemp()
	if err != nil {
		return nil, spoolError(err)
	}
	return &Spool{file: file, buffer: bufio.NewWriterSize(file, 64<<10), extents: map[string]extent{}}, nil
}

func createTemp() (*os.File, error) {
	file, err := os.CreateTemp("", "termflow-spool-")
	if err == nil {
		_ = os.Remove(file.Name()) // where that works on an open file, not even SIGKILL leaves it behind
	}
	return file, err
}

func removeTemp(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot keep interim results in a temporary file; point TMPDIR at a folder with room for them: %w", err)
}

// Close removes the file.
func (s *Spool) Close() { removeTemp(s.file) }

// Put sets a key's value.
func (s *Spool) Put(key string, value []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.extents[key] = extent{s.size, int64(len(value))}
	s.size += int64(len(value))
	_, err := s.buffer.Write(value)
	return spoolError(err)
}

// Delete removes a key.
func (s *Spool) Delete(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.extents, key)
}

// Get returns a key's value, or nil if it has none.
func (s *Spool) Get(key string) ([]byte, error) {
	s.mu.Lock()
	at, found := s.extents[key]
	err := s.buffer.Flush()
	s.mu.Unlock()
	if !found || err != nil {
		return nil, spoolError(err)
	}
	value := make([]byte, at.size)
	_, err = s.file.ReadAt(value, at.offset)
	return value, spoolError(err)
}

// Keys lists the keys in order.
func (s *Spool) Keys() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.extents))
}
