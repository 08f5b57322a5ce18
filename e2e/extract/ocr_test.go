package extract_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/ingest/extract/unzip/ziptest"
)

// pdfOf makes a PDF of small pages, each from its content stream. They may show one JPEG, as /Scan.
// It has no cross-reference table, which readers rebuild.
func pdfOf(jpeg []byte, pages ...string) []byte {
	var kids, objects strings.Builder
	for i, page := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 10+2*i)
		fmt.Fprintf(&objects, "%d 0 obj<</Type/Page/Parent 2 0 R/Contents %d 0 R>>endobj\n", 10+2*i, 11+2*i)
		fmt.Fprintf(&objects, "%d 0 obj<</Length %d>>stream\n%s\nendstream endobj\n", 11+2*i, len(page), page)
	}
	return fmt.Appendf(nil, `%%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 360 144]/Resources<</Font<</F 3 0 R>>/XObject<</Scan 4 0 R>>>>>>endobj
3 0 obj<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>endobj
4 0 obj<</Subtype/Image/Width 1500/Height 600/BitsPerComponent 8/ColorSpace/DeviceRGB/Filter/DCTDecode/Length %d>>stream
%s
endstream endobj
%strailer<</Root 1 0 R>>
%%%%EOF
`, &kids, len(pages), len(jpeg), jpeg, &objects)
}

func typed(text string) string { return "BT /F 16 Tf 20 70 Td (" + text + ") Tj ET" }

// writeScans fills the folders that the manual's commands name, and returns the number of scans in each.
func writeScans(t *testing.T, dir string) map[string]int {
	t.Helper()
	write := func(name string, data []byte) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	write("original.pdf", pdfOf(nil, typed("The beekeeper harvested honey in the orchard")))
	picture := func(format string) []byte {
		return run(t, "pdftoppm", "-r", "300", format, filepath.Join(dir, "original.pdf"))
	}
	const scan = "360 0 0 144 0 0 cm /Scan Do"
	write("photos/a; echo $HOME.png", picture("-png"))
	write("photos/b.jpg", picture("-jpeg"))
	write("photos/c.zip", ziptest.Zip(t, "c.png", string(picture("-png"))))
	write("scans/a.pdf", pdfOf(picture("-jpeg"), scan, scan))
	write("scans/mixed.pdf", pdfOf(picture("-jpeg"), typed("A letter that came with the scan"), scan))
	return map[string]int{"photos/": 3, "scans/": 2}
}

func TestTheManualsCommandsReadScans(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(stack.Root(t), "docs", "converters.md"))
	must(t, err)
	dir := t.TempDir()
	scans := writeScans(t, dir)
	shell := func(line string) (stdout, stderr []byte, err error) {
		var said bytes.Buffer
		cmd := exec.CommandContext(t.Context(), "sh", "-c", line+" --no-index --format jsonl --top 0 --data "+t.TempDir())
		cmd.Dir, cmd.Stderr = dir, &said
		cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(stack.Binary(t, "termflow"))+":"+os.Getenv("PATH"))
		stdout, err = cmd.Output()
		return stdout, said.Bytes(), err
	}
	for _, line := range regexp.MustCompile(`(?m)^termflow run (\S+) .*tesseract.*$`).FindAllStringSubmatch(string(manual), -1) {
		folder := line[1]
		stdout, stderr, err := shell(line[0])
		if got := bytes.Count(stdout, []byte(`"word":"beekeeper"`)); err != nil || got == 0 || got != scans[folder] {
			t.Errorf("%s: read %d of %d scans (%v): %s%s", line[0], got, scans[folder], err, stdout, stderr)
		}
		delete(scans, folder)
	}
	if len(scans) > 0 {
		t.Errorf("the manual has no command for %v", scans)
	}
	_, stderr, _ := shell("termflow run scans/")
	for _, want := range []string{"a.pdf: the PDF has no text", "mixed.pdf: page 2 is a scanned image; add --converter 'image=tesseract stdin stdout'"} {
		if !bytes.Contains(stderr, []byte(want)) {
			t.Errorf("without a converter, %q is missing from: %s", want, stderr)
		}
	}
}
