package legacy_test

import (
	"bytes"
	"compress/zlib"
	"maps"
	"slices"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/legacy"
	"github.com/termflow/termflow/internal/ingest/extract/ole/oletest"
)

const pptStream = "PowerPoint Document"

// save holds records by persist id. The document's is 1.
type save map[int][]byte

func pptFile(saves ...save) streams {
	var main []byte
	lastEdit := 0
	for _, records := range saves {
		var directory []byte
		for _, id := range slices.Sorted(maps.Keys(records)) {
			directory = pack(directory, u32(1<<20|id), u32(len(main)))
			main = pack(main, records[id])
		}
		edit := node(4085, 0, zeros(8), u32(lastEdit), u32(len(main)), u32(1), zeros(8))
		main = pack(main, node(6002, 0, directory))
		main, lastEdit = pack(main, edit), len(main)
	}
	return streams{pptStream: main, "Current User": node(4086, 0, u32(20), u32(0xE391C05F), u32(lastEdit))}
}

// listed is an entry in a list of slides. Its slide id is its persist id and 256.
func listed(id int) []byte { return node(1011, 0, u32(id), zeros(8), u32(256+id), zeros(4)) }

func text(role int, chars string) []byte {
	return pack(node(3999, 0, u32(role)), node(4000, 0, wide(chars)))
}

func box(chars string, more ...any) []byte {
	return node(0xF004, 0, pack(more...), node(0xF00D, 0, text(4, chars)))
}

func placeholder(kind int) []byte { return node(0xF011, 0, node(3011, 0, u32(0), u8(kind))) }

func page(shapes ...any) []byte { return node(1036, 0, drawing(shapes...)) }

func oneSlide(shapes ...any) save {
	return save{1: node(1000, 0, node(4080, 0, listed(2))), 2: node(1006, 0, page(shapes...))}
}

func fullPresentation() streams {
	cell := func(left, top int, chars string) []byte { return box(chars, node(0xF00F, 0, u32(left), u32(top))) }
	links := func(notes int) []byte { return node(1007, 0, zeros(12), u32(256+5), u32(notes), 1) }
	return pptFile(save{
		1: node(1000, 0,
			node(4057, 3, node(4026, 2, wide("Northwind"))),
			node(4080, 1, listed(5)),
			node(4080, 0, listed(2), text(6, "Plum\vharvest"), node(3999, 0, u32(1)), node(4008, 0, "Caf\xe9\rSecond"), listed(3), listed(4)),
			node(4080, 2, listed(6))),
		2: node(1006, 0, links(256+6),
			page(node(0xF004, 0, node(0xF00D, 0, node(3998, 0, u32(0)))), node(0xF003, 0, node(0xF003, 0, box("Слива 𐌲"), wordArt("Sale")))),
			node(5000, 0, node(5002, 0, node(5003, 0, node(12000, 0, node(4026, 0, wide("Ann")), node(4026, 1, wide("Check this")), node(4026, 2, wide("A"))))))),
		3: node(1006, 0, links(0)),
		4: node(1006, 0, links(0), page(
			node(0xF003, 0, node(0xF004, 0, node(0xF122, 1, 0x039F, u32(1))), cell(9, 5, "d"), cell(0, 5, "c"), cell(9, -5, "b"), cell(0, -5, "a")),
			node(0xF004, 0, placeholder(8), node(0xF00D, 0, text(4, "Slide *"), node(4056, 0, u32(6)))))),
		5: node(1016, 0, page(box("Click to edit", placeholder(1)), box("Our motto"))),
		6: node(1008, 0, page(box("Speak slowly", placeholder(12)))),
	})
}

func TestPPTReadsEveryPartOfASlide(t *testing.T) {
	c := wantText(t, legacy.PPT, fullPresentation(),
		"§Plum\nharvest\n\nСлива 𐌲\n\nSale\n\nCafé\n\nSecond\n\nSpeak slowly\n\n«Ann»\n\nCheck this\n\n«Our motto\n\nNorthwind»\n\n§§a\tb\nc\td\n\n«Slide»")
	if c.Title != "Plum harvest" {
		t.Errorf("got the title %q", c.Title)
	}
}

