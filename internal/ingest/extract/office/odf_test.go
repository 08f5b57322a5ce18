package office

import "testing"

func TestODF(t *testing.T) {
	const styles = `<office:automatic-styles><style:style style:name="T1"><style:text-properties style:text-position="super 58%"/></style:style>
		<style:style style:name="P1"><style:paragraph-properties fo:break-before="page"/></style:style></office:automatic-styles>`
	frame := func(attributes, text string) string {
		return "<draw:frame " + attributes + "><draw:text-box><text:p>" + text + "</text:p></draw:text-box></draw:frame>"
	}
	checkTexts(t, []textCase{
		{"runs", openDocument("text", `<text:tracked-changes><text:p>deleted</text:p></text:tracked-changes><text:h>Head</text:h>
			<text:p>ca<text:span>che</text:span><text:s/>a<text:tab/>b<text:line-break/><text:title>field</text:title></text:p>`), "Head¶cache a\tb\nfield"},
		{"floats", openDocument("text", `<text:p>or<office:annotation><dc:creator>Ann</dc:creator><text:p>remark</text:p></office:annotation>ch`+frame("", "box")+
			`ard<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>note</text:p></text:note-body></text:note>next</text:p>`), "orchard next¶remark¶box¶note"},
		{"raised mark", openDocument("text", styles+`<text:p>treaty<text:span text:style-name="T1">1</text:span></text:p>`), "treaty 1"},
		{"description", openDocument("text", `<text:p>text<draw:frame><draw:image/><svg:desc>a hive</svg:desc></draw:frame></text:p>`), "text¶«a hive»"},
		{"table", openDocument("text", `<table:table><table:table-row><table:table-cell><text:p>a</text:p></table:table-cell><table:table-cell><text:p>b</text:p></table:table-cell></table:table-row></table:table>`), "a\tb"},
		{"form", openDocument("text", `<office:forms><form:text form:current-value="typed"/><form:password form:current-value="secret"/>
			<form:option form:label="pear"/><form:option form:label="plum" form:current-selected="true"/></office:forms>
			<text:p><text:placeholder>prompt</text:placeholder><loext:content-control loext:showing-place-holder="true">Click</loext:content-control></text:p>`), "typed¶plum"},
		{"pages", openDocument("text", styles+`<text:p text:style-name="P1">an or<text:soft-page-break/>chard two</text:p><text:p text:style-name="P1"><text:soft-page-break/>three</text:p>`), "§an orchard §two¶§three"},
		{"break in a cell", openDocument("text", styles+`<table:table><table:table-row><table:table-cell><text:p text:style-name="P1">a</text:p></table:table-cell></table:table-row></table:table>`), "a"},
		{"margins", openDocument("text", "<text:p>text</text:p>", "styles.xml", `<style:master-page style:name="S"><style:header><text:p>top<text:page-number>1</text:page-number></text:p></style:header>
			<style:footer style:display="false"><text:p>off</text:p></style:footer></style:master-page>`), "text¶«top»"},
		{"objects", openDocument("text", `<text:p>text<draw:frame><draw:object xlink:href="./Object 1"/><draw:object-ole xlink:href="./Object 2"/></draw:frame></text:p>`, "Object 2", "",
			"Object 1/content.xml", `<chart:chart><chart:label-separator><text:p>;</text:p></chart:label-separator>
			<chart:title><text:p>Yield</text:p></chart:title><table:table><table:table-cell office:value-type="string"><text:p>Plums</text:p></table:table-cell>
			<table:table-cell office:value-type="float"><text:p>4.3</text:p></table:table-cell></table:table></chart:chart>`), "text¶Yield¶Plums¶[Object 2]"},
		{"slides", openDocument("presentation", `<presentation:footer-decl presentation:name="f">Acme</presentation:footer-decl>
			<draw:page draw:master-page-name="M" presentation:use-footer-name="f">`+frame("", "one")+"<presentation:notes>"+frame("", "spoken")+`</presentation:notes></draw:page>
			<draw:page/><draw:page draw:master-page-name="M">`+frame("", "three")+frame(`presentation:class="footer"`, "foot")+"</draw:page>",
			"styles.xml", `<style:master-page style:name="M">`+frame(`presentation:class="title"`, "Click")+frame("", "motto")+`</style:master-page><style:master-page style:name="U">`+frame("", "unused")+"</style:master-page>"),
			"§one¶spoken¶«Acme¶motto»¶§§three¶«foot»"},
	})
}
