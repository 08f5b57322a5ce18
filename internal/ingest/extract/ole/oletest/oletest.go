// Package oletest writes compound files for tests.
package oletest

import (
	"encoding/binary"
	"maps"
	"path"
	"slices"
	"time"
	"unicode/utf16"
)

const (
	sectorSize     = 512
	miniSectorSize = 64
	miniCutoff     = 4096
	linksInSector  = sectorSize / 4
	linksInHeader  = 109

	difatSector = 0xFFFFFFFC
	fatSector   = 0xFFFFFFFD
	endOfChain  = 0xFFFFFFFE
	none        = 0xFFFFFFFF
)

var le = binary.LittleEndian

// File returns a compound file with the streams at the given paths, which are joined by "/".
func File(streams map[string][]byte) []byte { return write(streams, false) }

// Looping is as File, but the chain of each stream's sectors leads back to its start.
func Looping(streams map[string][]byte) []byte { return write(streams, true) }

// space is a run of sectors with its allocation table.
type space struct {
	size int
	data []byte
	fat  []uint32
}

// add returns the first sector of a new chain.
func (s *space) add(data []byte, loop bool) uint32 {
	if len(data) == 0 {
		return endOfChain
	}
	first := uint32(len(s.fat))
	for sector := range slices.Chunk(data, s.size) {
		s.data = append(append(s.data, sector...), make([]byte, s.size-len(sector))...)
		s.fat = append(s.fat, uint32(len(s.fat)+1))
	}
	s.fat[len(s.fat)-1] = endOfChain
	if loop {
		s.fat[len(s.fat)-1] = first
	}
	return first
}

// directory links the entries of a storage in a row, each to its right sibling.
type directory struct {
	entries [][]byte
	ids     map[string]int
}

func (d *directory) add(name string, kind byte) []byte {
	entry := make([]byte, 128)
	le.PutUint16(entry[64:], uint16(copy(entry[:62], UTF16(path.Base(name)))+2))
	entry[66], entry[67] = kind, 1
	copy(entry[68:], links([]uint32{none, none, none}, 3))
	if len(d.entries) > 0 {
		if _, ok := d.ids[path.Dir(name)]; !ok {
			d.add(path.Dir(name), 1)
		}
		child := d.entries[d.ids[path.Dir(name)]][76:80]
		copy(entry[72:], child)
		le.PutUint32(child, uint32(len(d.entries)))
	}
	d.ids[name] = len(d.entries)
	d.entries = append(d.entries, entry)
	return entry
}

func write(streams map[string][]byte, loop bool) []byte {
	main, mini := &space{size: sectorSize}, &space{size: miniSectorSize}
	dir := directory{ids: map[string]int{".": 0}}
	root := dir.add("Root Entry", 5)
	for _, name := range slices.Sorted(maps.Keys(streams)) {
		data, home := streams[name], main
		if len(data) < miniCutoff {
			home = mini
		}
		entry := dir.add(name, 2)
		le.PutUint32(entry[116:], home.add(data, loop))
		le.PutUint32(entry[120:], uint32(len(data)))
	}
	le.PutUint32(root[116:], main.add(mini.data, false))
	le.PutUint32(root[120:], uint32(len(mini.data)))

	header := make([]byte, sectorSize)
	copy(header, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")
	copy(header[24:], "\x3E\x00\x03\x00\xFE\xFF\x09\x00\x06\x00") // version 3, little-endian, and the sectors' sizes
	miniFAT := links(mini.fat, linksInSector)
	le.PutUint32(header[48:], main.add(slices.Concat(dir.entries...), false))
	le.PutUint32(header[56:], miniCutoff)
	le.PutUint32(header[60:], main.add(miniFAT, false))
	le.PutUint32(header[64:], uint32(len(miniFAT)/sectorSize))
	tables := allocationTables(header, main.fat)
	return slices.Concat(header, main.data, tables)
}

// allocationTables returns the FAT and the DIFAT, which end the file, and enters them in the header.
func allocationTables(header []byte, fat []uint32) []byte {
	var list []uint32 // the FAT's own sectors
	for len(list)*linksInSector < len(fat)+len(list)/100 {
		list, fat = append(list, uint32(len(fat))), append(fat, fatSector)
	}
	inHeader := min(len(list), linksInHeader)
	le.PutUint32(header[44:], uint32(len(list)))
	copy(header[76:], links(list[:inHeader], linksInHeader))
	var difat []byte
	next := header[68:]
	for part := range slices.Chunk(list[inHeader:], linksInSector-1) {
		le.PutUint32(next, uint32(len(fat)))
		fat, difat = append(fat, difatSector), append(difat, links(part, linksInSector)...)
		next = difat[len(difat)-4:]
	}
	le.PutUint32(next, endOfChain)
	le.PutUint32(header[72:], uint32(len(difat)/sectorSize))
	return append(links(fat, len(list)*linksInSector), difat...)
}

// links writes sector numbers, and fills up to a multiple of unit with free ones.
func links(numbers []uint32, unit int) []byte {
	var data []byte
	for _, n := range numbers {
		data = le.AppendUint32(data, n)
	}
	for len(data)%(4*unit) != 0 {
		data = le.AppendUint32(data, none)
	}
	return data
}

// UTF16 returns text as Windows writes it.
func UTF16(text string) []byte {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = le.AppendUint16(data, unit)
	}
	return data
}

// FileTime returns a time as Windows writes it.
func FileTime(t time.Time) []byte {
	return le.AppendUint64(nil, uint64(t.Unix()+11_644_473_600)*1e7)
}

// SummaryStream is the name of the stream that Summary fills.
const SummaryStream = "\x05SummaryInformation"

// Summary returns a summary stream. The title and the author are bytes in the code page.
func Summary(codePage int, title, author string, created, saved time.Time) []byte {
	text := func(s string) []byte {
		return append(le.AppendUint32([]byte{0x1E, 0, 0, 0}, uint32(len(s)+2)), s+"\x00\x00"...)
	}
	values := map[uint32][]byte{1: le.AppendUint32([]byte{2, 0, 0, 0}, uint32(codePage)), 2: text(title), 4: text(author)}
	for id, t := range map[uint32]time.Time{12: created, 13: saved} {
		if !t.IsZero() {
			values[id] = append([]byte{0x40, 0, 0, 0}, FileTime(t)...)
		}
	}
	var pairs, body []byte
	for _, id := range slices.Sorted(maps.Keys(values)) {
		pairs = le.AppendUint32(le.AppendUint32(pairs, id), uint32(8+8*len(values)+len(body)))
		body = append(body, values[id]...)
	}
	header := make([]byte, 56)
	copy(header, "\xFE\xFF")
	le.PutUint32(header[24:], 1)
	le.PutUint32(header[44:], 48)
	le.PutUint32(header[48:], uint32(8+len(pairs)+len(body)))
	le.PutUint32(header[52:], uint32(len(values)))
	return slices.Concat(header, pairs, body)
}
