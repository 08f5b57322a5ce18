package segment

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	api "github.com/blevesearch/scorch_segment_api/v2"
)

// entry is all that a segment holds on one, with one field besides the id.
type entry struct {
	ID, Stored string
	Terms      map[string]uint32
	Length     int
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func randomEntries(random *rand.Rand, prefix string) []entry {
	entries := make([]entry, 1+random.IntN(1<<random.IntN(9)))
	for i, id := range random.Perm(len(entries)) {
		e := entry{ID: fmt.Sprint(prefix, id), Stored: strings.Repeat(prefix, random.IntN(1<<random.IntN(15))), Terms: map[string]uint32{}}
		for range random.IntN(8) {
			term := strings.Repeat("a", 4*random.IntN(4)) + fmt.Sprint(random.IntN(30))
			e.Terms[term], e.Length = 1+random.Uint32()>>(1+random.IntN(31)), 1+random.IntN(1000)
		}
		entries[i] = e
	}
	return entries
}

// builder makes all segments, so each shows whatever the one before has left.
var builder Builder

func build(tb testing.TB, entries []entry) *Segment {
	tb.Helper()
	b := &builder
	b.Begin(0)
	for _, e := range entries {
		for term, frequency := range e.Terms {
			b.Field("text").AddValue(term)
			b.Field("text").Add(term, frequency-1)
		}
		if e.Length > 0 {
			b.Field("text").SetLength(e.Length)
		}
		b.End(e.ID, []byte(e.Stored))
	}
	s, err := b.finish()
	must(tb, err)
	return s
}

func terms(iterator api.DictionaryIterator) (list []string) {
	for next, _ := iterator.Next(); next != nil; next, _ = iterator.Next() {
		list = append(list, next.Term)
	}
	return list
}

// contents reads the entries back from the blocks and the postings.
func contents(s *Segment) []entry {
	entries, text := make([]entry, s.Count()), s.field("text")
	for number := range s.Count() {
		id, _ := s.DocID(number)
		entries[number] = entry{ID: string(id), Terms: map[string]uint32{}}
		block := s.Block(number)
		if values, _ := block.Decode(nil); number-block.First() < uint64(len(values)) {
			entries[number].Stored = string(values[number-block.First()])
		}
	}
	for _, term := range terms(text.AutomatonIterator(nil, nil, nil)) {
		list, _ := text.PostingsList([]byte(term), nil, nil)
		iterator := list.Iterator(true, true, false, nil)
		for p, _ := iterator.Next(); p != nil; p, _ = iterator.Next() {
			entries[p.Number()].Terms[term] = uint32(p.Frequency())
			entries[p.Number()].Length = int(math.Round(1 / (p.Norm() * p.Norm())))
		}
	}
	return entries
}

func check(t *testing.T, s *Segment, want []entry) {
	t.Helper()
	if got := contents(s); !reflect.DeepEqual(got, want) {
		t.Fatalf("got %.300v\nwant %.300v", got, want)
	}
	all := map[string]uint32{}
	for number, e := range want {
		var values []string
		_, err := s.VisitDocValues(uint64(number), []string{"text"}, func(_ string, term []byte) { values = append(values, string(term)) }, nil)
		slices.Sort(values)
		if err != nil || !slices.Equal(values, slices.Sorted(maps.Keys(e.Terms))) {
			t.Fatalf("%s has the values %v, %v", e.ID, values, err)
		}
		found, err := s.DocNumbers([]string{"z", "0", e.ID, e.ID + "!"})
		if err != nil || !found.Equals(roaring.BitmapOf(uint32(number))) {
			t.Fatalf("%s is at %v, %v; want %d", e.ID, found, err, number)
		}
		maps.Copy(all, e.Terms)
	}
	if got := terms(s.field("text").AutomatonIterator(nil, nil, nil)); !slices.Equal(got, slices.Sorted(maps.Keys(all))) {
		t.Fatalf("the terms are %v", got)
	}
}

func merged(segments []*Segment, drops []*roaring.Bitmap) (*Segment, error) {
	var file bytes.Buffer
	if err := merge(&output{file: &file}, renumber(segments, drops)); err != nil {
		return nil, err
	}
	return read(file.Bytes())
}

func TestBuiltAndMergedSegmentsHoldTheirEntries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		var segments []*Segment
		var drops []*roaring.Bitmap
		var kept []entry
		for _, prefix := range "abcd"[random.IntN(4):] {
			entries, drop, share := randomEntries(random, string(prefix)), roaring.New(), random.IntN(3)
			for i, e := range entries {
				if len(kept) > 0 && random.IntN(3) < share {
					drop.AddInt(i)
				} else {
					kept = append(kept, e)
				}
			}
			segments, drops = append(segments, build(t, entries)), append(drops, drop)
			check(t, segments[len(segments)-1], entries)
		}
		s, err := merged(segments, drops)
		must(t, err)
		check(t, s, kept)
	}
}

