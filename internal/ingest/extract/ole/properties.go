package ole

import (
	"errors"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// The summary's properties and their types ([MS-OLEPS]).
const (
	propertyCodePage = 1
	propertyTitle    = 2
	propertyAuthor   = 4
	propertyCreated  = 12
	propertySaved    = 13

	typeString     = 0x1E
	typeWideString = 0x1F
	typeFileTime   = 0x40
)

// Summary is what a storage's SummaryInformation stream says.
type Summary struct {
	// Properties has the title, the author, and the time of the last save or else of creation.
	content.Properties

	// CodePage is that of the machine that saved it, or 0.
	CodePage int
}

// Summary returns as much of the summary as can be read. Only the host makes it fail.
func (s *Storage) Summary() (Summary, error) {
	data, err := s.Read("\x05SummaryInformation")
	if _, damaged := errors.AsType[*content.DamageError](err); err != nil && !damaged {
		return Summary{}, err
	}
	set := propertySet(from(data, uint32At(data, 44)))
	var summary Summary
	summary.CodePage = int(uint16(uint32At(set.find(propertyCodePage), 4)))
	summary.Title = set.text(propertyTitle, summary.CodePage)
	summary.Author = set.text(propertyAuthor, summary.CodePage)
	summary.Time = set.time(propertySaved)
	if summary.Time.IsZero() {
		summary.Time = set.time(propertyCreated)
	}
	return summary, nil
}

// propertySet holds its size, a count, pairs of id and offset, and then the values.
type propertySet []byte

// find returns the set from a property's type on. Its value follows after four bytes.
func (p propertySet) find(id int64) []byte {
	pairs := from(p, 8)
	for n := uint32At(p, 4); n > 0 && len(pairs) >= 8; n, pairs = n-1, pairs[8:] {
		if uint32At(pairs, 0) == id {
			return from(p, uint32At(pairs, 4))
		}
	}
	return nil
}

func (p propertySet) text(id int64, codePage int) string {
	value := p.find(id)
	size := uint32At(value, 4)
	switch uint16(uint32At(value, 0)) {
	case typeString:
	case typeWideString:
		size, codePage = 2*size, UTF16
	default:
		return ""
	}
	value = from(value, 8)
	text, _, _ := strings.Cut(string(Decode(value[:min(size, int64(len(value)))], codePage)), "\x00")
	return strings.TrimSpace(text)
}

func (p propertySet) time(id int64) time.Time {
	value := p.find(id)
	if uint32At(value, 0) != typeFileTime || len(value) < 12 {
		return time.Time{}
	}
	return FileTime(le.Uint64(value[4:]))
}

// FileTime converts a count of 100 ns since 1601, to the second. Writers
// put in a small or a huge count for "never", which gives the zero time.
func FileTime(ticks uint64) time.Time {
	const secondsBefore1970 = 11_644_473_600
	t := time.Unix(int64(ticks/1e7)-secondsBefore1970, 0).UTC()
	if t.Year() <= 1970 || t.Year() >= 2200 {
		return time.Time{}
	}
	return t
}

func from(data []byte, offset int64) []byte { return data[min(offset, int64(len(data))):] }

// uint32At returns 0 past the end.
func uint32At(data []byte, offset int64) int64 {
	if data = from(data, offset); len(data) < 4 {
		return 0
	}
	return int64(le.Uint32(data))
}
