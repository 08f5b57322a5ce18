package office

import "testing"

func TestDOCXText(t *testing.T) {
	const raised = `<w:rPr><w:vertAlign w:val="superscript"/></w:rPr>`
	mark := func(kind string) string { return `<w:r><w:fldChar w:fldCharType="` + kind + `"/></w:r>` }
	box := "<w:txbxContent>" + para("box") + "</w:txbxContent>"
	checkTexts(t, []textCase{
		{"runs", docx(`<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>ca</w:t></w:r>
			<w:r><w:t>che </w:t><w:t>a</w:t><w:tab/><w:t>b</w:t><w:br/><w:t>e</w:t><w:noBreakHyphen/><w:t>ma</w:t><w:softHyphen/><w:t>il</w:t></w:r></w:p>` + para("next")),
			"cache a\tb\ne-mail¶next"},
		{"tracked changes", docx(`<w:p><w:del><w:delText>deleted</w:delText><w:br/><c:chart r:id="c"/></w:del><w:moveFrom>`+run("moved")+`</w:moveFrom><w:ins>`+run("new")+`</w:ins></w:p>`,
			docxLinks, links("c chart c.xml"), "word/c.xml", chart), "new"},
		{"fields", docx("<w:p>" + mark("begin") + "<w:instrText>IF</w:instrText>" + mark("begin") + mark("separate") + run("inner") + mark("end") +
			mark("separate") + run("result") + mark("end") + mark("begin") + "</w:p>" + para("after an open field")), "result¶after an open field"},
		{"form", docx(`<w:p><w:fldChar w:fldCharType="begin"><w:ddList><w:result w:val="1"/><w:listEntry w:val="pear"/><w:listEntry w:val="plum"/></w:ddList></w:fldChar></w:p>
			<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>` + para("Click here") + `</w:sdtContent></w:sdt>
			<w:sdt><w:sdtPr/><w:sdtContent>` + para("filled") + `</w:sdtContent></w:sdt>`), "plum¶filled"},
		{"raised marks", docx("<w:p>"+run("treaty")+"<w:r>"+raised+"<w:t>1</w:t></w:r><w:r>"+raised+"<w:t>2</w:t></w:r>"+run("of 2")+"<w:r>"+raised+"<w:t>nd</w:t></w:r>"+
			run(" Lisbon")+`<w:r><w:rPr><w:rStyle w:val="Mark"/></w:rPr><w:t>a</w:t></w:r>`+run(".")+"</w:p>",
			"word/styles.xml", `<w:styles><w:style w:styleId="Mark">`+raised+`</w:style></w:styles>`), "treaty 12 of 2nd Lisbon a."},
		{"ruby and formula", docx("<w:p><w:ruby><w:rt>" + run("とう") + "</w:rt>" + run("東") + "</w:ruby><m:oMath><m:num><m:t>rise</m:t></m:num><m:den><m:t>run</m:t></m:den></m:oMath></w:p>"), "東 rise run"},
		{"table", docx(para("before") + "<w:tbl><w:tr><w:tc>" + para("a") + "</w:tc><w:tc>" + para("b") + "</w:tc></w:tr><w:tr><w:tc>" + para("c") + para("d") + "</w:tc></w:tr></w:tbl>" + para("after")),
			"before¶a\tb\nc¶d¶after"},
		{"text box inside a word", docx("<w:p>" + run("or") + "<mc:AlternateContent><mc:Choice>" + box + "</mc:Choice><mc:Fallback>" + box + "</mc:Fallback></mc:AlternateContent>" + run("chard") + "</w:p>"), "orchard¶box"},
		{"only old copies", docx("<w:p><mc:AlternateContent><mc:Choice><x:new/></mc:Choice><mc:Fallback>" + box + `</mc:Fallback></mc:AlternateContent><w:pict>` + box + `<v:textpath string="art"/></w:pict></w:p>`), "box¶box¶art"},
		{"descriptions", docx("<w:p>" + run("text") + `<wp:docPr name="Picture 1" descr="a hive"/><pic:cNvPr descr="a hive"/><wp:docPr descr="C:\scan.JPG"/></w:p>`), "text¶«a hive»"},
	})
}

