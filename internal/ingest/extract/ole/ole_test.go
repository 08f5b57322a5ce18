package ole_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/ole"
	"github.com/termflow/termflow/internal/ingest/extract/ole/oletest"
)

var le = binary.LittleEndian

func open(t *testing.T, streams map[string][]byte) *ole.Storage {
	t.Helper()
	root, err := ole.Open(oletest.File(streams), &contenttest.Host{})
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// readAll returns how many bytes the file's streams hold.
func readAll(data []byte) (size int, err error) {
	root, err := ole.Open(data, &contenttest.Host{})
	if err != nil {
		return 0, err
	}
	for storages := []*ole.Storage{root}; len(storages) > 0; storages = append(storages[1:], storages[0].Storages()...) {
		for _, name := range storages[0].Streams() {
			stream, err := storages[0].Read(name)
			if err != nil {
				return 0, err
			}
			size += len(stream)
		}
	}
	_, err = root.Summary()
	return size, err
}

func TestStreamsOfEverySizeAreReadBack(t *testing.T) {
	streams := map[string][]byte{
		"Empty":           nil,
		"Small":           []byte("plums"),
		"Pool/Below":      bytes.Repeat([]byte("abc"), 1365),
		"Pool/_1/\x01At":  bytes.Repeat([]byte("defg"), 1024),
		"Pool/_2/Большой": bytes.Repeat([]byte("needs a DIFAT"), 1_300_000),
	}
	root := open(t, streams)
	for path, want := range streams {
		for _, path := range []string{path, strings.ToLower(path)} {
			if got, err := root.Read(path); err != nil || !bytes.Equal(got, want) || !root.Has(path) {
				t.Errorf("%q: got %d bytes, want %d: %v", path, len(got), len(want), err)
			}
		}
	}
	if got := root.Streams(); !slices.Equal(got, []string{"Empty", "Small"}) {
		t.Errorf("streams: %q", got)
	}
	if got := root.Storage("pool").Storages(); len(got) != 2 || got[0].Name() != "_1" || got[1].Name() != "_2" {
		t.Errorf("storages: %v", got)
	}
	if got, err := root.Storage("Missing").Read("a/b"); got != nil || err != nil || root.Has("Pool") {
		t.Errorf("a missing stream gives %q, %v", got, err)
	}
}

func TestTheHostAccountsForStreams(t *testing.T) {
	root := open(t, map[string][]byte{"A": make([]byte, 1<<20)})
	var err error
	for range 65 {
		_, err = root.Read("A")
	}
	if !errors.Is(err, contenttest.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestDamageIsNamed(t *testing.T) {
	streams := map[string][]byte{"A": make([]byte, 5000), "B": make([]byte, 5000), "C": make([]byte, 100)}
	whole := oletest.File(streams)
	sector := func(n uint32) int { return 512 + 512*int(n) }
	directory := le.Uint32(whole[48:])
	entryA, entryB, fat := sector(directory)+128, sector(directory)+256, sector(le.Uint32(whole[76:]))
	with := func(data []byte, offset int, value uint32) []byte {
		data = slices.Clone(data)
		le.PutUint32(data[offset:], value)
		return data
	}
	large := oletest.File(map[string][]byte{"A": make([]byte, 16<<20)})
	difat := le.Uint32(large[68:])
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"looping FAT":             {oletest.Looping(map[string][]byte{"A": streams["A"]}), "loops"},
		"looping mini FAT":        {oletest.Looping(map[string][]byte{"C": streams["C"]}), "loops"},
		"looping DIFAT":           {with(large, sector(difat)+508, difat), "loops"},
		"looping directory chain": {with(whole, fat+4*int(directory), directory), "loops"},
		"looping siblings":        {with(whole, entryA+68, 2), "directory loops"},
		"overlapping streams":     {with(whole, entryB+116, 3), "runs into another"},
		"absurd size":             {with(whole, entryA+120, 0xFFFFFFF0), `stream "A" is shorter`},
		"sector past the end":     {with(whole, entryA+116, 1<<30), "cut short"},
		"no FAT":                  {with(whole, 44, 0), "too short"},
		"no directory":            {with(whole, 48, 0xFFFFFFFE), "no directory"},
		"odd sectors":             {with(whole, 30, 31), "unknown size"},
		"half a file":             {whole[:len(whole)/2], "cut short"},
		"half a header":           {whole[:100], "cut short"},
		"text":                    {[]byte("plums"), "not a compound file"},
	} {
		_, err := readAll(c.data)
		if _, ok := errors.AsType[*content.DamageError](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestSummary(t *testing.T) {
	created, saved := time.Date(2003, 4, 5, 6, 7, 8, 0, time.UTC), time.Date(2009, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, c := range []struct {
		stream        []byte
		title, author string
		time          time.Time
	}{
		{oletest.Summary(1251, "\xd1\xe0\xe4", "Ann ", created, saved), "Сад", "Ann", saved},
		{oletest.Summary(65001, "庭", "", created, time.Time{}), "庭", "", created},
		{oletest.Summary(1200, string(oletest.UTF16("Plum 🌳")), "", created, time.Unix(0, 0)), "Plum 🌳", "", created},
		{oletest.Summary(1252, "Plum", "", created, saved)[:70], "", "", time.Time{}},
		{nil, "", "", time.Time{}},
	} {
		got, err := open(t, map[string][]byte{oletest.SummaryStream: c.stream}).Summary()
		if err != nil || got.Title != c.title || got.Author != c.author || !got.Time.Equal(c.time) {
			t.Errorf("got %+v, %v; want %q, %q, %v", got, err, c.title, c.author, c.time)
		}
	}
}

func TestEveryNamedCodePageHasADecoder(t *testing.T) {
	for codePage := range 1 << 16 {
		if name := ole.Charset(codePage); name != "" && charset.Lookup(name) == nil {
			t.Errorf("%d: no decoder for %s", codePage, name)
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(oletest.File(map[string][]byte{
		"A/B":                 make([]byte, 4096),
		oletest.SummaryStream: oletest.Summary(932, "title", "author", time.Unix(1e9, 0), time.Time{}),
	}))
	f.Fuzz(func(t *testing.T, data []byte) {
		size, err := readAll(data)
		if _, damaged := errors.AsType[*content.DamageError](err); err != nil && !damaged || size > len(data) {
			t.Errorf("%d bytes from %d: %v", size, len(data), err)
		}
	})
}
