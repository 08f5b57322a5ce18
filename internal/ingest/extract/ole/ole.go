// Package ole reads compound files, the containers of DOC, XLS, PPT and MSG ([MS-CFB]).
//
// It does not use richardlehane/mscfb, which follows a stream's chain round a loop,
// lets streams share sectors, and recurses as deep as the directory is long. That
// library hides its sector numbers, so none of this can be checked from outside.
package ole

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// Signature begins every compound file.
const Signature = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"

// The kinds of directory entries.
const (
	kindStorage = 1
	kindStream  = 2
)

const entrySize = 128

// Storage is a folder in a compound file. A nil one is empty. Paths below it are
// joined by "/", and their case does not matter.
type Storage struct {
	file     *file
	storages map[string]*Storage // by name in upper case
	streams  map[string]*stream
	name     string
}

type stream struct {
	name  string
	first uint32
	size  int64
	chain []uint32 // once it has been followed
}

type file struct {
	host       content.Host
	main, mini *sectors
}

// Open returns the root storage. It keeps data, and does not change it.
func Open(data []byte, host content.Host) (*Storage, error) {
	if !bytes.HasPrefix(data, []byte(Signature)) {
		return nil, content.Damaged("it is not a compound file")
	}
	if len(data) < headerSize {
		return nil, content.Damaged("it is cut short")
	}
	shift := le.Uint16(data[30:])
	if shift != 9 && shift != 12 {
		return nil, content.Damaged("its sectors have an unknown size")
	}
	size := 1 << shift
	f := &file{host: host, main: newSectors(data[min(size, len(data)):], size, nil)}
	if err := f.main.loadFAT(data); err != nil {
		return nil, err
	}
	directory, err := f.main.read(le.Uint32(data[48:]))
	if err != nil {
		return nil, err
	}
	if len(directory) < entrySize {
		return nil, content.Damaged("it has no directory")
	}
	if err := f.loadMiniStream(data, directory); err != nil {
		return nil, err
	}
	return f.readDirectory(directory)
}

// loadMiniStream reads the stream of the root entry, which holds all small streams.
func (f *file) loadMiniStream(header, root []byte) error {
	var data, fat []byte
	if le.Uint32(root[120:]) > 0 {
		var err error
		if data, err = f.main.read(le.Uint32(root[116:])); err != nil {
			return err
		}
		if fat, err = f.main.read(le.Uint32(header[60:])); err != nil {
			return err
		}
	}
	f.mini = newSectors(data, miniSectorSize, fat)
	return nil
}

// readDirectory walks the entries. Each links to two siblings and, if it is a storage, to a child.
func (f *file) readDirectory(directory []byte) (*Storage, error) {
	type link struct {
		id     uint32
		parent *Storage
	}
	root := f.newStorage("")
	seen := make([]bool, len(directory)/entrySize)
	seen[0] = true
	for links := []link{{le.Uint32(directory[76:]), root}}; len(links) > 0; {
		if err := f.host.Check(); err != nil {
			return nil, err
		}
		id, parent := links[len(links)-1].id, links[len(links)-1].parent
		links = links[:len(links)-1]
		if int64(id) >= int64(len(seen)) {
			continue
		}
		if seen[id] {
			return nil, content.Damaged("its directory loops")
		}
		seen[id] = true
		entry := directory[int(id)*entrySize:]
		name, _, _ := strings.Cut(string(Decode(entry[:min(le.Uint16(entry[64:]), 64)], UTF16)), "\x00")
		switch entry[66] {
		case kindStorage:
			storage := f.newStorage(name)
			parent.storages[strings.ToUpper(name)] = storage
			links = append(links, link{le.Uint32(entry[76:]), storage})
		case kindStream:
			// Old writers leave rubbish in the size's upper half, and no stream here reaches 4 GB.
			parent.streams[strings.ToUpper(name)] = &stream{name: name, first: le.Uint32(entry[116:]), size: int64(le.Uint32(entry[120:]))}
		default:
			continue
		}
		links = append(links, link{le.Uint32(entry[68:]), parent}, link{le.Uint32(entry[72:]), parent})
	}
	return root, nil
}

func (f *file) newStorage(name string) *Storage {
	return &Storage{file: f, name: name, storages: map[string]*Storage{}, streams: map[string]*stream{}}
}

// Name returns the storage's own name. The root has none.
func (s *Storage) Name() string { return s.name }

// Storages returns the storages directly inside, in the order of their names.
func (s *Storage) Storages() []*Storage {
	if s == nil {
		return nil
	}
	return slices.SortedFunc(maps.Values(s.storages), func(a, b *Storage) int { return strings.Compare(a.name, b.name) })
}

// Streams returns the names of the streams directly inside, in order.
func (s *Storage) Streams() []string {
	if s == nil {
		return nil
	}
	names := make([]string, 0, len(s.streams))
	for _, stream := range s.streams {
		names = append(names, stream.name)
	}
	slices.Sort(names)
	return names
}

// Storage returns the storage at a path, or nil.
func (s *Storage) Storage(path string) *Storage {
	for name := range strings.SplitSeq(strings.ToUpper(path), "/") {
		if s != nil && name != "" {
			s = s.storages[name]
		}
	}
	return s
}

func (s *Storage) stream(path string) *stream {
	name := strings.LastIndexByte(path, '/') + 1
	if s = s.Storage(path[:name]); s == nil {
		return nil
	}
	return s.streams[strings.ToUpper(path[name:])]
}

// Has reports whether there is a stream at a path.
func (s *Storage) Has(path string) bool { return s.stream(path) != nil }

// Read returns a copy of the stream at a path, which the host accounts for. A missing stream is empty.
func (s *Storage) Read(path string) ([]byte, error) {
	stream := s.stream(path)
	if stream == nil || stream.size == 0 {
		return nil, nil
	}
	space := s.file.main
	if stream.size < miniCutoff {
		space = s.file.mini
	}
	if stream.chain == nil {
		var err error
		if stream.chain, err = space.chain(stream.first); err != nil {
			return nil, err
		}
	}
	needed := (stream.size + int64(space.size) - 1) / int64(space.size)
	if needed > int64(len(stream.chain)) {
		return nil, content.Damaged("stream %q is shorter than it says", stream.name)
	}
	if err := s.file.host.Spend(stream.size); err != nil {
		return nil, err
	}
	data := space.join(stream.chain[:needed])
	if int64(len(data)) < stream.size {
		return nil, content.Damaged("it is cut short")
	}
	return data[:stream.size:stream.size], nil
}
