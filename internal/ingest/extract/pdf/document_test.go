package pdf_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/pdf"
	"github.com/termflow/termflow/internal/ingest/extract/worktime"
)

func at(y int, text string) string {
	return fmt.Sprintf("BT /F 12 Tf 50 %d Td (%s) Tj ET ", y, text)
}

func wantText(t *testing.T, data []byte, want string) {
	t.Helper()
	found, err := readScanned(t, data, nil)
	if got := strings.Join(strings.Fields(contenttest.Marked(t, found)), " "); err != nil || got != want {
		t.Errorf("got  %q, %v\nwant %q", got, err, want)
	}
}

// TestLayout checks what PDFium tells package layout, whose own tests cover its rules.
func TestLayout(t *testing.T) {
	broken := page("The whole river eco-", "system is Franco-", "German land")
	const mended = "§The whole river ecosystem is Franco-German land"
	var rows, wantLeft, wantRight string
	for i := range 9 {
		left, right := fmt.Sprintf("beavers build dam %c. And", 'a'+i), fmt.Sprintf("glaciers carve valley %c. And", 'a'+i)
		rows += fmt.Sprintf("BT /F 12 Tf 50 %d Td [(%s) -3000 (%s)] TJ ET ", 600-14*i, left, right)
		wantLeft, wantRight = wantLeft+left+" ", wantRight+" "+right
	}
	for name, c := range map[string]struct{ stream, want string }{
		"hyphens":               {broken, mended},
		"a page turned left":    {"0 1 -1 0 750 0 cm " + broken, mended},
		"a page turned right":   {"0 -1 1 0 -400 750 cm " + broken, mended},
		"after unprinted codes": {at(730, `\003\003`) + broken, mended},
		"accents before":        {`BT /F 12 Tf 50 700 Td [(Br) -111 (\250) 444 (ucke r) -111 (\264) 444 (eseau)] TJ ET`, "§Brücke réseau"},
		"accents after":         {`BT /F 12 Tf 50 700 Td [(Bru) 444 (\250) -111 (cke garc) 416 (\270) -83 (on)] TJ ET`, "§Brücke garçon"},
		"a raised accent":       {`BT /F 12 Tf 50 700 Td [(an ) -167] TJ 3 Ts (\264) Tj 0 Ts [500 (Ecole)] TJ ET`, "§an École"},
		"marks and subscripts": {
			"BT /F 12 Tf 50 700 Td (in Lisbon) Tj /F 8 Tf 4 Ts (2) Tj /F 12 Tf 0 Ts (, H) Tj /F 8 Tf -2 Ts (2) Tj /F 12 Tf 0 Ts (O ran) Tj ET",
			"§in Lisbon 2, H2O ran",
		},
		"rows that jump a gutter in one run": {rows, "§" + wantLeft + wantRight[1:]},
	} {
		t.Run(name, func(t *testing.T) { wantText(t, file(t, "", c.stream), c.want) })
	}
}

func TestAWordIsJoinedAcrossFooterAndHeader(t *testing.T) {
	furniture := func(n int) string { return at(770, "Northwind") + at(30, fmt.Sprint("Page ", n)) }
	wantText(t, file(t, "", at(200, "the river eco-")+furniture(1), furniture(2)+at(600, "system changes")),
		"§«Northwind» the river ecosystem «Page 1 §Northwind» changes «Page 2»")
}

func TestFieldsAndCommentsAreReadOnTheirPage(t *testing.T) {
	const widget = "<</Subtype/Widget/Rect[0 0 9 9]"
	form := extras{
		catalog: "/AcroForm<</Fields[4 0 R 6 0 R 7 0 R 8 0 R 9 0 R]>>",
		objects: []string{
			"<</FT/Tx/T(job)/V(beekeeper)/Kids[5 0 R]>>",
			widget + "/Parent 4 0 R>>",
			widget + "/FT/Ch/Ff 131072/T(land)/V(de)/Opt[[(fr)(France)][(de)(Germany)]]>>",
			widget + "/FT/Ch/Ff 2097152/T(trees)/V[(ash)(elm)]/Opt[(ash)(birch)(elm)]>>",
			widget + "/FT/Tx/Ff 8192/T(password)/V(secret)>>",
			widget + "/FT/Btn/T(agreed)/V/Yes>>",
			widget + "/FT/Tx/T(unlisted)/V(merged)>>",
		},
		lastPage: `/Annots[5 0 R 6 0 R 7 0 R 8 0 R 9 0 R 10 0 R null <</Subtype/Text/Contents<FEFF005A006F00EB>>>
			<</Subtype/Popup/Contents(again)>> <</Subtype/Link/Contents(tooltip)>> <</Subtype/Highlight>>]`,
	}
	wantText(t, form.file(t, page("Permit"), ""), "§Permit §beekeeper Germany ash, elm merged Zoë")
}

