package legacy_test

import (
	"slices"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/legacy"
	"github.com/termflow/termflow/internal/ingest/extract/ole/oletest"
)

// span is a piece of a Word file with one format.
type span struct {
	text   any // a string in Windows-1252, or a wide one
	story  int
	format []byte
	change int // of format, by a fast save
}

var (
	deleted = pack(0x4A43, 24, 0x0800, u8(0x81))
	raised  = pack(0x2A48, u8(1))
)

// wordFile stores the spans last to first with stale text between them, as fast
// saves might. Further structures are given by their number in the FIB.
func wordFile(spans []span, structures map[int][]byte) streams {
	const pageAt, textAt = 1024, 1536
	main := pack(0xA5EC, 0xC1, zeros(6), 0x0204, zeros(textAt-12))
	page, used := zeros(512), 510
	edges, items, pieces := pack(u32(textAt)), []byte{}, make([][]byte, len(spans))
	for i, s := range slices.Backward(spans) {
		offset := len(main)
		if _, narrow := s.text.(string); narrow {
			offset = 2*offset | 1<<30
		}
		pieces[i] = pack(0, u32(offset), s.change)
		main = pack(main, s.text, "stale!")
		used -= (len(s.format) + 2) &^ 1
		copy(page[used:], pack(u8(len(s.format)), s.format))
		edges, items = pack(edges, u32(len(main))), append(items, byte(used/2))
	}
	copy(page, pack(edges, items))
	page[511] = byte(len(spans))
	copy(main[pageAt:], page)

	positions, position := pack(u32(0)), 0
	for _, s := range spans {
		length := len(pack(s.text))
		if _, isWide := s.text.(wide); isWide {
			length /= 2
		}
		position += length
		positions = pack(positions, u32(position))
		le.PutUint32(main[0x4C+4*s.story:], le.Uint32(main[0x4C+4*s.story:])+uint32(length))
	}
	pieceTable := pack(positions, slices.Concat(pieces...))
	all := map[int][]byte{
		12: pack(u32(textAt), u32(len(main)), u32(pageAt/512)),
		33: pack(u8(1), len(deleted), deleted, u8(2), u32(len(pieceTable)), pieceTable),
	}
	var table []byte
	le.PutUint16(main[0x98:], 93)
	for number := range 93 {
		structure := pack(all[number], structures[number])
		copy(main[0x9A+8*number:], pack(u32(len(table)), u32(len(structure))))
		table = append(table, structure...)
	}
	return streams{"WordDocument": main, "1Table": table}
}

func simpleWordFile(text string) streams { return wordFile([]span{{text: wide(text)}}, nil) }

func word6File(text string) streams {
	return streams{"WordDocument": pack(0xA5DC, 101, zeros(20), u32(0x300), zeros(24), u32(len(text)), zeros(0x300-0x38), text)}
}

func wordFileWithAllStories() streams {
	return wordFile([]span{
		{text: "Caf\xe9 \x93tre"},
		{text: wide("aty”\x02 и 𐌲\x05\x08\r")},
		{story: 1, text: "\x02\tA footnote\r"},
		{story: 2, text: "\x03\r\x04\rNorthwind, page \x13 PAGE \x142\x15\r"},
		{story: 4, text: "\x05A comment\r"},
		{story: 5, text: "\x02 An endnote\r"},
		{story: 6, text: "A box\r"},
		{story: 7, text: "A logo\r"},
	}, map[int][]byte{50: pack(node(0xF000, 0), u8(0), drawing(wordArt("Sale")), u8(1), drawing(wordArt("DRAFT")))})
}

func TestDOCReadsEveryStory(t *testing.T) {
	saved := time.Date(2003, 4, 5, 6, 7, 8, 0, time.UTC)
	file := with(wordFileWithAllStories(), "", streams{oletest.SummaryStream: oletest.Summary(1252, "Treaty", "Ann", time.Time{}, saved)})
	c := wantText(t, legacy.DOC, file,
		"Café “treaty” и 𐌲\n\nA box\n\nA footnote\n\nAn endnote\n\nA comment\n\nSale\n\n«DRAFT\n\nNorthwind, page 2\n\nA logo»")
	if c.Title != "Treaty" || c.Author != "Ann" || !c.Time.Equal(saved) {
		t.Errorf("got %+v", c.Properties)
	}
}

