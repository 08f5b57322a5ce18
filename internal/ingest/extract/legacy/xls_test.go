package legacy_test

import (
	"bytes"
	"reflect"
	"slices"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/legacy"
	"github.com/termflow/termflow/internal/ingest/extract/ole/oletest"
)

func record(id int, fields ...any) []byte {
	body := pack(fields...)
	return pack(id, len(body), body)
}

func substream(version, kind int, records ...any) []byte {
	return pack(record(0x809, version, kind), pack(records...), record(0x0A))
}

// ascii is a BIFF8 string.
func ascii(s string) []byte { return pack(len(s), u8(0), s) }

func label(row, column int, s string) []byte { return record(0x204, row, column, 0, ascii(s)) }

// xlsFile names its sheets A, B and so on, and stores them last to first.
func xlsFile(globals []byte, sheets ...[]byte) streams {
	var list, body []byte
	offset := len(substream(0x600, 5, globals)) + 13*len(sheets)
	for i, sheet := range slices.Backward(sheets) {
		list = pack(record(0x85, u32(offset+len(body)), 0, u8(1), u8(0), u8('A'+i)), list)
		body = pack(body, substream(0x600, 0x10, sheet))
	}
	return streams{"Workbook": pack(substream(0x600, 5, globals, list), body, zeros(9))}
}

func workbookOfStrings() streams {
	sst := pack(
		record(0xFC, zeros(8), ascii("fig"), 10, u8(0), "Caf\xe9 "),
		record(0x3C, u8(1), wide("слива"), 4, u8(0x0D), 1, u32(6), wide("a"), 0xD800),
		record(0x3C, u8(1), 0xDF32),
		record(0x3C, u8(0), "z", "runs", "pho"),
		record(0x3C, "net", ascii(" "), 4, u8(0)),
		record(0x3C, u8(0), "last"))
	var cells []byte
	for i := range 6 {
		cells = pack(cells, record(0xFD, 0, i, 0, u32(i)))
	}
	return xlsFile(sst, cells)
}

func TestXLSReadsSharedStringsAcrossRecords(t *testing.T) {
	wantText(t, readXLS, workbookOfStrings(), "§«A»\nfig\tCafé слива\ta𐌲z\tlast")
}

func workbookOfValues(globals ...any) streams {
	const plain, date, percent = 0, 1, 2
	return xlsFile(
		pack(pack(globals...), record(0x41E, 164, ascii("dd.mm.yy")), record(0xE0, 0, 0), record(0xE0, 0, 164), record(0xE0, 0, 9)),
		pack(
			record(0x203, 0, 0, plain, 1234.5), record(0x203, 0, 1, date, 45322.0), record(0x27E, 0, 2, percent, u32(7<<2|3)),
			record(0xBD, 1, 0, plain, u32(0xFFFFFFF6), plain, u32(0x3FF80000), 1),
			record(0x205, 2, 0, plain, u8(1), u8(0)), record(0x205, 2, 1, plain, u8(0x2A), u8(1)),
			record(0x06, 3, 0, plain, 2.5), record(0x06, 3, 1, plain, 1, 0, 0, 0xFFFF),
			record(0x06, 3, 2, plain, 0, 0, 0, 0xFFFF), record(0x4BC), record(0x207, ascii("plum"))))
}

func TestXLSReadsEveryKindOfValue(t *testing.T) {
	wantText(t, readXLS, workbookOfValues(), "§«A»\n1234.5\t2024-01-31\t7%\n-3\t1.5\nTRUE\n2.5\tFALSE\tplum")
	wantText(t, readXLS, workbookOfValues(record(0x22, 1)), "§«A»\n1234.5\t2028-02-01\t7%\n-3\t1.5\nTRUE\n2.5\tFALSE\tplum")
}

func TestXLSPutsSheetsAndCellsInOrder(t *testing.T) {
	file := xlsFile(nil, pack(label(4, 3, "old"), label(0, 1, "first"), label(4, 3, "new"), label(4, 0, "left")), nil)
	got, err := legacy.XLS(oletest.File(file), &contenttest.Host{})
	want := []content.Sheet{{Name: "A", Rows: []content.Row{
		{Number: 1, Cells: []content.Cell{{Column: 1, Text: "first"}}},
		{Number: 5, Cells: []content.Cell{{Column: 0, Text: "left"}, {Column: 3, Text: "new"}}},
	}}, {Name: "B"}}
	if err != nil || !reflect.DeepEqual(got.Sheets, want) {
		t.Errorf("got %+v, %v", got.Sheets, err)
	}
}

