package ole

import (
	"encoding/binary"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

const (
	headerSize     = 512
	miniSectorSize = 64
	// miniCutoff is the size from which a stream has ordinary sectors.
	miniCutoff = 4096
	// lastSector is the highest number of a sector. Those above it are marks, such as the end of a chain.
	lastSector = 0xFFFFFFFA
)

var le = binary.LittleEndian

// sectors is a space that is cut into sectors: the file, or the mini stream inside it.
type sectors struct {
	data []byte
	size int
	// fat is the allocation table. It holds the number of each sector's successor.
	fat []byte
	// taken marks the sectors of the chains followed so far. As none can be
	// taken twice, all chains together are no longer than the file.
	taken []bool
}

func newSectors(data []byte, size int, fat []byte) *sectors {
	return &sectors{data: data, size: size, fat: fat, taken: make([]bool, (len(data)+size-1)/size)}
}

// at returns a sector. Some writers do not pad the last one.
func (s *sectors) at(n uint32) []byte {
	rest := s.data[int(n)*s.size:]
	return rest[:min(s.size, len(rest))]
}

func (s *sectors) take(n uint32) error {
	if int64(n) >= int64(len(s.taken)) {
		return content.Damaged("it is cut short")
	}
	if s.taken[n] {
		return content.Damaged("a chain of its sectors loops or runs into another")
	}
	s.taken[n] = true
	return nil
}

// chain takes the sectors that follow from the first.
func (s *sectors) chain(first uint32) ([]uint32, error) {
	var chain []uint32
	for n := first; n <= lastSector; n = le.Uint32(s.fat[4*int(n):]) {
		if err := s.take(n); err != nil {
			return nil, err
		}
		if 4*int(n)+4 > len(s.fat) {
			return nil, content.Damaged("its allocation table is too short")
		}
		chain = append(chain, n)
	}
	return chain, nil
}

func (s *sectors) join(chain []uint32) []byte {
	data := make([]byte, 0, len(chain)*s.size)
	for _, n := range chain {
		data = append(data, s.at(n)...)
	}
	return data
}

func (s *sectors) read(first uint32) ([]byte, error) {
	chain, err := s.chain(first)
	return s.join(chain), err
}

// loadFAT gathers the allocation table. The list of its sectors, the DIFAT,
// begins in the header and goes on in sectors that each end with a link to the next.
func (s *sectors) loadFAT(header []byte) error {
	var chain []uint32
	list, next := header[76:headerSize], le.Uint32(header[68:])
	stated := int64(le.Uint32(header[44:]))
	for int64(len(chain)) < stated && len(chain)*s.size/4 < len(s.taken) {
		if len(list) < 4 {
			if err := s.take(next); err != nil {
				return err
			}
			list = s.at(next)
			if len(list) < s.size {
				return content.Damaged("it is cut short")
			}
			list, next = list[:s.size-4], le.Uint32(list[s.size-4:])
		}
		n := le.Uint32(list)
		if n > lastSector {
			break
		}
		if err := s.take(n); err != nil {
			return err
		}
		chain, list = append(chain, n), list[4:]
	}
	s.fat = s.join(chain)
	return nil
}
