package office

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
)

// checkCells wants "row.column=text" for each cell of the first sheet.
func checkCells(t *testing.T, cases []textCase) {
	t.Helper()
	for _, c := range cases {
		host := &contenttest.Host{}
		archive, readBook := c.file.open(t, host), XLSX
		if Kind(archive) == "ods" {
			readBook = ODS
		}
		book, err := readBook(archive, host)
		if err != nil || host.Lost != nil {
			t.Fatalf("%s: error %v, lost %q", c.name, err, host.Lost)
		}
		var cells []string
		for _, row := range book.Sheets[0].Rows {
			for _, cell := range row.Cells {
				cells = append(cells, fmt.Sprintf("%d.%d=%s", row.Number, cell.Column, cell.Text))
			}
		}
		if got := strings.Join(cells, "|"); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

func sheetRow(cells string) string { return "<sheetData><row>" + cells + "</row></sheetData>" }

func TestXLSXCells(t *testing.T) {
	const styles = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="dd/mm/yy\ hh:mm"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
		<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="9"/></cellXfs><dxfs><numFmt numFmtId="164" formatCode="0"/></dxfs></styleSheet>`
	checkCells(t, []textCase{
		{"strings", xlsxOf(sheetRow(`<c t="s"><v>1</v></c><c t="s"><v>2</v></c><c t="s"><v>0</v></c><c t="inlineStr"><is> <t>two&#10;lines</t> </is></c>`), "xl/sharedStrings.xml",
			`<sst><si/><si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si><si><t>a_x000A_b _x005F_x0041_ _xD83D__xDE00_</t></si></sst>`),
			"1.0=東京|1.1=a\nb _x0041_ 😀|1.3=two\nlines"},
		{"results", xlsxOf(sheetRow(`<c><f>A2*3</f><v>0.30000000000000004</v></c><c t="str"><f>B2</f><v>007</v></c><c t="b"><v>1</v></c><c t="e"><v>#REF!</v></c><c><f>C2</f><v/></c>`)),
			"1.0=0.3|1.1=007|1.2=TRUE"},
		{"formats", xlsxOf(sheetRow(`<c><v>45322</v></c><c s="1"><v>45322</v></c><c s="2"><v>45322.5</v></c><c s="3"><v>0.12</v></c><c s="99"><v>1</v></c><c t="d"><v>2024-01-31T00:00:00Z</v></c>`), "xl/styles.xml", styles),
			"1.0=45322|1.1=2024-01-31|1.2=2024-01-31 12:00:00|1.3=12%|1.4=1|1.5=2024-01-31"},
		{"as written", xlsxOf(sheetRow(`<c s="0"><v>1.5</v></c><c s="1"><v>7</v></c><c s="2"><v>12345678901234567890</v></c><c s="2"><v>1E6</v></c>`), "xl/styles.xml",
			`<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts><cellXfs><xf numFmtId="2"/><xf numFmtId="164"/><xf numFmtId="0"/></cellXfs></styleSheet>`),
			"1.0=1.50|1.1=007|1.2=12345678901234567890|1.3=1000000"},
		{"1904", xlsxOf(sheetRow(`<c s="1"><v>43860</v></c>`), "xl/styles.xml", styles, "xl/workbook.xml", `<workbook><workbookPr date1904="true"/><sheet r:id="r1"/></workbook>`), "1.0=2024-01-31"},
		{"places", xlsxOf(`<dimension ref="A1"/><sheetData><row r="3"><c r="C3"><v>1</v></c><c><v>2</v></c></row><row><c/><c><v>3</v></c></row><row><c r="XFD1048576"><v>4</v></c></row></sheetData>`),
			"3.2=1|3.3=2|4.1=3|1048576.16383=4"},
		{"out of order", xlsxOf(`<sheetData><row r="2"><c r="B2"><v>3</v></c></row><row r="1"><c r="A1"><v>1</v></c></row><row r="2"><c r="A2"><v>2</v></c></row></sheetData>`), "1.0=1|2.0=2|2.1=3"},
	})
}

func odsRow(attributes, cells string) string {
	return "<table:table-row " + attributes + ">" + cells + "</table:table-row>"
}

func odsCell(attributes, text string) string {
	return "<table:table-cell " + attributes + ">\n <text:p>" + text + "</text:p>\n</table:table-cell>"
}

