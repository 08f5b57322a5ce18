package pdf_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/pdf"
	"github.com/termflow/termflow/internal/ingest/extract/worktime"
)

// picture draws an image whose left half is black and whose right half is white.
func picture(width, height int) string {
	return fmt.Sprintf("q %d 0 0 %d 0 0 cm BI /W 2/H 1/BPC 8/CS/G/F/AHx ID 00FF> EI Q ", width, height)
}

var engine = pdf.NewEngine(256 << 20) // shared, since a start takes seconds

func readScanned(t *testing.T, data []byte, ocr func([]byte) ([]byte, error)) (content.Content, error) {
	t.Helper()
	timer := worktime.Start(time.Hour)
	defer timer.Stop()
	found, err := engine.Read(t.Context(), data, timer, 1<<20, ocr)
	return found.Content, err
}

func TestScannedPagesAreReadByOCR(t *testing.T) {
	scan := picture(600, 800)
	data := file(t, "", page("typed"), scan, "", scan+page("Copy 17"), picture(50, 50)+page("a logo"), picture(50, 50))
	answers := []string{"first scan\n\f", "Copy 17 of the second", "receipt \xff"}
	got, err := readScanned(t, data, func(encoded []byte) ([]byte, error) {
		decoded, err := png.Decode(bytes.NewReader(encoded))
		grey, ok := decoded.(*image.Gray)
		if err != nil || !ok {
			t.Fatalf("got %T, %v", decoded, err)
		}
		if grey.Rect.Dx() != 2500 || grey.GrayAt(10, 3300).Y != 0 || grey.GrayAt(2400, 10).Y != 255 {
			t.Errorf("the image of %v does not show the page", grey.Rect)
		}
		if !bytes.Contains(encoded[:60], []byte("pHYs\x00\x00\x2e\x23")) {
			t.Error("the image does not say that it has 300 dpi")
		}
		answer := answers[0]
		answers = answers[1:]
		return []byte(answer), nil
	})
	text := strings.Join(strings.Fields(strings.ReplaceAll(contenttest.Marked(t, got), "§", "§ ")), " ")
	if want := "§ typed § first scan § § Copy 17 of the second § a logo § receipt \uFFFD"; err != nil || text != want {
		t.Errorf("got %q, %v, want %q", text, err, want)
	}
}

func TestAHugePageIsRenderedSmaller(t *testing.T) {
	data := extras{lastPage: "/MediaBox[0 0 9000 9000]"}.file(t, picture(9000, 9000))
	_, err := readScanned(t, data, func(encoded []byte) ([]byte, error) {
		size, err := png.DecodeConfig(bytes.NewReader(encoded))
		if pixels := size.Width * size.Height; pixels < 17e6 || pixels > 18e6 {
			t.Errorf("got %d by %d pixels", size.Width, size.Height)
		}
		return nil, err
	})
	if !errors.Is(err, pdf.ErrNoText) {
		t.Errorf("got %v for a scan in which OCR finds nothing", err)
	}
}

func TestTheErrorOfOCRComesBack(t *testing.T) {
	broken := errors.New("no such program")
	if _, err := readScanned(t, file(t, "", picture(600, 800)), func([]byte) ([]byte, error) { return nil, broken }); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestUnreadScansAreNamed(t *testing.T) {
	scan, text := picture(600, 800), page("typed")
	for name, c := range map[string]struct {
		pages []string
		want  []int
	}{
		"a scan after a letter":       {[]string{text, scan}, []int{2}},
		"a scan before a letter":      {[]string{scan, text}, []int{1}},
		"stamped scans":               {[]string{scan + page("Copy 17"), scan + page("Copy 18")}, []int{1, 2}},
		"a signed last page":          {[]string{text, text, text, scan}, []int{4}},
		"scans before a long text":    {[]string{scan, scan, text, text, text}, []int{1, 2}},
		"a scan inside a book":        {[]string{scan, text, scan, text, text}, []int{3}},
		"covers, a blank and a plate": {[]string{scan, "", text, picture(300, 300), text, text, scan}, nil},
		"a scan with a text layer":    {[]string{scan + page(slices.Repeat([]string{"words that were recognised"}, 9)...)}, nil},
	} {
		got, err := readScanned(t, file(t, "", c.pages...), nil)
		var pages []int
		if scans, ok := errors.AsType[*pdf.ScansError](err); ok {
			pages, err = scans.Pages, nil
		}
		if err != nil || !slices.Equal(pages, c.want) || len(got.Pages) != len(c.pages) {
			t.Errorf("%s: got scans %v among %d pages, %v", name, pages, len(got.Pages), err)
		}
	}
	if _, err := readScanned(t, file(t, "", scan, scan), nil); !errors.Is(err, pdf.ErrNoText) {
		t.Errorf("nothing but scans: got %v", err)
	}
	for want, pages := range map[string][]int{
		"page 2 is a scanned image":                         {2},
		"pages 2 and 5 are scanned images":                  {2, 5},
		"pages 1, 2, 3, 4, 5 and 2 more are scanned images": {1, 2, 3, 4, 5, 6, 7},
	} {
		if got := (&pdf.ScansError{Pages: pages}).Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