func workbookWithRest() streams {
	return xlsFile(nil, pack(
		record(0x14, ascii(`&L&"Arial,Bold"&12R&&D&C&KFF0000Page&Pof&N&RNorth&Bwind`)), record(0x15),
		record(0x89C, zeros(38), ascii("&CEven"), ascii("&CFirst")),
		record(0x1B6, zeros(10), 5, zeros(6)), record(0x3C, u8(0), "A "), record(0x3C, u8(1), wide("box")), record(0x3C, "formatting"),
		substream(0x600, 0x20, record(0x100D, 0, u8(5), u8(1), wide("Yield")), record(0x203, 0, 0, 0, 9.0), label(0, 0, "Spain")),
		label(0, 0, "cell")))
}

func TestXLSReadsTextOutsideTheCells(t *testing.T) {
	wantText(t, readXLS, workbookWithRest(), "§«A»\ncell\n«R&D\tPage of\tNorthwind\n\nEven\n\nFirst»\n\nA box\n\nYield\n\n«Spain»")
}

func excel5Workbook() streams {
	return streams{"Book": pack(
		substream(0x500, 5, record(0x42, 1251), record(0x41E, 164, u8(2), "yy"), record(0xE0, 0, 164), record(0x85, u32(0), 0, u8(3), "\xd1\xe0\xe4")),
		substream(0x500, 0x10, record(0x204, 0, 0, 0, 2, "\xe4\xe0"), record(0x203, 0, 1, 0, 45322.0), record(0x1C, 0, 0, 4, "note")))}
}

func TestXLSReadsOlderVersions(t *testing.T) {
	wantText(t, readXLS, excel5Workbook(), "§«Сад»\nда\t2024-01-31\nnote")

	excel4 := pack(record(0x409, 0, 0x10), record(0x41E, 0, u8(1), "0"), record(0x41E, 0, u8(2), "yy"), record(0x443, u8(0), u8(1)),
		record(0x204, 0, 0, 0, 4, "Caf\xe9"), record(0x203, 0, 1, 0, 45322.0), record(0x0A))
	c, err := readXLS(excel4, &contenttest.Host{})
	if got := contenttest.Marked(t, c); err != nil || got != "§Café\t2024-01-31" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestXLSReadsAChartOfMicrosoftGraph(t *testing.T) {
	chart := pack(substream(0x680, 5), substream(0x680, 0x8000, record(4, 0, 0, u8(0), 0, u8(4), u8(0), "East"), record(3, 0, 1, u8(0), 0, 20.5)))
	wantText(t, legacy.Embedded, streams{"Workbook": chart}, "§East\t20.5")
}

func TestXLSVerdicts(t *testing.T) {
	wantError(t, readXLS, xlsFile(record(0x2F, 1), label(0, 0, "secret")), content.ErrEncrypted)
	wantError(t, readXLS, xlsFile(nil, record(0x5D, 0x15, 2, 8)), content.ErrNoText)
	wantDamage(t, readXLS, streams{"Workbook": zeros(100)}, "not Excel's")
	wantDamage(t, readXLS, xlsFile(bytes.Repeat(record(0x85), 70_000)), "more than 65536 sheets")

	whole := xlsFile(nil, pack(label(0, 0, "kept"), label(1, 0, "lost")))["Workbook"]
	wantDamage(t, readXLS, streams{"Workbook": whole[:12]}, "cut short")
	wantText(t, readXLS, streams{"Workbook": whole[:len(whole)-15]}, "§«A»\nkept", "the end of the workbook: it is cut short")
}

func FuzzXLS(f *testing.F) {
	fuzz(f, readXLS, [3]string{"Workbook", "MBD00000001/\x01Ole10Native", oletest.SummaryStream},
		workbookOfStrings(), workbookOfValues(), workbookWithRest(),
		streams{"Workbook": excel5Workbook()["Book"], "MBD00000001/\x01Ole10Native": packaged(`a.txt`, "plums")})
}