func TestPostingsLeaveOutDeletedEntries(t *testing.T) {
	entries := make([]entry, 12)
	for i := range entries {
		entries[i] = entry{ID: fmt.Sprint(i), Terms: map[string]uint32{"all": 1, fmt.Sprint("third", i%3): 1}}
	}
	text := build(t, entries).field("text")
	for term, want := range map[string][]uint64{"all": {1, 2, 3, 5, 7, 8, 9, 10}, "third0": {3, 9}, "none": nil} {
		list, err := text.PostingsList([]byte(term), roaring.BitmapOf(0, 4, 6, 11), nil)
		must(t, err)
		var got []uint64
		iterator := list.Iterator(false, false, false, nil)
		for p, _ := iterator.Next(); p != nil; p, _ = iterator.Next() {
			got = append(got, p.Number())
		}
		if !slices.Equal(got, want) || list.Count() != uint64(len(want)) {
			t.Errorf("%s: got %v and a count of %d; want %v", term, got, list.Count(), want)
		}
	}
}

func TestFindAgreesWithASortedList(t *testing.T) {
	var entries []entry
	var ids []string
	for i := 10; i < 3000; i += 3 {
		entries, ids = append(entries, entry{ID: fmt.Sprint(i)}), append(ids, fmt.Sprint(i))
	}
	slices.Sort(ids)
	f := build(t, entries).field(IDField)
	for i := range 20_000 {
		want, held := slices.BinarySearch(ids, fmt.Sprint(i))
		if got, found := f.find(fmt.Append(nil, i)); got != want || found != held {
			t.Fatalf("%d: got %d, %v; want %d, %v", i, got, found, want, held)
		}
	}
}

// withoutTwo accepts the terms that have no 2.
type withoutTwo struct{}

func (withoutTwo) Start() int               { return 1 }
func (withoutTwo) IsMatch(state int) bool   { return state == 1 }
func (withoutTwo) CanMatch(state int) bool  { return state == 1 }
func (withoutTwo) WillAlwaysMatch(int) bool { return false }
func (withoutTwo) Accept(_ int, b byte) int { return min(1, int(b^'2')) }

func TestAnAutomatonSkipsOnlyWhatItRefuses(t *testing.T) {
	var entries []entry
	var want []string
	for i := range 3000 {
		id := fmt.Sprint(i)
		entries = append(entries, entry{ID: id})
		if id >= "11" && id < "8" && !strings.Contains(id, "2") {
			want = append(want, id)
		}
	}
	slices.Sort(want)
	if got := terms(build(t, entries).field(IDField).AutomatonIterator(withoutTwo{}, []byte("11"), []byte("8"))); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func smallSegment(tb testing.TB) *Segment {
	tb.Helper()
	entries := make([]entry, 20)
	for i := range entries {
		entries[i] = entry{ID: fmt.Sprint(i), Stored: "whale", Terms: map[string]uint32{"all": 9, fmt.Sprint(i % 3): 1}, Length: i + 1}
	}
	return build(tb, entries)
}

// useAll reads all of what may be a segment, and merges it with a sound one.
func useAll(data []byte, sound *Segment) error {
	s, err := read(data)
	if err == nil {
		contents(s)
		_, err = merged([]*Segment{sound, s}, []*roaring.Bitmap{nil, roaring.BitmapOf(1)})
	}
	return err
}

func TestDamageWithinGivesNoPanic(t *testing.T) {
	random, sound, noticed := rand.New(rand.NewPCG(3, 4)), smallSegment(t), 0
	for at := range 8 * len(sound.data) {
		data := bytes.Clone(sound.data)
		data[at/8] ^= byte(1 + random.IntN(255))
		if useAll(data, sound) != nil {
			noticed++
		}
	}
	if noticed == 0 {
		t.Error("no damage was noticed")
	}
}

func FuzzSegment(f *testing.F) {
	sound := smallSegment(f)
	f.Add(sound.data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := useAll(data, sound); err != nil && bytes.Equal(data, sound.data) {
			t.Error(err)
		}
	})
}
