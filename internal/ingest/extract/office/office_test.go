package office

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
)

func TestKind(t *testing.T) {
	main := func(part string) members { return members{"_rels/.rels", links("r officeDocument " + part), part, ""} }
	for want, files := range map[string][]members{
		"docx": {docx(""), main("word/document2.xml"), {"WORD/Document.xml", ""}},
		"pptx": {pptx()},
		"xlsx": {xlsxOf(""), main("book.xml").with("[Content_Types].xml", `<Override PartName="/book.xml" ContentType="application/vnd.ms-excel.sheet.macroEnabled.main+xml"/>`)},
		"xlsb": {main("xl/workbook.bin")},
		"vsdx": {{"visio/document.xml", ""}},
		"odt":  {openDocument("text", ""), openDocument("text-template", "")},
		"odp":  {openDocument("presentation", "")},
		"odg":  {openDocument("graphics", "")},
		"ods":  {odsOf(""), {odfManifest, `<m:file-entry m:full-path="/" m:media-type="application/vnd.oasis.opendocument.spreadsheet"/>`}},
		"epub": {epub(), epub()[2:]},
		"":     {{"a.txt", ""}, {"content.xml", ""}, {"old/word/document.xml", ""}},
	} {
		for _, file := range files {
			if got := Kind(file.open(t, &contenttest.Host{})); got != want {
				t.Errorf("%.80q: got %q, want %q", file, got, want)
			}
		}
	}
}

func TestEPUB(t *testing.T) {
	checkTexts(t, []textCase{
		{"reading order", epub(), "first¶second"},
		{"encrypted fonts", epub("META-INF/encryption.xml", `<CipherReference URI="OPS/font.otf"/>`), "first¶second"},
		{"declared encoding", epub("OPS/one.xhtml", "<?xml version='1.0' encoding='windows-1251'?><p>\xec\xe8\xf0</p>"), "мир¶second"},
	})
}

