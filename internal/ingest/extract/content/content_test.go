package content_test

import (
	"bytes"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
)

func letter() content.Content {
	var b content.Builder
	b.NewPage()
	b.AppendAside(content.Content{Text: []byte("Northwind")})
	b.Write([]byte("Dear  Ann,"))
	b.NewPage()
	b.NewPage()
	b.Write([]byte("plums"))
	b.BeginAside()
	b.Write([]byte("page"))
	b.BeginAside()
	b.EndAside()
	b.Write([]byte("three"))
	b.EndAside()
	b.NewPage()
	return b.Content(content.Properties{})
}

func wantMarked(t *testing.T, c content.Content, want string) {
	t.Helper()
	if got := contenttest.Marked(t, c); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBuilderKeepsAsidesAndEmptyPages(t *testing.T) {
	wantMarked(t, letter(), "§«Northwind»\nDear Ann,\n\n§§plums «page three»§")
}

func TestAPartKeepsItsAsidesButNotItsPages(t *testing.T) {
	var b content.Builder
	b.Write([]byte("See below"))
	b.Append(letter())
	b.AppendAside(letter())
	wantMarked(t, b.Content(content.Properties{}), "See below\n«Northwind»\nDear Ann,\n\nplums «page three\nNorthwind\nDear Ann,\n\nplums page three»")
}

func TestEditMovesAsidesAndPages(t *testing.T) {
	c := letter()
	c.Edit(func(text []byte) []byte {
		return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("Northwind"), nil), []byte("e"), nil)
	})
	wantMarked(t, c, "§\nDar Ann,\n\n§§plums «pag thr»§")
}

func TestWorkbookHasAPageForEachSheet(t *testing.T) {
	book := content.Workbook{Sheets: []content.Sheet{
		{Name: "Fruit", Rows: []content.Row{{Cells: []content.Cell{{Text: "plum"}, {Text: "3"}}}, {Cells: []content.Cell{{Text: "fig"}}}}},
		{Name: "Notes", Rest: content.Content{Text: []byte("ripe")}},
	}}
	var spent int64
	c, err := book.Content(func(n int64) error { spent += n; return nil })
	if err != nil || spent != int64(len("plum 3 fig ")) {
		t.Errorf("spent %d bytes: %v", spent, err)
	}
	wantMarked(t, c, "§«Fruit»\nplum\t3\nfig\n\n§«Notes»\nripe")
}

func TestNumbersAreWrittenAsTheirFormatMeans(t *testing.T) {
	for _, c := range []struct {
		value    float64
		id       int
		code     string
		from1904 bool
		want     string
	}{
		{value: 0.30000000000000004, want: "0.3"},
		{value: 4012888888881881, code: "General", want: "4012888888881880"},
		{value: 1234.5, code: `[Red]#,##0.00\ "days"`, want: "1234.5"},
		{value: 1.5, id: 2, want: "1.50"},
		{value: 1.2345, code: "0.00", want: "1.2345"},
		{value: -7, code: "000", want: "-007"},
		{value: 1e30, code: "0.00", want: "1e+30"},
		{value: 0.07, id: 9, want: "7%"},
		{value: 45322, id: 14, want: "2024-01-31"},
		{value: 43860, id: 164, code: "[$-407]DD.MM.YY", from1904: true, want: "2024-01-31"},
		{value: 45322.395833333336, id: 22, want: "2024-01-31 09:30:00"},
		{value: 0.5, code: "h:mm", want: "12:00:00"},
		{value: 1.5625, code: "[h]:mm", want: "37:30:00"},
		{value: -1, id: 14, want: "-1"},
	} {
		if got := content.ParseFormat(c.id, c.code).Format(c.value, c.from1904); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