func TestODSCells(t *testing.T) {
	const blank = `<table:table-cell table:number-columns-repeated="16000"/>`
	typed := func(kind, attribute, value string) string {
		return odsCell(fmt.Sprintf("office:value-type=%q office:%s=%q", kind, attribute, value), "shown")
	}
	number := func(value, shown string) string {
		return odsCell(fmt.Sprintf(`office:value-type="float" office:value=%q`, value), shown)
	}
	checkCells(t, []textCase{
		{"as written", odsOf(odsRow("", number("1.5", "1,50")+number("7", "007")+number("12345678901234567890", "1.23E+19")+number("1000", "1,000")+number("1.234", "1.23")+number("0", ""))),
			"1.0=1.50|1.1=007|1.2=12345678901234567890|1.3=1000|1.4=1.234|1.5=0"},
		{"text", odsOf(odsRow("", odsCell("", `a<text:s text:c="2"/><text:span>b</text:span></text:p><text:p>c`)+odsCell(`table:formula="of:=1/0"`, "#DIV/0!")+odsCell("", "#1"))), "1.0=a  b\nc|1.2=#1"},
		{"types", odsOf(odsRow("", typed("currency", "value", "1234.5")+typed("percentage", "value", "0.12")+typed("date", "date-value", "2024-01-31")+
			typed("date", "date-value", "2024-01-31T09:30:00")+typed("time", "time-value", "PT09H30M00S")+typed("boolean", "boolean-value", "false"))),
			"1.0=1234.5|1.1=12%|1.2=2024-01-31|1.3=2024-01-31 09:30:00|1.4=09:30:00|1.5=FALSE"},
		{"repeated and covered", odsOf(odsRow(`table:number-rows-repeated="1000000"`, blank) + "<table:table-row-group>" +
			odsRow(`table:number-rows-repeated="2"`, "<table:covered-table-cell/>"+blank+odsCell(`table:number-columns-repeated="2"`, "x")) + "</table:table-row-group>"),
			"1000001.16001=x|1000001.16002=x|1000002.16001=x|1000002.16002=x"},
	})
}

func TestFilledRepeatsAreAccountedFor(t *testing.T) {
	host := &contenttest.Host{}
	file := odsOf(odsRow(`table:number-rows-repeated="1000000"`, odsCell(`table:number-columns-repeated="1000"`, "x")))
	if _, err := ODS(file.open(t, host), host); !errors.Is(err, contenttest.ErrTooLarge) {
		t.Errorf("got %v, want the host's refusal", err)
	}
}

func TestTextOutsideCells(t *testing.T) {
	checkTexts(t, []textCase{
		{"xlsx", xlsxOf(sheetRow("<c><v>1</v></c>")+`<headerFooter><oddHeader>&amp;L&amp;"Arial,Bold"&amp;12R&amp;&amp;D&amp;K01+000 pl&amp;Ban&amp;RPage &amp;P</oddHeader></headerFooter>`,
			sheetLinks, links("c comments ../c.xml", "t threadedComment ../t.xml", "d drawing ../d.xml"),
			"xl/c.xml", `<comments><author>Ann</author><comment ref="A1"><text><t>[Threaded comment] asked</t></text></comment><comment ref="B1"><text><r><t>no_x0074_e</t></r></text></comment></comments>`,
			"xl/t.xml", `<all><threadedComment ref="A1"><text>asked</text></threadedComment><threadedComment ref="A1"><text>answered</text></threadedComment></all>`,
			"xl/d.xml", shape("", "box")+`<c:chart r:id="c"/>`, "xl/_rels/d.xml.rels", links("c chart chart.xml"), "xl/chart.xml", chart),
			"§«Plums»\n1\nbox¶Yield¶Plums¶North¶Pears¶asked¶answered¶note¶«R&D plan Page»"},
		{"ods", openDocument("spreadsheet", `<office:automatic-styles><style:style style:name="ta" style:master-page-name="M"/></office:automatic-styles>
			<table:table table:name="A" table:style-name="ta"><table:shapes><draw:rect><text:p>box</text:p></draw:rect></table:shapes>`+
			odsRow("", "<table:table-cell><office:annotation><dc:date>2024</dc:date><text:p>remark</text:p></office:annotation><text:p>cell</text:p></table:table-cell>")+
			`</table:table><table:table table:name="B">`+odsRow("", odsCell("", "next"))+"</table:table>",
			"styles.xml", `<style:master-page style:name="M"><style:footer><text:p>foot</text:p></style:footer></style:master-page>`),
			"§«A»\ncell\nbox¶remark¶«foot¶§B»\nnext"},
	})
}
