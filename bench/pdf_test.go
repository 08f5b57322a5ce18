package bench_test

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/e2e/words"
	"github.com/termflow/termflow/internal/ingest/extract"
)

var pdfFolder = flag.String("pdfs", "", "folder of PDFs with text, instead of Debian's manuals")

// pdfPackages hold manuals that were set with XeTeX, pdfTeX and groff.
var pdfPackages = []string{"debian-reference-de", "debian-reference-ja", "maint-guide-ru", "bash-doc"}

// leastAgreement is the share of either side's words in a file that the other must have.
const leastAgreement = 0.9

func benchPDF(b *testing.B, _ []string) {
	b.Helper()
	paths := findPDFs(b)
	readPDFs(b, paths[:1], new(costs)) // which leaves the compiled engine in its cache
	var ours, peer costs
	for range *repeats {
		found, printed := readPDFs(b, paths, &ours), printPDFs(b, paths, &peer)
		for i, path := range paths {
			a, z := words.Count(found[i]), words.Count(printed[i])
			if share := min(words.ShareFound(a, z), words.ShareFound(z, a)); !(share >= leastAgreement) { // NaN, from an empty text, fails too
				b.Fatalf("%s: termflow and pdftotext agree on only %.0f%% of the words", path, 100*share)
			}
		}
	}
	record(
		report.Row{Work: "PDF text", Unit: "s", Ours: ours.wall, Peer: "pdftotext", Theirs: peer.wall, Target: report.AtMost(3)},
		report.Row{Work: "PDF text: CPU", Unit: "CPU-s", Ours: ours.cpu, Peer: "pdftotext", Theirs: peer.cpu},
	)
}

func findPDFs(b *testing.B) (paths []string) {
	b.Helper()
	dir := *pdfFolder
	if dir == "" {
		var err error
		dir, err = stack.Debian(b.Context(), pdfPackages...)
		must(b, err)
	}
	must(b, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.EqualFold(filepath.Ext(path), ".pdf") {
			paths = append(paths, filepath.Join(dir, path))
		}
		return err
	}))
	if len(paths) == 0 {
		b.Fatalf("%s has no PDFs", dir)
	}
	return paths
}

// readPDFs starts the PDF engine anew, and reads one file at a time.
func readPDFs(b *testing.B, paths []string, cost *costs) [][]byte {
	b.Helper()
	extractor, err := extract.New(extract.Options{})
	must(b, err)
	defer extractor.Close()
	return measureEach(b, paths, cost, syscall.RUSAGE_SELF, func(path string) (text []byte, err error) {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		err = extractor.Read(b.Context(), extract.Input{Name: path, Content: bytes.NewReader(data), Size: int64(len(data))}, func(document extract.Document) error {
			text = document.Text
			return nil
		})
		return text, err
	})
}

func printPDFs(b *testing.B, paths []string, cost *costs) [][]byte {
	b.Helper()
	return measureEach(b, paths, cost, syscall.RUSAGE_CHILDREN, func(path string) ([]byte, error) {
		return exec.CommandContext(b.Context(), "pdftotext", path, "-").Output()
	})
}

// measureEach adds one sample for all files, with the CPU time of this process or of its children.
func measureEach(b *testing.B, paths []string, cost *costs, who int, read func(path string) ([]byte, error)) (texts [][]byte) {
	b.Helper()
	used := func() float64 {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(who, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	before, began := used(), time.Now()
	for _, path := range paths {
		text, err := read(path)
		if err != nil {
			b.Fatalf("%s: %v", path, err)
		}
		texts = append(texts, text)
	}
	cost.add(time.Since(began), used()-before, 0)
	return texts
}
