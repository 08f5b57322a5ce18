package corpus

import (
	"bufio"
	"maps"
	"os"
	"slices"
	"sync"

	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// spool sorts scores by id on disk, since with --top 0 they outgrow the corpus.
type spool struct {
	printer Printer
	mu      sync.Mutex
	file    *os.File
	buffer  *bufio.Writer
	size    int64
	extents map[string]extent
}

type extent struct{ offset, size int64 }

func newSpool(printer Printer) (*spool, error) {
	file, err := os.CreateTemp("", "termflow-scores-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where that works on an open file, not even SIGKILL leaves it behind
	return &spool{printer: printer, file: file, buffer: bufio.NewWriterSize(file, 1<<16), extents: map[string]extent{}}, nil
}

func (s *spool) close() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}

// put replaces a document's scores, or removes them if scores is nil.
func (s *spool) put(id string, scores *pb.Scores) (err error) {
	var encoded []byte
	if scores != nil {
		encoded, err = s.printer.Encode(id, scores)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if scores == nil || err != nil {
		delete(s.extents, id)
		return err
	}
	s.extents[id] = extent{s.size, int64(len(encoded))}
	s.size += int64(len(encoded))
	_, err = s.buffer.Write(encoded)
	return err
}

func (s *spool) print() error {
	if err := s.buffer.Flush(); err != nil {
		return err
	}
	var encoded []byte
	for _, id := range slices.Sorted(maps.Keys(s.extents)) {
		at := s.extents[id]
		encoded = slices.Grow(encoded[:0], int(at.size))[:at.size]
		if _, err := s.file.ReadAt(encoded, at.offset); err != nil {
			return err
		}
		if err := s.printer.Print(id, encoded); err != nil {
			return err
		}
	}
	return nil
}
