package embedded

import (
	"encoding/binary"
	"encoding/json"
	"fmt"

	"github.com/blevesearch/bleve/v2/index/scorch"
	zap "github.com/blevesearch/zapx/v17"
	"github.com/klauspost/compress/snappy"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// An entry's stored values are compressed together, so reading any of them takes
// memory for all. The views of a store share readingBytes for those over smallEntry.
const (
	smallEntry   = 1 << 20
	readingBytes = 96 << 20

	// unsavedCost times its segment's size stands in for the size of an entry
	// that is not on disk yet.
	unsavedCost = 4
)

// stored is what an index holds on one entry.
type stored struct {
	record
	id     string
	start  int // of text in the whole, if only some blocks were read
	text   string
	layout fulltext.Layout
	words  int64
	vector []byte
}

// load returns the entry or deletion stub with the id, or nil. A view has room
// for one text at a time, so the caller must be done with the one before.
func (v *view) load(id string) *stored {
	number, found := v.number(id)
	if !found {
		v.lease.Release()
		return nil
	}
	return v.loadAt(number, id)
}

func (v *view) number(id string) (uint64, bool) {
	found := v.postings(fieldID, id)
	if len(found) == 0 {
		return 0, false
	}
	return found[0].number, true
}

// loadAt is load for an entry whose number is known.
func (v *view) loadAt(number uint64, id string) *stored {
	s := v.entryAt(number, id)
	v.readBlocks(s, 0, s.LongText)
	return s
}

// entryAt is loadAt without the blocks of a long text.
func (v *view) entryAt(number uint64, id string) *stored {
	v.lease.Release()
	s := &stored{id: id}
	v.visitStored(number, nil, func(field string, value []byte) {
		switch field {
		case fieldRecord:
			v.check(json.Unmarshal(value, &s.record))
		case fieldText:
			s.text = fulltext.String(value)
		case fieldLayout:
			s.layout = value
		case fieldWords:
			s.words, _ = binary.Varint(value)
		case fieldVector:
			s.vector = value
		}
	})
	return s
}

// visitStored visits an entry's stored values. Without a buffer they are the caller's to keep,
// and it waits for room. With one, which is for a small entry, they last only for the visit.
func (v *view) visitStored(number uint64, buffer []byte, visit func(field string, value []byte)) {
	snapshot, ok := v.reader.(*scorch.IndexSnapshot)
	if !ok {
		return
	}
	for _, segment := range snapshot.Segments() {
		if count := segment.Segment().Count(); number >= count {
			number -= count
			continue
		}
		if file, ok := segment.Segment().(*zap.Segment); ok {
			v.check(v.readFile(file, number, buffer, visit))
		} else if buffer != nil || v.reserve(unsavedCost*int64(segment.Segment().Size())) {
			v.check(segment.VisitDocument(number, func(field string, _ byte, value []byte, _ []uint64) bool {
				visit(field, append(buffer[:0], value...))
				return true
			}))
		}
		return
	}
}

func (v *view) reserve(cost int64) bool {
	var err error
	v.lease, err = v.store.reading.Acquire(v.ctx, cost)
	return v.check(err)
}

// readFile reads an entry's stored values by the zap format. Bleve would not tell
// their size beforehand, would copy them, and would keep a buffer of that size in
// a pool, one for each core in the end.
func (v *view) readFile(file *zap.Segment, number uint64, buffer []byte, visit func(field string, value []byte)) (err error) {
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
	if err != nil || buffer == nil && !v.reserve(int64(size)) {
		return err
	}
	if values, err = snappy.Decode(buffer, compressed); err != nil {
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

// live returns the entry with the id, or an empty one and false.
func (v *view) live(id string) (*stored, bool) {
	if s := v.load(id); s != nil && !s.Deleted {
		return s, true
	}
	return &stored{id: id}, false
}

func (v *view) keywords(id string) *search.Keywords {
	s, _ := v.live(id)
	return s.decoded()
}

// decoded returns the header and whatever keywords the entry has.
func (s *stored) decoded() *search.Keywords {
	metadata := append(json.RawMessage(nil), s.Metadata...) // nil if there is none
	header := search.Header{ID: s.id, Title: s.Title, Type: s.Type, Language: s.Language, Time: s.Time, Metadata: metadata, Revision: s.Revision}
	return &search.Keywords{Header: header, N: s.N, Keywords: s.Keywords, Phrases: s.Phrases}
}