func TestDOCXParts(t *testing.T) {
	checkTexts(t, []textCase{
		{"notes, comments and margins", docx("<w:p>"+run("one")+`<w:footnoteReference w:id="2"/>`+run("tw")+`<w:commentReference w:id="2"/>`+run("o")+"</w:p>"+para("three"),
			docxLinks, links("f footer footer1.xml", "h header header1.xml", "c comments remarks.xml", "e endnotes endnotes.xml", "g glossaryDocument g.xml"),
			"word/footnotes.xml", `<w:footnotes><w:footnote w:id="1">`+para("stray")+`</w:footnote><w:footnote w:id="2">`+para("foot")+"</w:footnote></w:footnotes>",
			"word/remarks.xml", `<w:comment w:id="2" w:author="Ann">`+para("remark")+"</w:comment>",
			"word/endnotes.xml", para("end"), "word/header1.xml", para("top"), "word/footer1.xml", para("bottom"), "word/g.xml", para("prompt")),
			"one two¶foot¶remark¶three¶stray¶end¶«top¶bottom»"},
		{"notes that nothing links to", docx(para("body"), "word/footnotes.xml", para("note")), "body¶note"},
		{"chunks in their places", docx(para("before")+`<w:altChunk r:id="b"/><w:altChunk r:id="a"/>`+para("after"),
			docxLinks, links("a aFChunk chunk.html", "b aFChunk /word/afchunk.dat"), "word/chunk.html", "", "word/afchunk.dat", "",
			"[Content_Types].xml", `<Types><Default Extension="html" ContentType="text/html"/><Override PartName="/word/afchunk.dat" ContentType="message/rfc822"/></Types>`),
			"before¶[afchunk.dat.mht]¶[chunk.html]¶after"},
		{"chart without its workbook", docx(`<w:p><c:chart r:id="c"/></w:p>`+para("after"), docxLinks, links("c chart charts/c.xml"), "word/charts/c.xml", chart,
			"word/charts/_rels/c.xml.rels", links("data package data.xlsx", "s chartUserShapes s.xml"), "word/charts/data.xlsx", "", "word/charts/s.xml", shape("", "label")),
			"Yield¶Plums¶North¶Pears¶label¶after"},
		{"diagram once", docx(`<w:p><dgm:relIds r:dm="d"/></w:p>`, docxLinks, links("d diagramData d.xml", "w diagramDrawing w.xml"),
			"word/d.xml", shape("", "step"), "word/w.xml", shape("", "step")), "step"},
		{"objects", docx(`<w:p><o:OLEObject r:id="o"/><o:OLEObject r:id="o"/></w:p>`+para("after"), docxLinks, links("p package b.xlsx", "o oleObject a.bin"),
			"word/a.bin", "", "word/b.xlsx", ""), "[a.bin]¶after¶[b.xlsx]"},
		{"loop", docx(para("body"), docxLinks, links("h header h.xml"), "word/h.xml", para("top"), "word/_rels/h.xml.rels", links("h header h.xml", "d header document.xml")), "body¶«top»"},
	})
}

func TestDOCXPages(t *testing.T) {
	const (
		hard = `<w:br w:type="page"/>`
		soft = "<w:lastRenderedPageBreak/>"
	)
	inPara := func(parts string) string { return "<w:p>" + parts + "</w:p>" }
	withProperties := func(properties, text string) string { return inPara("<w:pPr>" + properties + "</w:pPr>" + run(text)) }
	cell := "<w:tc>" + inPara(run("a ")+soft+run("b")) + "</w:tc>"
	checkTexts(t, []textCase{
		{"none recorded", docx(para("one")), "one"},
		{"one break recorded twice", docx(inPara(run("one")+hard) + inPara(soft+run("two"))), "§one¶§two"},
		{"empty page", docx(inPara(run("one") + hard + soft + hard + soft + run("three"))), "§one\n§§three"},
		{"inside a word", docx(inPara(run("an or") + soft + run("chard here"))), "§an orchard §here"},
		{"without spaces", docx(inPara(run("東") + soft + run("京。大阪"))), "§東京。§大阪"},
		{"break before", docx(withProperties("<w:pageBreakBefore/>", "one")+withProperties(`<w:pStyle w:val="H"/>`, "two")+withProperties(`<w:pStyle w:val="H"/><w:pageBreakBefore w:val="0"/>`, "same"),
			"word/styles.xml", `<w:style w:styleId="H"><w:pageBreakBefore/></w:style>`), "§one¶§two¶same"},
		{"sections", docx(withProperties("<w:sectPr/>", "one") + withProperties("<w:sectPr/>", "two") + para("same") + `<w:sectPr><w:type w:val="continuous"/></w:sectPr>`), "§one¶§two¶same"},
		{"row on two pages", docx("<w:tbl><w:tr>" + cell + cell + "</w:tr></w:tbl>"), "§a §b\ta b"},
		{"footnote on its page", docx(inPara(run("one")+`<w:footnoteReference w:id="1"/>`+hard+run("two")), "word/footnotes.xml", `<w:footnote w:id="1">`+para("note")+"</w:footnote>"), "§one¶note¶§two"},
	})
}
