// Package bench_test is `make bench`: each benchmark adds rows to one table, which is printed at the end.
// docs/performance.md gives the method.
package bench_test

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/termflow/termflow/bench/report"
)

var (
	corpusFlag     = flag.String("corpus", "", "folder of documents, instead of the benchmark corpus")
	repeats        = flag.Int("runs", 3, "repeats of every row")
	shortDocuments = flag.Int("short-documents", 200_000, "documents in the row of short documents")
	joinEvents     = flag.Int("join-events", 1_000_000, "searches and openings in the rows of the join")
	largeMegabytes = flag.Int("large-mb", 200, "size of the large text")
)

var rows []report.Row

func record(more ...report.Row) { rows = append(rows, more...) }

// BenchmarkRows runs once whatever b.N is, so it wants -benchtime 1x. It fails when a
// result is wrong. A missed target shows in the table and is no failure.
func BenchmarkRows(b *testing.B) {
	texts := extractCorpus(b)
	fmt.Printf("%d documents, %.1f MB of text, %d cores\n", len(texts), megabytes(texts), runtime.NumCPU())
	for _, row := range []struct {
		name string
		run  func(*testing.B, []string)
	}{
		{"analysis", benchAnalysis},
		{"phrases", benchPhrases},
		{"folder", benchFolder},
		{"tantivy", benchTantivy},
		{"size", benchSize},
		{"streams", benchStreams},
		{"join", benchJoin},
		{"searchable", benchSearchable},
		{"latency", benchLatency},
		{"tenfold", benchTenfold},
		{"short", benchShort},
		{"million", benchMillion},
		{"cluster", benchCluster},
		{"objects", benchObjects},
		{"answers", benchAnswers},
		{"append", benchAppend},
		{"save", benchSave},
		{"republish", benchRepublish},
		{"large", benchLarge},
		{"mixed", benchMixed},
		{"pdf", benchPDF},
		{"overhead", benchOverhead},
		{"vocabulary", benchVocabulary},
		{"brokers", benchBrokers},
	} {
		b.Run(row.name, func(b *testing.B) { row.run(b, texts) })
	}
}

func TestMain(m *testing.M) {
	status := m.Run()
	fmt.Print(report.Markdown(rows))
	os.Exit(status)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