func TestDOCControlCharacters(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "",
		"eco\x1fsystem, F\x1e16\vnext\fpage": "ecosystem, F-16\nnext\n\npage",
		"a\x07b\x07\x07c\x07d\x07\x07":       "a\tb\nc\td",
		"see \x13 HYPERLINK \"http://a.example\" \x14plums\x15.": "see plums.",
		"\x13IF \x13 REF a \x14inner\x15 = 1\x14outer\x15":       "outer",
		"\x13TOC\x14One \x13PAGEREF a\x143\x15\x15":              "One 3",
		"fig\x13 XE \"index\" \x15s":                             "figs",
		"Name: \x13 FORMTEXT \x01\x14beekeeper\x15":              "Name: beekeeper",
		"treaty\x13 NOTEREF a \x141\x15":                         "treaty 1",
		"\x13EQ \\* jc2 \\o\\ad(\\s\\up 9(とうきょう),東京)\x15へ":       "東京へ",
		"stray\x14 \x15marks \x13lose\rnothing":                  "stray marks lose\n\nnothing",
	} {
		wantText(t, legacy.DOC, simpleWordFile(text), want)
	}
}

func TestDOCLeavesOutTrackedDeletions(t *testing.T) {
	wantText(t, legacy.DOC, wordFile([]span{
		{text: "ripe "},
		{text: "pears\r", format: deleted},
		{text: "figs", change: 0x41<<1 | 1<<8},
		{text: "limes", change: 1},
		{text: "plums"},
	}, nil), "ripe plums")
}

func TestDOCKeepsTypedNoteMarksOffWords(t *testing.T) {
	wantText(t, legacy.DOC, wordFile([]span{
		{text: "treaty"},
		{text: "a"},
		{text: " of Lisbon"},
		{text: "1", format: raised},
		{text: "2", format: raised},
		{text: " on the 1"},
		{text: "st", format: raised},
	}, map[int][]byte{2: pack(u32(6), u32(30), 0)}), "treaty a of Lisbon 12 on the 1st")
}

func wordForm(choice int) streams {
	file := wordFile([]span{{text: "Fruit:\x13 FORMDROPDOWN "}, {text: "\x01", format: pack(0x6A03, u32(6))}, {text: "\x15"}}, nil)
	file["Data"] = pack(zeros(6+0x44), u32(0xFFFFFFFF), 2|choice<<2, 0, 0, 4, wide("name"), 0, 1,
		u32(0), 4, wide("help"), 0, zeros(12), 0xFFFF, 3, 0, 3, wide("fig"), 4, wide("lime"), 4, wide("plum"))
	return file
}

func TestDOCReadsTheChoiceInAFormsList(t *testing.T) {
	for choice, want := range map[int]string{0: "Fruit: fig", 2: "Fruit: plum", 25: "Fruit: lime", 9: "Fruit:"} {
		wantText(t, legacy.DOC, wordForm(choice), want)
	}
}

func TestDOCReadsWord6InItsCodePage(t *testing.T) {
	wantText(t, legacy.DOC, word6File("Caf\xe9\r"), "Café")
	for codePage, want := range map[int]string{1251: "Сад", 65001: "Ñàä"} {
		summary := streams{oletest.SummaryStream: oletest.Summary(codePage, "", "", time.Time{}, time.Time{})}
		wantText(t, legacy.DOC, with(word6File("\xd1\xe0\xe4"), "", summary), want)
	}
}

func TestDOCVerdicts(t *testing.T) {
	changed := func(offset int, field any) streams {
		file := simpleWordFile("plums")
		copy(file["WordDocument"][offset:], pack(field))
		return file
	}
	wantError(t, legacy.DOC, changed(10, 0x0300), content.ErrEncrypted)
	wantError(t, legacy.DOC, changed(2, 45), content.ErrUnsupported)
	wantError(t, legacy.DOC, simpleWordFile("\x01\r"), content.ErrNoText)
	wantDamage(t, legacy.DOC, changed(0, 0), "not Word's")
	wantDamage(t, legacy.DOC, changed(10, 0), `no stream "0Table"`)
	wantDamage(t, legacy.DOC, changed(0x4C, u32(1<<31-1)), "cut short")
	wantDamage(t, legacy.DOC, changed(0x1A2, u32(1<<20)), "no piece table")
	wantDamage(t, legacy.DOC, streams{"WordDocument": word6File("plums")["WordDocument"][:0x302]}, "cut short")
}

func TestDOCAccountsForPiecesThatShareTheirText(t *testing.T) {
	const pieces, length = 2000, 100_000
	var positions []byte
	for i := range pieces + 1 {
		positions = le.AppendUint32(positions, uint32(i*length))
	}
	table := pack(positions, slices.Repeat(pack(0, u32(1<<30), 0), pieces))
	main := pack(simpleWordFile("")["WordDocument"], zeros(length))
	copy(main[0x1A2:], pack(u32(0), u32(5+len(table))))
	wantError(t, legacy.DOC, streams{"WordDocument": main, "1Table": pack(u8(2), u32(len(table)), table)}, contenttest.ErrTooLarge)
}

func FuzzDOC(f *testing.F) {
	fuzz(f, legacy.DOC, [3]string{"WordDocument", "1Table", "Data"}, wordFileWithAllStories(), wordForm(1), word6File("plums"))
}
