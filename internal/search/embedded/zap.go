package embedded

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	api "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"
	"github.com/klauspost/compress/snappy"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// The segments of format 1 are Bleve's own, zap. They are only read.

// readEarlier is readStored for those.
func (v *view) readEarlier(from api.Segment, number uint64) *stored {
	s := &stored{}
	if file, ok := from.(*zap.Segment); ok {
		v.check(v.readZap(file, number, func(field string, value []byte) {
			switch field {
			case "record":
				v.check(json.Unmarshal(value, &s.record))
			case fieldText:
				s.text = fulltext.String(value)
			}
		}))
	}
	return s
}

// readZap reads an entry's stored values by the zap format. Bleve would not tell
// their size beforehand, would copy them, and would keep a buffer of that size in
// a pool, one for each core in the end.
func (v *view) readZap(file *zap.Segment, number uint64, visit func(field string, value []byte)) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v: %w", failure, search.ErrIndexLost)
		}
	}()
	data := file.Data()
	rest := varints(data[binary.BigEndian.Uint64(data[file.StoredIndexOffset()+8*number:]):])
	placesSize := rest.number()
	valuesSize := rest.number()
	places, values := rest[:placesSize], rest[placesSize:][:valuesSize]
	compressed := values[places.number():] // after the id
	size, err := snappy.DecodedLen(compressed)
	if err != nil || !v.reserve(int64(size)) {
		return err
	}
	if values, err = snappy.Decode(nil, compressed); err != nil {
		return err
	}
	for len(places) > 0 {
		field := file.Fields()[places.number()]
		places.number() // its type
		start := places.number()
		length := places.number()
		places.number() // its array positions, of which ours have none
		visit(field, values[start:][:length])
	}
	return nil
}

type varints []byte

// number reads the next number, and panics if there is none.
func (v *varints) number() int {
	n, size := binary.Uvarint(*v)
	if size <= 0 {
		panic("a stored entry ends within a number")
	}
	*v = (*v)[size:]
	return int(n)
}

// checkZap reads a segment's footer. Scorch looks only at the version in it,
// and a file that is cut short can end in that number by chance.
func checkZap(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var footer struct {
		WriterIDSize                uint32
		Documents, Stored, Sections uint64
		ChunkMode, Version, CRC     uint32
	}
	size, err := file.Seek(-zap.FooterSize, io.SeekEnd)
	if err == nil {
		err = binary.Read(file, binary.BigEndian, &footer)
	}
	if err != nil || footer.Version != zap.Version || footer.ChunkMode != zap.DefaultChunkMode ||
		footer.Stored >= footer.Sections || footer.Sections >= uint64(size) {
		return fmt.Errorf("%s is incomplete", filepath.Base(path))
	}
	return nil
}