func TestCommentsCountTowardsTheLimit(t *testing.T) {
	data := extras{lastPage: "/Annots[4 0 R 4 0 R]", objects: []string{"<</Subtype/Text/Contents(" + strings.Repeat("a", 600) + ")>>"}}.file(t, "")
	timer := worktime.Start(time.Hour)
	defer timer.Stop()
	if _, err := engine.Read(t.Context(), data, timer, 1000, nil); !errors.Is(err, pdf.ErrTooLong) {
		t.Errorf("got %v", err)
	}
}

func TestProperties(t *testing.T) {
	for dates, want := range map[string]string{
		"/ModDate(D:20240131093000+05'30')/CreationDate(D:2020)": "2024-01-31T09:30:00+05:30",
		"/ModDate(yesterday)/CreationDate(D:20240131093000-08)":  "2024-01-31T09:30:00-08:00",
		"/CreationDate(D:20240131093000Z00'00')":                 "2024-01-31T09:30:00Z",
		"/CreationDate(202402)":                                  "2024-02-01T00:00:00Z",
		"/CreationDate(2024-01-31T09:30:00+01:00)":               "2024-01-31T09:30:00+01:00",
		"/CreationDate(D:20241331)":                              "0001-01-01T00:00:00Z",
		"/CreationDate(2024/01/31)":                              "0001-01-01T00:00:00Z",
	} {
		got, err := readScanned(t, extras{info: "/Title(Bees)/Author(Northwind)" + dates}.file(t, page("text")), nil)
		if err != nil || got.Title != "Bees" || got.Author != "Northwind" || got.Time.Format(time.RFC3339) != want {
			t.Errorf("%s: got %+v, %v", dates, got.Properties, err)
		}
	}
}

// attaching takes names and contents in turn.
func attaching(files ...string) extras {
	var e extras
	for pair := range slices.Chunk(files, 2) {
		e.catalog += fmt.Sprintf("(%s)<</Type/Filespec/F(%[1]s)/EF<</F %d 0 R>>>>", pair[0], 4+len(e.objects))
		e.objects = append(e.objects, fmt.Sprintf("<</Length %d/Filter/ASCIIHexDecode>>stream\n%x\nendstream", 2*len(pair[1]), pair[1]))
	}
	e.catalog = "/Names<</EmbeddedFiles<</Names[" + e.catalog + "]>>>>"
	return e
}

func TestAttachmentsArePartOfTheText(t *testing.T) {
	read := open(t, extract.Options{})
	files := attaching("a.pdf", string(file(t, "", page("inner"))), "b.joboptions", "settings", "c.xml", "<a>invoice</a>")
	for want, data := range map[string][]byte{"§cover inner invoice": files.file(t, page("cover")), "§inner invoice": files.file(t, "")} {
		doc, err := read(t.Context(), data)
		if got := strings.Join(strings.Fields(contenttest.Marked(t, doc.Content)), " "); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	doc, err := read(t.Context(), attaching("cut.pdf", "%PDF-1.4\n").file(t, page("cover")))
	if wantFailed(t, err, `attachment "cut.pdf": corrupt PDF`); string(doc.Text) != "cover" {
		t.Errorf("got %q", doc.Text)
	}
	_, err = read(t.Context(), attaching("a.png", "\x89PNG\r\n\x1a\n").file(t, ""))
	wantFailed(t, err, "has no text")
}