func TestProperties(t *testing.T) {
	const (
		core    = "docProps/core.xml"
		created = "<dcterms:created>2020-01-01T00:00:00Z</dcterms:created>"
	)
	styled := func(style string) string {
		return para("Draft") + `<w:p><w:pPr><w:pStyle w:val="` + style + `"/></w:pPr>` + run("Plan") + "</w:p>" + para("Body")
	}
	for _, c := range []struct {
		file members
		want string
	}{
		{docx(styled("Title"), core, "<dc:title>Fish &amp; chips</dc:title><dc:creator>Ann</dc:creator>"+created+"<dcterms:modified>2024-01-31T09:30:00Z</dcterms:modified>"), "Fish & chips|Ann|2024-01-31"},
		{docx(styled("Title"), core, created+"<dcterms:modified>1601-01-01T00:00:00Z</dcterms:modified>"), "Plan||2020-01-01"},
		{docx(styled("Titel"), "word/styles.xml", `<w:style w:styleId="Titel"><w:name w:val="Title"/></w:style>`), "Plan||0001-01-01"},
		{pptx(shape("", "Draft")+shape("title", "Two</a:t><a:br/><a:t>lines"), shape("title", "Later")).with(core, "<dc:title>PowerPoint Presentation</dc:title>"), "Two lines||0001-01-01"},
		{xlsxOf("", "_rels/.rels", links("c core-properties p.psmdcp"), "p.psmdcp", "<dc:creator>Ann</dc:creator>"), "|Ann|0001-01-01"},
		{openDocument("text", `<text:p text:style-name="Title">Plan</text:p>`, "meta.xml", "<dc:creator>Editor</dc:creator><meta:initial-creator>Ann</meta:initial-creator>"+
			"<meta:creation-date>2020-01-01T00:00:00</meta:creation-date><dc:date>2024-01-31T09:30:00.123456789</dc:date>"), "Plan|Ann|2024-01-31"},
		{epub(), "The Whale|Ann Marlowe|1851-01-01"},
	} {
		host := &contenttest.Host{}
		found, err := read(c.file.open(t, host), host)
		if got := found.Title + "|" + found.Author + "|" + found.Time.Format(time.DateOnly); got != c.want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, c.want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	const picture = `<wp:docPr descr="a scan"/><a:blip r:embed="r9"/>`
	for name, c := range map[string]struct {
		file members
		want error
	}{
		"locked book":   {epub("META-INF/encryption.xml", `<enc:CipherReference URI="OPS/one.xhtml"/>`), content.ErrEncrypted},
		"locked text":   {openDocument("text", "\x9c\x01", odfManifest, "<manifest:encryption-data/>"), content.ErrEncrypted},
		"scan":          {docx(picture), content.ErrNoText},
		"photo album":   {pptx(picture + shape("sldNum", "1")), content.ErrNoText},
		"pasted table":  {xlsxOf("", sheetLinks, links("d drawing ../d.xml"), "xl/d.xml", picture), content.ErrNoText},
		"drawing":       {openDocument("graphics", "<draw:image/>"), content.ErrNoText},
		"comic":         {epub("OPS/one.xhtml", "<img/>", "OPS/text/part two.xhtml", ""), content.ErrNoText},
		"empty":         {docx("<w:p/>"), nil},
		"empty sheet":   {xlsxOf(""), nil},
		"only its logo": {docx("", docxLinks, links("h header h.xml"), "word/h.xml", picture), nil},
	} {
		host := &contenttest.Host{}
		if _, err := read(c.file.open(t, host), host); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestADamagedPartLosesOnlyItself(t *testing.T) {
	chain := docx(para("body"), docxLinks, links("h header 0"))
	for i := range 2 * maxPartDepth {
		chain = chain.with(fmt.Sprint("word/", i), "<hdr/>", fmt.Sprintf("word/_rels/%d.rels", i), links(fmt.Sprint("h header ", i+1)))
	}
	for _, c := range []struct {
		file       members
		text, lost string
	}{
		{docx(para("body"), docxLinks, links("h header h.xml")), "body", `part "word/h.xml": it is missing`},
		{docx(para("body"), "docProps/core.xml", "rubbish"), "body", `part "docProps/core.xml": it is not XML`},
		{docx("", "word/document.xml", "<w:body>"+para("body")+"<w:p>"), "body", `part "word/document.xml": its end is missing`},
		{pptx(strings.Repeat("<a>", 2*maxElementDepth), shape("", "two")), "§§two", `part "ppt/slides/slide1.xml": its elements are nested too deeply`},
		{xlsxOf(sheetRow(`<c t="s"><v>0</v></c><c><v>1</v></c>`)), "§«Plums»\n1", `part "xl/worksheets/a.xml": the text of some cells is missing from the workbook`},
		{epub()[:10], "second", `part "OPS/one.xhtml": it is missing`},
		{chain, "body", `part "word/_rels/15.rels": it lies inside too many other parts`},
	} {
		host := &contenttest.Host{}
		found, err := read(c.file.open(t, host), host)
		if got := marked(t, found); got != c.text || err != nil || !slices.Equal(host.Lost, []string{c.lost}) {
			t.Errorf("got %q, %v and lost %q; want %q and lost %q", got, err, host.Lost, c.text, c.lost)
		}
	}
}

func TestAFileWithNothingLeftIsDamaged(t *testing.T) {
	for want, file := range map[string]members{
		`part "word/document.xml": it is missing`:     docx("")[:2],
		`part "content.xml": it is not XML`:           odsOf("", odfContent, "rubbish"),
		`part "ppt/slides/slide1.xml": it is not XML`: pptx("").with("ppt/slides/slide1.xml", "rubbish"),
		"it lists no chapters":                        epub("OPS/book.opf", "<package/>"),
		"row 1 has more than 65536 columns":           odsOf(odsRow("", odsCell(`table:number-columns-repeated="99999999999"`, "x"))),
	} {
		host := &contenttest.Host{}
		_, err := read(file.open(t, host), host)
		if _, ok := errors.AsType[*content.DamageError](err); !ok || err.Error() != want || host.Lost != nil {
			t.Errorf("got %v and lost %q, want damage: %s", err, host.Lost, want)
		}
	}
}

// stoppingHost runs out of time after some checks.
type stoppingHost struct {
	contenttest.Host
	left int
}

func (h *stoppingHost) Check() error {
	if h.left--; h.left < 0 {
		return contenttest.ErrTooSlow
	}
	return nil
}

func TestTheHostCanStopAnyPart(t *testing.T) {
	for _, file := range everyPart(chart) {
		archive := file.open(t, &contenttest.Host{})
		for checks := 0; ; checks += 7 {
			host := &stoppingHost{left: checks}
			_, err := read(archive, host)
			if host.left >= 0 {
				break
			}
			if !errors.Is(err, contenttest.ErrTooSlow) {
				t.Fatalf("%s after %d checks: got %v, want the host's error", Kind(archive), checks, err)
			}
		}
	}
}

// everyPart returns a file of each kind, with the same XML in each part that is read.
func everyPart(xml string) []members {
	return []members{
		docx(xml, docxLinks, links("c chart c.xml", "h header h.xml"), "word/c.xml", xml, "word/h.xml", xml, "word/footnotes.xml", xml, "word/styles.xml", xml, "docProps/core.xml", xml),
		pptx(xml, xml).with("ppt/slides/_rels/slide1.xml.rels", links("l slideLayout ../l.xml"), "ppt/l.xml", xml, "ppt/slides/_rels/slide2.xml.rels", xml),
		xlsxOf(xml, sheetLinks, links("c comments ../c.xml"), "xl/c.xml", xml, "xl/sharedStrings.xml", xml, "xl/styles.xml", xml),
		openDocument("text", xml, "styles.xml", xml, "o/content.xml", xml),
		odsOf(xml, "styles.xml", xml, "o/content.xml", xml),
		epub("OPS/one.xhtml", xml, "META-INF/encryption.xml", xml),
	}
}

func FuzzReaders(f *testing.F) {
	for _, seed := range []string{
		chart, shape("title", "é") + shape("ftr", "a"), links("a header h.xml"),
		`<p><pPr><pStyle w:val="Title"/><sectPr><type w:val="continuous"/></sectPr></pPr><t>a</t><txbxContent><p><t>b</t></p></txbxContent><br w:type="page"/><footnoteReference w:id="1"/></p>`,
		`<footnote w:id="1"><tbl><tr><tc><p><fld><t>é</t></fld><lastRenderedPageBreak/><chart r:id="c"/></p></tc></tr></tbl></footnote><Choice><docPr descr="a"/></Choice>`,
		`<si><t>_xD83D_</t></si><xf numFmtId="14"/>` + sheetRow(`<c r="B2" t="s"><v>0</v></c><c s="0"><v>1e9</v></c>`) + "<oddHeader>&amp;La</oddHeader>",
		`<master-page s:name="m"><p>a</p></master-page><page d:master-page-name="m"><frame p:class="title"><p>b<note><p>c</p></note></p><object x:href="o"/><desc>d</desc></frame></page>`,
		`<master-page><automatic-styles><style/></automatic-styles></master-page>`,
		odsRow(`t:number-rows-repeated="2"`, odsCell(`t:number-columns-repeated="2"`, `a<s t:c="2"/><annotation><p>b</p></annotation>`)),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, xml string) {
		for _, file := range everyPart(xml) {
			host := &contenttest.Host{}
			if found, err := read(file.open(t, host), host); err == nil {
				contenttest.Marked(t, found)
			}
		}
	})
}
