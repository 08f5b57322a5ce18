package layout_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/pdf/layout"
)

// sheet makes a page of 40 rows that is drawn row by row. In a row, | goes on to the next column.
// A row that begins with _ is in small type, one with # in large, and one with @ is the page's last.
func sheet(text string) layout.Page {
	page := layout.Page{Box: layout.Box{Right: 600, Top: 480}}
	for i, row := range strings.Split(text, "\n") {
		top, size := 470-12*float64(i), 10.0
		switch {
		case strings.HasPrefix(row, "@"):
			top = 20
		case strings.HasPrefix(row, "_"):
			size = 8
		case strings.HasPrefix(row, "#"):
			size = 18
		}
		for column, cell := range strings.Split(strings.TrimLeft(row, "@_#"), "|") {
			left := 200 * float64(column)
			if box := (layout.Box{Left: left, Bottom: top - size, Right: left + 5*float64(len(cell)), Top: top}); cell != "" {
				page.Lines = append(page.Lines, layout.Line{Box: box, Text: cell})
			}
		}
	}
	return page
}

// check takes documents whose pages are parted by \f. Line breaks come back as spaces.
func check(t *testing.T, cases map[string]string) {
	t.Helper()
	for document, want := range cases {
		var pages []layout.Page
		for text := range strings.SplitSeq(document, "\f") {
			pages = append(pages, sheet(text))
		}
		marked := contenttest.Marked(t, layout.Assemble(pages, content.Properties{}))
		if got := strings.NewReplacer("\n\n", " ", "\n", " ").Replace(marked)[len("§"):]; got != want {
			t.Errorf("%q:\ngot  %q\nwant %q", document, got, want)
		}
	}
}

func TestBrokenWordsAreJoined(t *testing.T) {
	check(t, map[string]string{
		"an eco-\nsystem, and":                    "an ecosystem, and",
		"Donau-\ndampf-\nschiff fährt":            "Donaudampfschiff fährt",
		"the under is under-\nestimated":          "the under is underestimated",
		"INTRO-\nDUCTION":                         "INTRODUCTION",
		"Mc\u00AD\nDonald":                        "McDonald",
		"PostScript or Post-\nScript":             "PostScript or PostScript",
		"the col-\nor of a pho-\nto is":           "the color of a photo is",
		"no long-\ner a high-\nlight":             "no longer a highlight",
		"an operand, an oper-\nand too":           "an operand, an operand too",
		"Paket und der Name, Paket-\nname":        "Paket und der Name, Paketname",
		"an eco-\n\n_a footnote\n\n\fsystem here": "an ecosystem a footnote §here",
		"an eco-\n\n\n\n_a footnote\fsystem":      "an ecosystem a footnote§",
		"tax|in-|12\nrate|come|13":                "tax\tincome\t12 rate\t13",
		"a dash -\nstays, as does the last-":      "a dash - stays, as does the last-",
	})
}

func TestCompoundsKeepTheirHyphen(t *testing.T) {
	check(t, map[string]string{
		"bee-friendly or bee-\nfriendly":            "bee-friendly or bee-friendly",
		"a re-creation, a re-\ncreation":            "a re-creation, a re-creation",
		"ASCII-\nZeichen":                           "ASCII-Zeichen",
		"the comma is comma-\nseparated":            "the comma is comma-separated",
		"Franco-\nGerman PDF-\nfile":                "Franco-German PDF-file",
		"a 12-\nmonth COVID-\n19 e-\nmail":          "a 12-month COVID-19 e-mail",
		"long-\nterm, self-\nmade, tax-\nbased":     "long-term, self-made, tax-based",
		"the state-of-the-\nart":                    "the state-of-the-art",
		"the user, a user-made name, a user-\nname": "the user, a user-made name, a user-name",
		// Every other line that ends in a hyphen has a compound, so this typesetter breaks no words.
		"ab-cd" + strings.Repeat(" ab-\ncd", 4) + " plum-\npicking": "ab-cd" + strings.Repeat(" ab-cd", 4) + " plum-picking",
	})
}

func TestSuspendedHyphensStay(t *testing.T) {
	check(t, map[string]string{
		"die Garten-\nund Landschaftspflege": "die Garten- und Landschaftspflege",
		"Vor-\nbzw. Nachteile":               "Vor- bzw. Nachteile",
		"macro-\nand microeconomics":         "macro- and microeconomics",
		"pre-\nor post-war":                  "pre- or post-war",
	})
}

