package legacy

import (
	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// The records of a workbook's stream, whose format is called BIFF. A number ends the names of older versions.
const (
	recEOF          = 0x000A
	recHeader       = 0x0014
	recFooter       = 0x0015
	recFormula      = 0x0006
	recNote         = 0x001C
	recFormat3      = 0x001E
	recDate1904     = 0x0022
	recFilePass     = 0x002F
	recContinue     = 0x003C
	recCodePage     = 0x0042
	recObj          = 0x005D
	recBoundSheet   = 0x0085
	recMulRK        = 0x00BD
	recRString      = 0x00D6
	recXF           = 0x00E0
	recSST          = 0x00FC
	recLabelSST     = 0x00FD
	recTxO          = 0x01B6
	recNumber       = 0x0203
	recLabel        = 0x0204
	recBoolErr      = 0x0205
	recFormula3     = 0x0206
	recString       = 0x0207
	recBOF3         = 0x0209
	recXF3          = 0x0243
	recRK           = 0x027E
	recFormula4     = 0x0406
	recBOF4         = 0x0409
	recFormat       = 0x041E
	recXF4          = 0x0443
	recBOF          = 0x0809
	recHeaderFooter = 0x089C
	recSeriesText   = 0x100D
)

// The kinds of substreams, each of which runs from a BOF record to an EOF record.
const (
	substreamGlobals   = 0x0005
	substreamWorksheet = 0x0010
	substreamChart     = 0x0020
	substreamGlobals4  = 0x0100
	substreamGraph     = 0x8000
)

func isBOF(id int) bool { return id == recBOF || id == recBOF3 || id == recBOF4 }

// IsBareWorkbook recognises a stream without a compound file around it, as Excel 4 and many web exports write.
func IsBareWorkbook(data []byte) bool {
	b := block(data)
	kind := b.u16(6)
	return isBOF(b.u16(0)) && b.u16(2) >= 4 && b.u16(2) <= 20 &&
		(kind == substreamGlobals || kind == substreamWorksheet || kind == substreamGlobals4)
}

// record is a BIFF record. A long one goes on in CONTINUE records.
type record struct {
	block

	id   int
	more []block
}

// nextRecord returns ok only for a whole record.
func nextRecord(stream block) (r record, rest block, ok bool) {
	r = record{id: stream.u16(0), block: stream.cut(4, stream.u16(2))}
	if len(stream) < 4+stream.u16(2) {
		return r, nil, false
	}
	for rest = stream.from(4 + len(r.block)); rest.u16(0) == recContinue; rest = rest.from(4 + rest.u16(2)) {
		if part := rest.cut(4, rest.u16(2)); len(part) > 0 {
			r.more = append(r.more, part)
		}
	}
	return r, rest, true
}

// advance moves on to the next part once this one is used up, and reports whether anything is left.
func (r *record) advance() bool {
	if len(r.block) == 0 && len(r.more) > 0 {
		r.block, r.more = r.more[0], r.more[1:]
	}
	return len(r.block) > 0
}

// skip passes over bytes, across the parts.
func (r *record) skip(size int) {
	for size > 0 && r.advance() {
		n := min(size, len(r.block))
		r.block, size = r.block[n:], size-n
	}
}

// next reads a number, across the parts.
func (r *record) next(size int) (number int) {
	for i := 0; i < size && r.advance(); i++ {
		number |= int(r.block[0]) << (8 * i)
		r.block = r.block[1:]
	}
	return number
}

// unicodeString reads the flags and the characters of a BIFF8 string. Where the characters
// go on in another part, it begins with flags of its own, and their width may change.
func (r *record) unicodeString(length int) []byte {
	const isWide, hasPhonetics, hasRuns = 1, 4, 8
	flags, trailer := r.next(1), 0
	if flags&hasRuns != 0 {
		trailer += 4 * r.next(2)
	}
	if flags&hasPhonetics != 0 {
		trailer += r.next(4)
	}
	units := make(block, 0, 2*min(length, len(r.block)))
	for {
		width := 1 + flags&isWide
		chars := r.cut(0, (length-len(units)/2)*width)
		for at := 0; at+width <= len(chars); at += width {
			units = append(units, chars[at], byte(chars.cut(at, width).u8(1)))
		}
		r.block = r.from(len(chars))
		if len(units) == 2*length || !r.advance() {
			break
		}
		flags = r.next(1)
	}
	r.skip(trailer)
	return units.utf16()
}

// dialect is how a workbook writes its strings.
type dialect struct {
	biff8    bool
	codePage int // before BIFF8
}

// text reads the string at an offset, which begins with its length in lengthSize bytes.
func (d dialect) text(r record, offset, lengthSize int) []byte {
	r.skip(offset)
	length := r.next(lengthSize)
	if d.biff8 {
		return r.unicodeString(length)
	}
	return ole.Decode(r.cut(0, length), d.codePage)
}

// lengthSize is that of the strings whose length took one byte before BIFF8.
func (d dialect) lengthSize() int {
	if d.biff8 {
		return 2
	}
	return 1
}