func TestPPTReadsOnlyTheLastSave(t *testing.T) {
	slide := func(chars string) []byte { return node(1006, 0, page(box(chars))) }
	file := pptFile(
		save{1: node(1000, 0, node(4080, 0, listed(2), listed(3), listed(4))), 2: slide("draft"), 3: slide("removed"), 4: slide("kept")},
		save{1: node(1000, 0, node(4080, 0, listed(4), listed(2))), 2: slide("final")})
	wantText(t, legacy.PPT, file, "§kept\n\n§final")
	wantText(t, legacy.PPT, with(streams{"Header": nil}, "PP97_DUALSTORAGE/", file), "§kept\n\n§final")
	delete(file, "Current User")
	wantText(t, legacy.PPT, file, "§kept\n\n§final")
}

func presentationWithObject(record []byte) streams {
	shape := node(0xF004, 0, node(0xF011, 0, node(3009, 0, u32(7))))
	records := oneSlide(box("Before"), shape, shape, box("After"))
	records[1] = node(1000, 0, node(1033, 0, node(4044, 0, node(4035, 0, zeros(8), u32(7), u32(0), u32(3)))), node(4080, 0, listed(2)))
	records[3] = record
	return pptFile(records)
}

func compressedObject(object []byte, size int) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(object)
	_ = w.Flush() // PowerPoint does not end the stream either
	return node(4113, 1, u32(size), packed.Bytes())
}

func TestPPTReadsObjectsOnTheirSlide(t *testing.T) {
	object := oletest.File(simpleWordFile("Inside"))
	wantText(t, legacy.PPT, presentationWithObject(node(4113, 0, object)), "§Before\n\nInside\n\nAfter")
	wantText(t, legacy.PPT, presentationWithObject(compressedObject(object, len(object))), "§Before\n\nInside\n\nAfter")
	for _, size := range []int{len(object) + 1, 1<<31 - 1} {
		wantText(t, legacy.PPT, presentationWithObject(compressedObject(object, size)), "§Before\n\nAfter", "an embedded object: it cannot be unpacked")
	}
}

func TestPPTVerdicts(t *testing.T) {
	wantText(t, legacy.PPT, pptFile(oneSlide()), "§")
	wantText(t, legacy.PPT, pptFile(save{1: oneSlide()[1]}), "§", "a slide: it is missing")
	wantError(t, legacy.PPT, pptFile(oneSlide(node(0xF004, 0, node(0xF00B, 1, 0x4104, u32(1))))), content.ErrNoText)
	wantError(t, legacy.PPT, streams{"Header": nil, pptStream: nil}, content.ErrUnsupported)
	wantError(t, legacy.PPT, streams{pptStream: pack(node(0, 0), node(4085, 0, zeros(32)))}, content.ErrEncrypted)
	wantDamage(t, legacy.PPT, streams{pptStream: zeros(100)}, "no list of slides")

	looping := pptFile(oneSlide())
	edit := len(looping[pptStream]) - 36
	copy(looping[pptStream][edit+16:], pack(u32(edit)))
	wantDamage(t, legacy.PPT, looping, "loop")

	repeated := oneSlide(box("again"))
	repeated[1] = node(1000, 0, node(4080, 0, bytes.Repeat(listed(2), 1000)))
	wantDamage(t, legacy.PPT, pptFile(repeated), "overlap")

	group := box("deep")
	for range 200 {
		group = node(0xF003, 0, group)
	}
	wantDamage(t, legacy.PPT, pptFile(oneSlide(group)), "more than 100 deep")
}

func FuzzPPT(f *testing.F) {
	object := oletest.File(streams{"Package": []byte("plums")})
	fuzz(f, legacy.PPT, [3]string{pptStream, "Current User", oletest.SummaryStream},
		fullPresentation(), presentationWithObject(compressedObject(object, len(object))))
}
