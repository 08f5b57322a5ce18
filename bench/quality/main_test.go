// Package quality_test is `make quality`: each row adds figures to one table, which is printed at the end.
// docs/quality.md gives the method.
package quality_test

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/termflow/termflow/bench/report"
)

var dataFlag = flag.String("data", "", "folder of judged sets")

// A row measures every set of the folder that it fits.
var rows = []struct {
	name    string
	fits    func(*set) bool
	measure func(*testing.B, *set)
}{
	{"search", hasQueries, measureSearch},
	{"similar", hasTopics, measureSimilar},
	{"phrases", hasPhrases, measurePhrases},
	{"themes", hasThemes, measureThemes},
	{"duplicates", hasNewsOrPapers, measureDuplicates},
}

// BenchmarkRows runs once whatever b.N is, so it wants -benchtime 1x. It fails when a
// question gets no answer. A low figure shows in the table and is no failure.
func BenchmarkRows(b *testing.B) {
	sets := readSets(b, *dataFlag)
	for _, row := range rows {
		b.Run(row.name, func(b *testing.B) {
			for _, s := range sets {
				if row.fits(s) {
					b.Run(s.name, func(b *testing.B) { row.measure(b, s) })
				}
			}
		})
	}
	if len(figures) == 0 {
		b.Fatalf("nothing was measured; check that ONLY names a row, and that %s has a set for it (docs/quality.md lists both)", *dataFlag)
	}
}

// figures holds the table's lines.
var figures [][]string

// figure is one measure of one set, with a value for each of backEnds.
type figure struct {
	measure string
	// format is the verb that prints the values.
	format string
	ours   []float64
	peer   string
	theirs float64
}

func record(s *set, f figure) {
	cells := []string{s.name, f.measure}
	for _, value := range f.ours {
		cells = append(cells, fmt.Sprintf(f.format, value))
	}
	figures = append(figures, append(cells, f.peer, fmt.Sprintf(f.format, f.theirs)))
}

func TestMain(m *testing.M) {
	status := m.Run()
	header := []string{"Set", "Measure"}
	for _, back := range backEnds {
		header = append(header, back.name)
	}
	fmt.Print(report.Table(figures, append(header, "Peer", "Its figure")...))
	os.Exit(status)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
