package office

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"sync"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

// xlsx holds what the sheets of a workbook share.
type xlsx struct {
	*ooxml
	strings  []string
	formats  []content.NumberFormat // by style
	from1904 bool
}

// XLSX reads an Excel workbook, hidden sheets too. A formula gives the result that was saved with it.
//
// It does not use excelize, which cannot be stopped at a time limit, and tells a date from a
// number only after loading the whole sheet: 14 s and 1.1 GB for 200,000 rows, three times ours.
func XLSX(archive *unzip.Archive, host content.Host) (content.Workbook, error) {
	x := &xlsx{ooxml: newOOXML(newContainer(archive, host))}
	x.inWorkbook = true
	main := cmp.Or(mainPart(archive), "xl/workbook.xml")
	links := x.relationships(main)
	sheets, parts := x.listSheets(main, links.byID())
	x.fail(x.Expect(parts...))
	x.readStrings(links.target("sharedStrings", "xl/sharedStrings.xml"))
	x.readFormats(links.target("styles", "xl/styles.xml"))
	for i, part := range parts {
		x.once(part, func() { x.readSheet(part, &sheets[i]) })
	}
	return x.workbook(content.Workbook{Properties: x.officeProperties(), Sheets: sheets})
}

// listSheets returns the sheets, still empty, and the part of each.
func (x *xlsx) listSheets(main string, links map[string]relationship) (sheets []content.Sheet, parts []string) {
	x.scan(main, func(n *node) {
		switch {
		case n.Name == "workbookPr":
			x.from1904 = x.from1904 || isTrue(n.Attribute("date1904"))
		case n.Name == "sheet" && len(sheets) < unzip.MaxMembers:
			id := n.Attribute("*:id")
			if id == "" && len(links) > 0 { // a module of Excel 95's macros
				return
			}
			sheets = append(sheets, content.Sheet{Name: unescapeCell(n.Attribute("name"))})
			parts = append(parts, cmp.Or(links[id].target, "xl/worksheets/sheet"+strconv.Itoa(len(sheets))+".xml"))
		}
	})
	return sheets, parts
}

func (x *xlsx) readStrings(part string) {
	var text cellText
	visit := text.visit
	end := func() {
		x.afford(1, stringSize)
		x.strings = append(x.strings, text.take())
	}
	x.scanOptional(part, func(n *node) {
		if n.Name == "si" {
			n.with(visit)
			n.atEnd(end)
		}
	})
}

func (x *xlsx) readFormats(part string) {
	custom := map[int]content.NumberFormat{}
	x.scanOptional(part, func(n *node) {
		id, _ := strconv.Atoi(n.Attribute("numFmtId"))
		switch {
		case n.Name == "numFmt" && n.parent() == "numFmts":
			custom[id] = content.ParseFormat(id, n.Attribute("formatCode"))
		case n.Name == "xf" && n.parent() != "cellStyleXfs":
			format, ok := custom[id]
			if !ok {
				format = content.ParseFormat(id, "")
			}
			x.formats = append(x.formats, format)
		}
	})
}

func (x *xlsx) readSheet(part string, sheet *content.Sheet) {
	x.flow = &flow{}
	clear(x.threaded)
	cells := newCellReader(x)
	var headers []string
	x.scan(part, func(n *node) {
		switch n.Name {
		case "sheetData":
			n.with(cells.visit)
		case "oddHeader", "oddFooter", "evenHeader", "evenFooter", "firstHeader", "firstFooter":
			n.gather(func(header string) { headers = append(headers, header) })
		}
	})
	sheet.Rows = inOrder(cells.rows)
	if cells.lacksStrings {
		x.lose(part, errors.New("the text of some cells is missing from the workbook"))
	}
	x.followAll(x.relationships(part), 0)
	endAside := x.beginAside()
	for _, header := range headers {
		x.writeBlock(headerText(header))
	}
	endAside()
	sheet.Rest = x.content(content.Properties{})
}

// headerCode matches a font, a colour, a size, and a letter for a style, a section or a field.
var headerCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`&(?:"[^"]*"|K[[:xdigit:]]{2}[[:xdigit:]+-]{4}|\d+|\[\w+\]|.)`)
})

// headerText takes the codes out of a printed page's header or footer.
func headerText(header string) string {
	return headerCode().ReplaceAllStringFunc(unescapeCell(header), func(code string) string {
		switch code[1] {
		case '&':
			return "&"
		case 'L', 'C', 'R', 'P', 'N', 'D', 'T', 'A', 'F', 'Z', 'G', '[':
			return " "
		}
		return ""
	})
}
