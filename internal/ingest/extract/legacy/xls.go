package legacy

import (
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// maxSheets is as many as the format can refer to.
const maxSheets = 1 << 16

// workbook gathers an Excel file's records. Those about the whole come first, and then each sheet's.
type workbook struct {
	source
	dialect

	strings   []string                     // shared by the cells
	formats   map[int]content.NumberFormat // by id
	styles    []int                        // the format's id for each XF record
	formatIDs bool                         // are stated since BIFF5, and were counted before
	from1904  bool

	sheets   []*sheet
	byOffset map[int]*sheet // of their BOF record
	begun    int            // how many sheets have been met
	sheet    *sheet         // the one being read, if any
	open     []int          // the kinds of the substreams around the record: a chart lies inside its sheet

	objects     map[string]*sheet // by the name of their storage
	hasPictures bool
}

func readXLS(s source) (content.Workbook, error) {
	stream, err := s.stream("Workbook", "Book")
	if err != nil {
		return content.Workbook{}, err
	}
	return readWorkbook(s, stream)
}

func readWorkbook(s source, stream block) (content.Workbook, error) {
	w := &workbook{
		source: s, dialect: dialect{codePage: s.summary.CodePage},
		formats: map[int]content.NumberFormat{}, byOffset: map[int]*sheet{}, objects: map[string]*sheet{},
	}
	if err := w.readRecords(stream); err != nil {
		return content.Workbook{}, err
	}
	if err := w.readObjects(); err != nil {
		return content.Workbook{}, err
	}
	book, hasText := content.Workbook{Properties: s.summary.Properties}, false
	for _, sheet := range w.sheets {
		rest := sheet.rest.Content(content.Properties{})
		hasText = hasText || len(sheet.cells) > 0 || len(rest.Text) > 0
		book.Sheets = append(book.Sheets, content.Sheet{Name: sheet.name, Rows: sheet.rows(), Rest: rest})
	}
	if !hasText && w.hasPictures {
		return content.Workbook{}, content.ErrNoText
	}
	return book, nil
}

func (w *workbook) readRecords(stream block) error {
	if !isBOF(stream.u16(0)) {
		return content.Damaged("its header is not Excel's")
	}
	w.formatIDs = stream.u16(0) == recBOF
	w.biff8 = stream.u16(0) == recBOF && stream.u8(5) == 6
	for rest := stream; ; {
		if err := w.host.Check(); err != nil {
			return err
		}
		if len(w.sheets) > maxSheets {
			return content.Damaged("it lists more than %d sheets", maxSheets)
		}
		offset := len(stream) - len(rest)
		r, after, ok := nextRecord(rest)
		if !ok {
			break
		}
		rest = after
		switch {
		case isBOF(r.id):
			w.begin(r.u16(2), offset)
		case len(w.open) == 0: // padding
		case r.id == recEOF:
			w.open = w.open[:len(w.open)-1]
		case r.id == recFilePass:
			return content.ErrEncrypted
		default:
			w.readGlobal(r)
			w.readInSheet(r)
		}
	}
	if len(w.open) > 0 && w.begun == 0 {
		return content.Damaged("it is cut short")
	}
	if len(w.open) > 0 {
		w.host.Lose("the end of the workbook", content.Damaged("it is cut short"))
	}
	return nil
}

func (w *workbook) begin(kind, offset int) {
	isPart := len(w.open) > 0 && kind != substreamWorksheet && w.byOffset[offset] == nil
	if isPart {
		w.open = append(w.open, kind)
		return
	}
	w.open, w.sheet = append(w.open[:0], kind), w.byOffset[offset]
	if offset == 0 && kind != substreamWorksheet && kind != substreamGraph {
		w.sheet = nil
		return
	}
	if w.sheet == nil { // some writers list wrong offsets, or no sheets
		if w.begun >= len(w.sheets) {
			w.sheets = append(w.sheets, &sheet{})
		}
		w.sheet = w.sheets[min(w.begun, len(w.sheets)-1)]
	}
	w.begun++
}

func (w *workbook) readGlobal(r record) {
	const appleRoman, macintosh = 0x8000, 10000
	switch r.id {
	case recCodePage:
		w.codePage = r.u16(0)
		if w.codePage == appleRoman {
			w.codePage = macintosh
		}
	case recDate1904:
		w.from1904 = r.u16(0) == 1
	case recBoundSheet:
		w.sheets = append(w.sheets, &sheet{name: cellText(w.text(r, 6, 1))})
		w.byOffset[r.u32(0)] = w.sheets[len(w.sheets)-1]
	case recFormat3:
		w.addFormat(len(w.formats), w.text(r, 0, 1))
	case recFormat:
		id := len(w.formats)
		if w.formatIDs {
			id = r.u16(0)
		}
		w.addFormat(id, w.text(r, 2, w.lengthSize()))
	case recXF:
		w.styles = append(w.styles, r.u16(2))
	case recXF3, recXF4:
		w.styles = append(w.styles, r.u8(1))
	case recSST:
		for r.skip(8); r.advance(); {
			w.strings = append(w.strings, cellText(r.unicodeString(r.next(2))))
		}
	}
}

func (w *workbook) addFormat(id int, code []byte) {
	w.formats[id] = content.ParseFormat(id, string(code))
}

// readObjects adds each embedded object to the sheet that shows it.
func (w *workbook) readObjects() error {
	for _, storage := range w.Storages() {
		if !strings.HasPrefix(storage.Name(), "MBD") || len(w.sheets) == 0 {
			continue
		}
		sheet := w.objects[storage.Name()]
		if sheet == nil {
			sheet = w.sheets[len(w.sheets)-1]
		}
		if err := w.appendObject(&sheet.rest, storage); err != nil {
			return err
		}
	}
	return nil
}
