package extract

import (
	"errors"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/worktime"
)

// sheetOf takes cells between commas, and starts them in the third column.
func sheetOf(name, table string) content.Sheet {
	sheet := content.Sheet{Name: name}
	for i, line := range strings.Split(table, "\n") {
		row := content.Row{Number: i + 1}
		for column, text := range strings.Split(line, ",") {
			if text != "" {
				row.Cells = append(row.Cells, content.Cell{Column: column + 2, Text: text})
			}
		}
		if row.Cells != nil {
			sheet.Rows = append(sheet.Rows, row)
		}
	}
	return sheet
}

func readSheets(t *testing.T, opts Options, obj object, sheets ...content.Sheet) (docs []Document, notes Notes, err error) {
	t.Helper()
	e := newExtractor(t, opts)
	j := job{Extractor: e, ctx: t.Context(), in: Input{Notes: &notes}, timer: worktime.Start(e.opts.MaxExtractTime), unpacked: int64(e.opts.MaxExpandedSize)}
	defer j.timer.Stop()
	err = j.readWorkbook(obj, content.Workbook{Sheets: sheets}, func(doc Document) error {
		docs = append(docs, doc)
		return nil
	})
	return docs, notes, err
}

func TestOneSheetReadsAsItsCSV(t *testing.T) {
	for _, opts := range []Options{byID, {TextFields: fields("text")}} {
		for _, table := range []string{
			"id,text,size\n7,plum,3\n9,,4",
			"Text,,\n,,\nid,text,size\n,,kg\n7, plum ,3\n,,\nid,text,size\n9,fig,\nTotal,,7",
			",id,text\n0,7,plum\n1,9,fig",
		} {
			want, wantNotes, err := readNoting(t, opts, "a.csv", table)
			must(t, err)
			docs, notes, err := readSheets(t, opts, object{}, content.Sheet{Name: "Empty"}, sheetOf("Fruit", table))
			leftOut := strings.ReplaceAll(wantNotes.LeftOut, "line", `sheet "Fruit", row`)
			if err != nil || len(docs) != 2 || summary(docs) != summary(want) || notes.LeftOut != leftOut {
				t.Errorf("%q: got %q without %q, %v; want %q without %q", table, summary(docs), notes.LeftOut, err, summary(want), leftOut)
			}
		}
	}
}

func TestEverySheetWithTheTextColumnGivesRows(t *testing.T) {
	sheets := []content.Sheet{
		sheetOf("Read me", "key,meaning\na,b"), sheetOf("May", "id,text\n1,plum"), sheetOf("June", "text,id\nfig,1\npear,2\nlime,2"), sheetOf("July", "text\ndate"),
	}
	docs, notes, err := readSheets(t, byID, object{}, sheets...)
	_ = wantFailed(t, err, `sheet "June", row 4: id "2" is already used on row 3`, `sheet "July", row 1: no column is named "id"`)
	if summary(docs) != "1=plum|June!1=fig|2=pear" || notes.LeftOut != `sheet "Read me": no column is named "text" (found "key", "meaning")` {
		t.Errorf("got %q without %q", summary(docs), notes.LeftOut)
	}
	if docs, _, err = readSheets(t, Options{TextFields: fields("text")}, object{}, sheets...); err != nil || summary(docs) != "1=plum|2=fig|3=pear|4=lime|5=date" {
		t.Errorf("numbered: got %q, %v", summary(docs), err)
	}
}

func TestALegendOfTheColumnsGivesNoRows(t *testing.T) {
	docs, notes, err := readSheets(t, byID, object{},
		sheetOf("Legend", "column,meaning\nid,number\ntext,what was said\nsize,kg"), sheetOf("May", "id,text\n1,plum"), sheetOf("June", "Key,Body\nid,text\n2,fig"))
	if err != nil || summary(docs) != "1=plum|2=fig" || !strings.HasPrefix(notes.LeftOut, `sheet "Legend": "text" is a value in its row 3`) {
		t.Errorf("got %q without %q, %v", summary(docs), notes.LeftOut, err)
	}
}

func TestAWorkbookWithoutTheTextColumnSaysWhatItHas(t *testing.T) {
	_, _, err := readSheets(t, byID, object{}, sheetOf("Fruit", "Harvest\n\nid,body\n1,plum"))
	_ = wantFailed(t, err, `sheet "Fruit": no column is named "text" (found "id", "body")`, "--text-field")
}

func TestAWorkbookIsOneDocumentUnlessItsRowsAreWanted(t *testing.T) {
	for attached, opts := range map[bool]Options{false: {}, true: byID} {
		if docs, _, err := readSheets(t, opts, object{attached: attached}, sheetOf("Fruit", "id,text\n1,plum")); err != nil || summary(docs) != "=Fruit id text 1 plum" {
			t.Errorf("attached %v: got %q, %v", attached, summary(docs), err)
		}
	}
}

func TestASparseSheetCountsAsLargeAsItsCSV(t *testing.T) {
	sheet := sheetOf("Diagonal", "text")
	for i := range 2000 {
		sheet.Rows = append(sheet.Rows, content.Row{Number: i + 2, Cells: []content.Cell{{Column: i, Text: "x"}}})
	}
	docs, _, err := readSheets(t, Options{TextFields: fields("text"), MaxExpandedSize: 1e6}, object{}, sheet)
	if failed, ok := errors.AsType[*Failed](err); !ok || !failed.limit || docs != nil {
		t.Errorf("got %d rows, %v", len(docs), err)
	}
}
