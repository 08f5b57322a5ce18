package cli_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/ingest/extract/unzip/ziptest"
	"github.com/termflow/termflow/internal/search"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

// docx returns a Word file with one paragraph on each page.
func docx(t *testing.T, pages ...string) string {
	t.Helper()
	body := strings.Join(pages, `</w:t></w:r></w:p><w:p><w:r><w:br w:type="page"/><w:t>`)
	return string(ziptest.Zip(t, "[Content_Types].xml", "<Types/>", "word/document.xml",
		`<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>`+body+`</w:t></w:r></w:p></w:body></w:document>`))
}

// helpDeskFixture has two tickets of 2023 and 2024, and a manual of 2025 with three pages.
func helpDeskFixture(t *testing.T) *clitest.Fixture {
	t.Helper()
	d := clitest.New(t)
	for i, file := range [][2]string{
		{"tickets/old.txt", "The printer will not connect since the upgrade."},
		{"tickets/new.txt", "The printer is jamming, and it will not connect."},
		{"manual.docx", docx(t, "Unpack the printer.", "If the paper jams, open the tray.", "Jams are rare with good toner.")},
	} {
		d.Write(file[0], file[1])
		at := time.Date(2023+i, 3, 4, 12, 0, 0, 0, time.UTC)
		op.Must(t, os.Chtimes(filepath.Join(d.Docs, file[0]), at, at))
	}
	d.Do("run", d.Docs)
	d.Start("Serving on", "serve", "--listen", "127.0.0.1:0") // spares each command the start of its own broker
	return d
}

func csvRows(t *testing.T, d *clitest.Fixture, args ...string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(d.Do(append(args, "--format", "csv")...).Stdout)).ReadAll()
	op.Must(t, err)
	return rows
}

func TestSearchSelectsAndSorts(t *testing.T) {
	t.Parallel()
	d := helpDeskFixture(t)
	expectFound(t, d, "new", "connect", "-upgrade")
	expectFound(t, d, "manual.docx old", "printer", "-is jamming")
	expectFound(t, d, "new", "-upgrade connect")
	expectAdvice(t, d, command.Done, `'author:"Ann Lee"'`, "search", "author:Ann Lee")
	expectFound(t, d, "manual.docx", "type:docx printer", "-zebra")
	expectFound(t, d, "manual.docx new", "printer", "--since", "2024")
	expectFound(t, d, "old", "printer", "--until", "2024")
	expectFound(t, d, "new", "--since", "March 2024", "--until", "2024-03")
	expectFound(t, d, "manual.docx new", "--keyword", "Jamming")
	expectFound(t, d, "", "toner", "kraken")
	expectFound(t, d, "manual.docx", "toner", "kraken", "--match", "Best")
	if got := ranked(t, d, "--sort", "time"); !slices.Equal(got, []string{"manual.docx", "new", "old"}) {
		t.Errorf("by time: %q", got)
	}
	expectAdvice(t, d, command.WrongUsage, "must be before", "search", "--since", "2025", "--until", "2024")
	expectAdvice(t, d, command.WrongUsage, "-- --force-with-lease", "search", "--force-with-lease")
	expectAdvice(t, d, command.Done, `No document has the type "pfd"; the corpus has txt, docx.`, "search", "printer", "--type", "pfd")
	expectAdvice(t, d, command.Done, "the corpus has en.", "search", "--language", "English")
	expectAdvice(t, d, command.Done, "colour", "search", "--metadata", "colour=red")

	op.Mentions(t, d.Do("search", "tray").Stdout, "manual.docx  page 2  2025-03-04\n", "[tray]")
	if hit := answered[search.Hit](t, d, "search", "tray")[0]; hit.Page != 2 || hit.Type != "docx" || hit.Time.Year() != 2025 {
		t.Errorf("a line: %+v", hit)
	}
	if rows := csvRows(t, d, "search", "tray"); strings.Join(rows[0], " ") != "id title language time score keywords snippet metadata type page" || rows[1][9] != "2" {
		t.Errorf("rows: %q", rows)
	}
}

func TestOnlyATableShowsTheClosestMatches(t *testing.T) {
	t.Parallel()
	d := helpDeskFixture(t)
	table := d.Do("search", `"open toner" papper`)
	op.Mentions(t, table.Stderr, "No document matches.", `Did you mean '"open toner" paper'?`, "the closest matches")
	op.Mentions(t, table.Stdout, "manual.docx")
	for _, format := range []string{"jsonl", "csv"} {
		if result := d.Do("search", `"open toner" papper`, "--format", format); strings.Contains(result.Stdout, "manual") || strings.Contains(result.Stderr, "closest") {
			t.Errorf("as %s: %+v", format, result)
		}
	}
	if result := d.Do("search", "toner", "--type", "txt"); result.Stdout != "" || result.Stderr != "No document matches.\nFilters in force: --type txt.\n" {
		t.Errorf("with a filter that leaves nothing close: %+v", result)
	}
}

func TestFacetsFollowTheHitsInEveryFormat(t *testing.T) {
	t.Parallel()
	d := helpDeskFixture(t)
	args := []string{"search", "printer", "--limit", "1", "--facets", "type,keyword"}
	op.Mentions(t, strings.Join(strings.Fields(d.Do(args...).Stdout), " "), "FACET COUNT VALUE type 2 txt type 1 docx keyword 3 printer ")

	type line struct {
		ID, Facet, Value, Term string
		Count                  int
	}
	lines := answered[line](t, d, args...)
	if lines[0].ID == "" || lines[1] != (line{Facet: "type", Value: "txt", Count: 2}) || !slices.Contains(lines, line{"", "keyword", "jams", "jam", 2}) {
		t.Errorf("lines: %+v", lines)
	}
	rows := csvRows(t, d, args...)
	if len(rows) != len(lines)+1 || strings.Join(rows[0][10:], " ") != "facet value count" || strings.Join(rows[2], ",") != ",,,,,,,,,,type,txt,2" {
		t.Errorf("rows: %q", rows)
	}
	expectAdvice(t, d, command.WrongUsage, "folder", "search", "--facets", "colour")
}