func TestColumnsAreReadInOrderAndTablesByRow(t *testing.T) {
	const left, right = "Beavers build dams across the whole river ecosystem within a year.", "Glaciers carve valleys and leave behind long moraines that farmers plough."
	const two = "Beavers build dams across|Glaciers carve valleys\nthe whole river eco-|and leave behind long mo-\nsystem within a year.|raines that farmers plough."
	const heading = "A heading that is so long that it runs right across the gutter"
	cases := map[string]string{
		two:                               left + " " + right,
		two + "\n" + heading + "\n" + two: strings.Join([]string{left, right, heading, left, right}, " "),
		"One runs on and on|and so does the se-|to the third, which\nuntil it ends. Then|cond, which leads on|ends the whole page.": "One runs on and on until it ends. Then and so does the second, which leads on to the third, which ends the whole page.",
		"סוף של משפט ארוך|תחילת משפט ארוך\nועוד שורה אחת.|שנמשך כאן. ואז":                                                           "תחילת משפט ארוך שנמשך כאן. ואז סוף של משפט ארוך ועוד שורה אחת.",
	}
	for _, table := range []string{
		"valve|12.50\npipe|3.20\nseal|0.80",
		"spare valve for the boiler|lets the steam out\ncopper pipe of two metres|carries the hot water",
		"The valve is stuck.|Turn it with a spanner.\nThe pipe is leaking.|Call for the plumber.",
	} {
		cases[table] = strings.NewReplacer("|", "\t", "\n", " ").Replace(table)
	}
	check(t, cases)
}

func TestFurnitureIsAnAside(t *testing.T) {
	check(t, map[string]string{
		"Northwind\n\nbees\n@Page 1 of 2\fNorthwind\n\nhoney\n@Page 2 of 2":           "«Northwind» bees «Page 1 of 2 §Northwind» honey «Page 2 of 2»",
		"Book\n\nbees\fPart\n\nhive\fBook\n\nwax\fPart\n\nmites":                      "«Book» bees §«Part» hive §«Book» wax §«Part» mites",
		"Ash\n\nbees\fAsh\n\nhive\fElm\n\nwax":                                        "«Ash» bees §«Ash» hive §«Elm» wax",
		"Ash|7\n\nbees\f8|Elm\n\nhive\fOak|9\n\nwax":                                  "«Ash\t7» bees §«8\tElm» hive §«Oak\t9» wax",
		"#Acme 1\n\n\nbees\nand\nwasps\f#Acme 2\n\n\nhoney\nor\nwax":                  "«Acme 1» bees and wasps §«Acme 2» honey or wax",
		"Book\n\n(continued)\n\nash\fBook\n\n(continued)\n\nelm\fBook\n\nbees\n\noak": "«Book (continued)» ash §«Book (continued)» elm §«Book» bees oak",
		"bees\n@- 3 -": "bees «- 3 -»",
	})
}

func TestRepeatedTextThatIsNoFurnitureStays(t *testing.T) {
	check(t, map[string]string{
		"Dear member,\nbees\nand\nso\non\fDear member,\nhoney\nor\nelse\nwax": "Dear member, bees and so on §Dear member, honey or else wax",
		"#Plan\n\n\na\nb\f#Plan\n\n\nc\nd\f#Cost\n\n\ne\nf\f#Risk\n\n\ng\nh":  "Plan a b §Plan c d §Cost e f §Risk g h",
		"only line\fonly line": "only line §only line",
	})
}

func TestRecognisedTextIsLaidOutToo(t *testing.T) {
	var pages []layout.Page
	for i, body := range []string{"bees in an eco-\nsystem\n\nmake hon-", "ey\nand wax"} {
		pages = append(pages, layout.PageOfText(fmt.Sprintf("Northwind\n\n%s\n\n%d\n\f", body, i+1)))
	}
	got := contenttest.Marked(t, layout.Assemble(pages, content.Properties{}))
	if want := "§«Northwind»\n\nbees in an ecosystem\n\nmake honey\n\n«1\n\n§Northwind»\n\nand wax\n\n«2»"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
