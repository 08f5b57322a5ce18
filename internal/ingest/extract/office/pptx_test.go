package office

import "testing"

func TestPPTX(t *testing.T) {
	const firstLinks = "ppt/slides/_rels/slide1.xml.rels"
	checkTexts(t, []textCase{
		{"order shown", pptx(shape("", "last"), shape("ctrTitle", "First")).with(
			"ppt/presentation.xml", `<p:sldIdLst><p:sldId id="256" r:id="r2"/><p:sldId id="257" r:id="r1"/></p:sldIdLst>`,
			"ppt/_rels/presentation.xml.rels", links("r1 slide slides/slide1.xml", "r2 slide /ppt/slides/slide2.xml"),
			"ppt/slides/_rels/slide2.xml.rels", links("n notesSlide ../n.xml", "s slide slide1.xml"),
			"ppt/n.xml", shape("body", `spoken</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>1`)),
			"§First¶spoken 1¶§last"},
		{"no list", pptx().with("ppt/slides/slide10.xml", shape("", "ten"), "ppt/slides/slide9.xml", shape("", "nine")), "§nine¶§ten"},
		{"empty slides", pptx("", shape("", "two"), ""), "§§two§"},
		{"margins", pptx(shape("ftr", "Acme") + shape("sldNum", "1") + shape("body", "text") + `<a:p><a:fld type="datetime1"><a:t>1/2/24</a:t></a:fld></a:p>`), "§«Acme¶1»¶text¶«1/2/24»"},
		{"comments", pptx(shape("", "text")).with(firstLinks, links("a comments ../a.xml", "b comments ../b.xml"),
			"ppt/a.xml", "<p:cmLst><p:cm><p:text>old</p:text></p:cm><p:cm><p:text>older</p:text></p:cm></p:cmLst>", "ppt/b.xml", "<p188:cm>"+shape("", "new")+"</p188:cm>"),
			"§text¶old¶older¶new"},
		{"layout and master", pptx(shape("", "text")).with(firstLinks, links("l slideLayout ../l.xml"),
			"ppt/l.xml", shape("title", "Click to edit")+shape("", "motto"), "ppt/_rels/l.xml.rels", links("m slideMaster m.xml"),
			"ppt/m.xml", shape("", "Acme"), "ppt/_rels/m.xml.rels", links("u slideLayout u.xml"), "ppt/u.xml", shape("", "unused")),
			"§text¶«motto¶Acme»"},
		{"new kind of chart", pptx(`<mc:AlternateContent><mc:Choice><p:graphicFrame><cx:chart r:id="c"/></p:graphicFrame></mc:Choice><mc:Fallback>`+shape("", "not available")+"</mc:Fallback></mc:AlternateContent>").with(
			firstLinks, links("c chartEx ../c.xml"), "ppt/c.xml", "<cx:data><cx:strDim><cx:lvl><cx:pt>Leaf</cx:pt></cx:lvl></cx:strDim><cx:numDim><cx:lvl><cx:pt>7</cx:pt></cx:lvl></cx:numDim></cx:data>"),
			"§Leaf"},
	})
}
