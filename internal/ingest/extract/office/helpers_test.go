package office

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

// members holds names and contents in turn. A later one replaces an earlier one of its name.
type members []string

func (m members) with(more ...string) members { return append(m[:len(m):len(m)], more...) }

// open does not compress, which would take nearly all of the fuzzer's time.
func (m members) open(t testing.TB, host content.Host) *unzip.Archive {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for pair := range slices.Chunk(m, 2) {
		member, err := w.CreateHeader(&zip.FileHeader{Name: pair[0]})
		if err == nil {
			_, err = io.WriteString(member, pair[1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	archive, err := unzip.Open(out.Bytes(), host)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

// read returns a file of any kind as one document.
func read(archive *unzip.Archive, host content.Host) (content.Content, error) {
	readBook := XLSX
	switch Kind(archive) {
	case "docx":
		return DOCX(archive, host)
	case "pptx":
		return PPTX(archive, host)
	case "odt", "odp", "odg":
		return ODF(archive, host)
	case "epub":
		return EPUB(archive, host)
	case "ods":
		readBook = ODS
	}
	book, err := readBook(archive, host)
	if err != nil {
		return content.Content{}, err
	}
	return book.Content(host.Spend)
}

// textCase wants the text as contenttest.Marked gives it, with ¶ for a blank line.
type textCase struct {
	name string
	file members
	want string
}

func marked(t testing.TB, found content.Content) string {
	t.Helper()
	return strings.ReplaceAll(contenttest.Marked(t, found), "\n\n", "¶")
}

func checkTexts(t *testing.T, cases []textCase) {
	t.Helper()
	for _, c := range cases {
		host := &contenttest.Host{}
		found, err := read(c.file.open(t, host), host)
		if got := marked(t, found); got != c.want || err != nil || host.Lost != nil {
			t.Errorf("%s: error %v, lost %q\n got %q\nwant %q", c.name, err, host.Lost, got, c.want)
		}
	}
}

// links takes "id kind target" for each relationship.
func links(each ...string) string {
	var out strings.Builder
	for _, link := range each {
		f := strings.Fields(link)
		fmt.Fprintf(&out, `<Relationship Id=%q Type="http://example.org/%s" Target=%q/>`, f[0], f[1], f[2])
	}
	return "<Relationships>" + out.String() + "</Relationships>"
}

func run(text string) string  { return "<w:r><w:t>" + text + "</w:t></w:r>" }
func para(text string) string { return "<w:p>" + run(text) + "</w:p>" }

const docxLinks = "word/_rels/document.xml.rels"

func docx(body string, more ...string) members {
	return members{
		"_rels/.rels", links("r1 officeDocument word/document.xml"),
		"word/document.xml", `<?xml version="1.0"?><w:document><w:body>` + body + "</w:body></w:document>",
	}.with(more...)
}

// shape is a placeholder of some type, or a plain shape if that is empty.
func shape(placeholder, text string) string {
	if placeholder != "" {
		placeholder = `<p:ph type="` + placeholder + `"/>`
	}
	return "<p:sp><p:nvSpPr><p:nvPr>" + placeholder + "</p:nvPr></p:nvSpPr><p:txBody><a:p><a:r><a:t>" + text + "</a:t></a:r></a:p></p:txBody></p:sp>"
}

func pptx(slides ...string) members {
	file := members{"ppt/presentation.xml", "<p:presentation/>"}
	for i, slide := range slides {
		file = file.with(fmt.Sprintf("ppt/slides/slide%d.xml", i+1), "<p:sld>"+slide+"</p:sld>")
	}
	return file
}

const sheetLinks = "xl/worksheets/_rels/a.xml.rels"

func xlsxOf(sheet string, more ...string) members {
	return members{
		"xl/workbook.xml", `<workbook><sheets><sheet name="Plums" sheetId="7" r:id="r1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", links("r1 worksheet worksheets/a.xml"),
		"xl/worksheets/a.xml", "<worksheet>" + sheet + "</worksheet>",
	}.with(more...)
}

func openDocument(kind, body string, more ...string) members {
	return members{
		"mimetype", "application/vnd.oasis.opendocument." + kind,
		"content.xml", "<office:document-content>" + body + "</office:document-content>",
	}.with(more...)
}

func odsOf(rows string, more ...string) members {
	return openDocument("spreadsheet", `<table:table table:name="Plums">`+rows+"</table:table>", more...)
}

func epub(more ...string) members {
	return members{
		"mimetype", "application/epub+zip",
		"META-INF/container.xml", `<container><rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>`,
		"OPS/book.opf", `<package><metadata><dc:title>The Whale</dc:title><dc:title>A subtitle</dc:title><meta name="unclosed">
			<dc:creator>Ann Marlowe</dc:creator><dc:date>1851</dc:date></metadata><manifest>
			<item id="b" href="text/part%20two.xhtml"/><item id="a" href="one.xhtml"/><item id="n" href="nav.xhtml" properties="nav"/>
			<item id="c" href="cover.png" media-type="image/png"/>
			</manifest><spine><itemref idref="n"/><itemref idref="a"/><itemref idref="b"/></spine></package>`,
		"OPS/nav.xhtml", "<html><body>Contents</body></html>",
		"OPS/text/part two.xhtml", "<html><head><title/></head><body><p>second</p></body></html>",
		"OPS/one.xhtml", "<html><head><title>one.xhtml</title></head><body>first</body></html>",
	}.with(more...)
}

// chart has two series over the same categories.
const chart = `<c:chartSpace><c:title><a:p><a:r><a:t>Yield</a:t></a:r></a:p></c:title>
	<c:ser><c:tx><c:strRef><c:f>Sheet1!B1</c:f><c:pt><c:v>Plums</c:v></c:pt></c:strRef></c:tx><c:cat><c:pt><c:v>North</c:v></c:pt></c:cat>
		<c:dLbl><a:p><a:fld type="VALUE"><a:t>[VALUE]</a:t></a:fld></a:p></c:dLbl><c:val><c:numRef><c:pt><c:v>4.3</c:v></c:pt></c:numRef></c:val></c:ser>
	<c:ser><c:tx><c:v>Pears</c:v></c:tx><c:cat><c:pt><c:v>North</c:v></c:pt></c:cat></c:ser><c:externalData r:id="data"/></c:chartSpace>`
