package embedded

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded/segment"
	"github.com/termflow/termflow/internal/search/fulltext"
	"github.com/termflow/termflow/pkg/nlp"
)

// What an entry stores is compressed as one, so reading any of it takes memory
// for all. The views of a store share readingBytes for those over smallEntry.
const (
	smallEntry   = 1 << 20
	readingBytes = 96 << 20
)

// record is what is stored about an entry besides its text and its vector. Format 1 has it as JSON.
type record struct {
	Version  int64     `json:"version"`
	Deleted  bool      `json:"deleted"`
	Title    string    `json:"title"`
	Type     string    `json:"type"`
	Language string    `json:"language"`
	Time     time.Time `json:"time"`
	Metadata string    `json:"metadata"` // a string, to come back byte for byte
	Revision string    `json:"revision"`

	Path  string  `json:"-"`
	Pages []int64 `json:"-"`
	// LongText is the size of a text that is kept in blocks.
	LongText int `json:"-"`

	N        int64            `json:"n"`
	Keywords []search.Keyword `json:"keywords"`
	Phrases  []search.Keyword `json:"phrases"`
}

// stored is what an index holds on one entry.
type stored struct {
	record
	id     string
	start  int // of text in the whole, if only some blocks were read
	text   string
	layout fulltext.Layout
	words  int64

	terms, phrases []nlp.Term // its vector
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
	s := v.readStored(number, nil)
	s.id = id
	return s
}

// segments returns those of the view's snapshot. Their entries are numbered in turn.
func (v *view) segments() []*scorch.SegmentSnapshot {
	if snapshot, ok := v.reader.(*scorch.IndexSnapshot); ok {
		return snapshot.Segments()
	}
	return nil
}

// readStored returns what an entry stores, without its id. Given no buffer, that is the caller's to
// keep, and it waits for room. Given one, which is for a small entry, it lasts as long as the buffer.
func (v *view) readStored(number uint64, buffer []byte) *stored {
	for _, part := range v.segments() {
		if count := part.Segment().Count(); number >= count {
			number -= count
		} else if own, ok := segment.Of(part.Segment()); ok {
			return v.readValue(own, number, buffer)
		} else {
			return v.readEarlier(part.Segment(), number)
		}
	}
	return &stored{}
}

// decodedBlock is the stored values of some neighbouring entries, which are often read in turn.
type decodedBlock struct {
	segment *segment.Segment
	first   uint64
	values  [][]byte
}

func (v *view) readValue(from *segment.Segment, number uint64, buffer []byte) *stored {
	block := from.Block(number)
	if v.last.segment == from && v.last.first == block.First() {
		return decodeStored(v.last.values[number-block.First()])
	}
	if buffer == nil && !v.reserve(int64(block.Size())) {
		return &stored{}
	}
	values, err := block.Decode(buffer)
	if err != nil || number-block.First() >= uint64(len(values)) {
		v.check(fmt.Errorf("a stored entry is damaged: %w", search.ErrIndexLost))
		return &stored{}
	}
	if buffer == nil && len(values) > 1 {
		v.last = decodedBlock{from, block.First(), values}
	}
	return decodeStored(values[number-block.First()])
}

func (v *view) reserve(cost int64) bool {
	var err error
	v.lease, err = v.store.reading.Acquire(v.ctx, cost)
	return v.check(err)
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
