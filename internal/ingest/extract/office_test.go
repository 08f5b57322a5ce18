package extract

import (
	"errors"
	"testing"
)

func TestZippedFormats(t *testing.T) {
	const properties = "<cp:coreProperties><dc:title>Fish &amp; chips</dc:title></cp:coreProperties>"
	slide := func(text string) string { return "<p:sld><a:p><a:r><a:t>" + text + "</a:t></a:r></a:p></p:sld>" }
	for _, c := range []struct{ name, data, title, text string }{
		{"runs.docx", docx(t, `<w:p><w:r><w:t>ca</w:t></w:r>
			<w:r><w:t xml:space="preserve">che </w:t><w:t>a</w:t><w:tab/><w:t>b</w:t><w:br/><w:t>e</w:t><w:noBreakHyphen/><w:t>mail</w:t></w:r></w:p>
			<w:p><w:del><w:delText>deleted</w:delText></w:del><w:instrText>PAGEREF</w:instrText>
			<mc:Choice><w:t>box</w:t></mc:Choice><mc:Fallback><w:t>box</w:t></mc:Fallback></w:p>`,
			"word/footnotes.xml", "<w:p><w:t>note</w:t></w:p>", "word/header1.xml", "<w:t>running</w:t>", "docProps/core.xml", properties),
			"Fish & chips", "cache a b e-mail box note"},
		{"styled.docx", docx(t, `<w:p><w:t>Draft</w:t></w:p><w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr><w:t>Plan</w:t></w:p><w:p><w:t>Body</w:t></w:p>`),
			"Plan", "Draft Plan Body"},
		{"ordered.pptx", zipped(t,
			"ppt/presentation.xml", `<p:sldIdLst><p:sldId id="256" r:id="r2"/><p:sldId id="257" r:id="r1"/></p:sldIdLst>`,
			"ppt/_rels/presentation.xml.rels", `<Relationship Id="r1" Target="slides/slide1.xml"/><Relationship Id="r2" Target="/ppt/slides/slide2.xml"/>`,
			"ppt/slides/slide1.xml", slide("last"),
			"ppt/slides/slide2.xml", `<p:ph type="ctrTitle"/>`+slide("First")+"<a:fld><a:t>7</a:t></a:fld>",
			"ppt/slides/_rels/slide2.xml.rels", `<Relationship Type="x/notesSlide" Target="../notesSlides/n.xml"/>`,
			"ppt/notesSlides/n.xml", slide(`spoken</a:t><a:rPr baseline="30000"/><a:t>1`)),
			"First", "First spoken 1 last"},
		{"unlisted.pptx", zipped(t, "ppt/presentation.xml", "<p/>", "ppt/slides/slide10.xml", slide("ten"), "ppt/slides/slide9.xml", slide("nine")),
			"", "nine ten"},
		{"odt", zipped(t, "mimetype", "application/vnd.oasis.opendocument.text", "meta.xml", properties, "content.xml", `<office:text>
			<text:tracked-changes><text:p>deleted</text:p></text:tracked-changes><text:h>Head</text:h>
			<text:p>ca<text:span>che</text:span><text:s/>a<text:tab/>b<office:annotation><text:p>remark</text:p></office:annotation></text:p></office:text>`),
			"Fish & chips", "Head cache a b"},
		{"epub", epub(t), "The Whale", "first second"},
		{"fonts.epub", epub(t, "META-INF/encryption.xml", `<CipherReference URI="OPS/font.otf"/>`), "The Whale", "first second"},
	} {
		if doc := extractOne(t, c.name, c.data); doc.Title != c.title || words(doc.Text) != c.text {
			t.Errorf("%s: got %q, %q; want %q, %q", c.name, doc.Title, words(doc.Text), c.title, c.text)
		}
	}
}

func TestEncryptedBooksAndTextsFail(t *testing.T) {
	for name, data := range map[string]string{
		"a.epub": epub(t, "META-INF/encryption.xml", `<enc:CipherReference URI="OPS/one.xhtml"/>`),
		"a.odt":  zipped(t, "content.xml", noise(100), "META-INF/manifest.xml", "<manifest:encryption-data/>"),
	} {
		_, err := extractAll(t, Options{}, name, data)
		_ = wantFailed(t, err, "encrypted")
	}
}

func TestSpreadsheetsAreSkipped(t *testing.T) {
	for _, data := range []string{
		zipped(t, "_rels/.rels", `<Relationship Type="x/officeDocument" Target="xl/workbook.xml"/>`),
		zipped(t, "mimetype", "application/vnd.oasis.opendocument.spreadsheet", "content.xml", "<office:spreadsheet/>"),
	} {
		_, err := extractAll(t, Options{}, "book", data)
		if skipped, ok := errors.AsType[*Skipped](err); !ok || skipped.Reason != reasonFormat {
			t.Errorf("got %v, want skipped as %s", err, reasonFormat)
		}
	}
}
