package legacy

import (
	"sort"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// piece says where a stretch of the text is stored. A fast save appends what
// was typed and lists the pieces anew, so the file also holds text that is gone.
type piece struct {
	start, end int // positions
	offset     int
	width      int // of a character, in bytes
	deleted    bool
}

// run is a stretch of the main stream whose characters have one format.
type run struct {
	end int // offset; it begins where the one before ends
	format
}

// format is what matters here of a character's properties.
type format struct {
	deleted     bool // as a tracked change
	superscript bool
	dataOffset  int // of a form field's settings in the Data stream
}

// plc is Word's table of stretches: their n+1 edges, and then n items.
type plc struct {
	block

	n, itemSize int
}

func newPLC(b block, itemSize int) plc { return plc{b, max(len(b)-4, 0) / (4 + itemSize), itemSize} }
func (p plc) edge(i int) int           { return p.u32(4 * i) }
func (p plc) item(i int) block         { return p.cut(4*(p.n+1)+i*p.itemSize, p.itemSize) }

func (d *document) readPieces() error {
	const formatList, pieceTable, compressed = 1, 2, 1 << 30
	if d.word6 && d.main.u16(10)&flagFastSaved == 0 {
		_, end := d.story(storyHeaderTextboxes)
		d.pieces = []piece{{end: end, offset: d.main.u32(0x18), width: 1}}
		return d.checkPieces()
	}
	// A fast save records a change of format in the piece: in short, or as a number in this list.
	deletes := map[int]bool{0x41<<1 | 1<<8: true, 0x41<<1 | 0x81<<8: true}
	rest := d.structure(fibPieces)
	for i := 0; rest.u8(0) == formatList; i++ {
		if !d.word6 && parseFormat(rest.cut(3, rest.u16(1))).deleted {
			deletes[i<<1|1] = true
		}
		rest = rest.from(3 + rest.u16(1))
	}
	if rest.u8(0) != pieceTable {
		return content.Damaged("it has no piece table")
	}
	table := newPLC(rest.cut(5, rest.u32(1)), 8)
	for i := range table.n {
		p := piece{start: table.edge(i), end: table.edge(i + 1), offset: table.item(i).u32(2), width: 2, deleted: deletes[table.item(i).u16(6)]}
		if d.word6 {
			p.width = 1
		} else if p.offset&compressed != 0 {
			p.offset, p.width = p.offset&^compressed/2, 1
		}
		d.pieces = append(d.pieces, p)
	}
	return d.checkPieces()
}

// checkPieces also accounts for pieces that share their bytes, and so make more text than the file holds.
func (d *document) checkPieces() error {
	size := 0
	for _, p := range d.pieces {
		if p.end < p.start {
			return content.Damaged("its piece table is out of order")
		}
		if p.end > p.start && len(d.main.from(p.offset)) < (p.end-p.start)*p.width {
			return content.Damaged("its text is cut short")
		}
		size += (p.end - p.start) * p.width
	}
	return d.host.Spend(int64(max(size-len(d.main), 0)))
}

// readRuns reads the characters' formats, which are kept in pages of the main stream.
func (d *document) readRuns() error {
	const pageSize, pageBits = 512, 1<<22 - 1
	if d.word6 {
		return nil
	}
	pages, end := newPLC(d.structure(fibFormatPages), 4), 0
	for i := range pages.n {
		if err := d.host.Check(); err != nil {
			return err
		}
		page := d.main.cut(pages.item(i).u32(0)&pageBits*pageSize, pageSize)
		runs := plc{page, page.u8(pageSize - 1), 1}
		for j := 0; j < runs.n && runs.edge(j+1) >= end; j++ {
			if runs.edge(j+1) == end {
				continue
			}
			end = runs.edge(j + 1)
			r := run{end: end}
			if at := 2 * runs.item(j).u8(0); at > 0 {
				r.format = parseFormat(page.cut(at+1, page.u8(at)))
			}
			d.runs = append(d.runs, r)
		}
	}
	d.noteMarks = map[int]bool{}
	for _, number := range []int{fibFootnoteMarks, fibEndnoteMarks} {
		marks := newPLC(d.structure(number), 2)
		for i := range marks.n {
			d.noteMarks[marks.edge(i)] = true
		}
	}
	return nil
}

// parseFormat reads a list of property modifiers (sprms). The top bits of each give the size of its operand.
func parseFormat(list block) (f format) {
	const sprmCFRMarkDel, sprmCIss, sprmCPicLocation = 0x0800, 0x2A48, 0x6A03
	for len(list) > 2 {
		sprm, operand := list.u16(0), list[2:]
		switch sprm {
		case sprmCFRMarkDel:
			f.deleted = operand[0]&1 != 0
		case sprmCIss:
			f.superscript = operand[0] == 1
		case sprmCPicLocation:
			f.dataOffset = operand.u32(0)
		}
		list = operand.from([8]int{1, 1, 2, 4, 2, 2, 1 + operand.u8(0), 3}[sprm>>13])
	}
	return f
}

// textAt returns the text from a position up to end, or for as long as it has one
// format and one piece. Its length in characters is 0 if no piece holds the position.
func (d *document) textAt(position, end int) (text []byte, length int, f format) {
	i := sort.Search(len(d.pieces), func(i int) bool { return d.pieces[i].end > position })
	if i == len(d.pieces) || d.pieces[i].start > position {
		return nil, 0, f
	}
	p := d.pieces[i]
	offset := p.offset + (position-p.start)*p.width
	length = min(end, p.end) - position
	if i := sort.Search(len(d.runs), func(i int) bool { return d.runs[i].end > offset }); i < len(d.runs) {
		length, f = min(length, (d.runs[i].end-offset+p.width-1)/p.width), d.runs[i].format
	}
	f.deleted = f.deleted || p.deleted
	if p.width == 2 {
		return d.main.cut(offset, 2*length).utf16(), length, f
	}
	return ole.Decode(d.main.cut(offset, length), d.codePage), length, f
}
