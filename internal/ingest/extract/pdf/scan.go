package pdf

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/termflow/termflow/internal/ingest/extract/pdf/layout"
)

const (
	// maxStamp is the most letters and digits that a scanner or a registry stamps on a page.
	maxStamp = 120
	// scanCover is the share of its page that a scan fills at least.
	scanCover = 0.5
	// A page of drawings can have a million objects, where a scan has a few, or one for each strip.
	maxObjects = 2000
	// minBook is the number of pages with text from which a picture before them is a cover.
	minBook = 3

	scanDPI   = 300
	maxPixels = 18e6  // A3 at scanDPI
	maxSide   = 30000 // Tesseract refuses 32,768
)

// ScansError comes with the content of a file that has text, but also scanned pages that were not read.
type ScansError struct {
	Pages []int // counted from 1
}

func (e *ScansError) Error() string {
	if len(e.Pages) == 1 {
		return fmt.Sprintf("page %d is a scanned image", e.Pages[0])
	}
	const shown = 5
	var numbers []string
	for _, page := range e.Pages[:min(len(e.Pages), shown)] {
		numbers = append(numbers, strconv.Itoa(page))
	}
	if len(e.Pages) > shown {
		numbers = append(numbers, fmt.Sprintf("%d more", len(e.Pages)-shown))
	}
	last := len(numbers) - 1
	return fmt.Sprintf("pages %s and %s are scanned images", strings.Join(numbers[:last], ", "), numbers[last])
}

// withoutCovers drops a book's front cover from the numbers of its scanned pages, and with it the back cover.
func withoutCovers(scans []int, pages int) []int {
	if len(scans) == 0 || scans[0] != 1 || slices.Contains(scans, 2) || pages-len(scans) < minBook {
		return scans
	}
	if slices.Contains(scans, pages-1) {
		return scans[1:]
	}
	return slices.DeleteFunc(scans[1:], func(page int) bool { return page == pages })
}

// readScan looks at a page that has next to no text, and returns what OCR finds if it is a scan.
func (d *document) readScan(p *page, typed layout.Page) (layout.Page, error) {
	size, err := d.engine.GetPageSize(&requests.GetPageSize{Page: p.ref})
	if err != nil {
		return typed, err
	}
	p.width, p.height = size.Width, size.Height
	letters := countLetters(typed)
	cover, err := p.imageCover()
	if err != nil || cover == 0 || letters > 0 && cover < scanCover {
		return typed, err
	}
	if d.ocr == nil {
		if isSlide := letters > 0 && p.width > p.height; cover >= scanCover && !isSlide {
			d.scans = append(d.scans, p.ref.ByIndex.Index+1)
		}
		return typed, nil
	}
	picture, err := p.render()
	if err != nil {
		return typed, err
	}
	text, err := d.ocr(picture)
	if err != nil {
		d.ocrErr = err
		return typed, err
	}
	// The picture shows the stamp too. Where OCR finds no more than that, the typed words are the better reading.
	if recognised := layout.PageOfText(string(text)); countLetters(recognised) > letters {
		return recognised, nil
	}
	return typed, nil
}

// imageCover returns the share of the page that images fill.
func (p *page) imageCover() (float64, error) {
	objects, err := p.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.ref})
	if err != nil {
		return 0, err
	}
	var area float64
	budget := maxObjects
	for i := 0; i < objects.Count && budget > 0; i++ {
		object, err := p.engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.ref, Index: i})
		if err != nil {
			return 0, err
		}
		found, err := p.hasImage(object.PageObject, &budget)
		if err != nil {
			return 0, err
		}
		if !found {
			continue
		}
		box, err := p.engine.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject})
		if err != nil {
			return 0, err
		}
		area += float64(box.Right-box.Left) * float64(box.Top-box.Bottom)
	}
	return area / (p.width * p.height), nil
}

// hasImage looks inside form objects too, in which tools that merge or stamp files wrap the original page.
func (p *page) hasImage(object references.FPDF_PAGEOBJECT, budget *int) (bool, error) {
	*budget--
	kind, err := p.engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
	if err != nil {
		return false, err
	}
	if kind.Type != enums.FPDF_PAGEOBJ_FORM {
		return kind.Type == enums.FPDF_PAGEOBJ_IMAGE, nil
	}
	parts, err := p.engine.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: object})
	if err != nil {
		return false, err
	}
	for i := 0; i < parts.Count && *budget > 0; i++ {
		part, err := p.engine.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)})
		if err != nil {
			return false, err
		}
		if found, err := p.hasImage(part.PageObject, budget); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// render returns the page as a grey PNG.
func (p *page) render() ([]byte, error) {
	const pointsPerInch = 72.0
	scale := min(scanDPI/pointsPerInch, math.Sqrt(maxPixels/(p.width*p.height)), maxSide/max(p.width, p.height))
	width, height := max(int(p.width*scale), 1), max(int(p.height*scale), 1)
	created, err := p.engine.FPDFBitmap_CreateEx(&requests.FPDFBitmap_CreateEx{
		Width: width, Height: height, Format: enums.FPDF_BITMAP_FORMAT_GRAY,
		Pointer: uint64(0), // PDFium allocates the pixels
	})
	if err != nil {
		return nil, err
	}
	bitmap := created.Bitmap
	const white = 0xFFFFFFFF
	if _, err := p.engine.FPDFBitmap_FillRect(&requests.FPDFBitmap_FillRect{Bitmap: bitmap, Width: width, Height: height, Color: white}); err != nil {
		return nil, err
	}
	if _, err := p.engine.FPDF_RenderPageBitmap(&requests.FPDF_RenderPageBitmap{Bitmap: bitmap, Page: p.ref, SizeX: width, SizeY: height}); err != nil {
		return nil, err
	}
	pixels, err := p.engine.FPDFBitmap_GetBuffer(&requests.FPDFBitmap_GetBuffer{Bitmap: bitmap})
	if err != nil {
		return nil, err
	}
	if len(pixels.Buffer) < width*height {
		return nil, ErrAborted // there was no memory for them
	}
	grey := &image.Gray{Pix: pixels.Buffer, Stride: len(pixels.Buffer) / height, Rect: image.Rect(0, 0, width, height)}
	encoded, err := encodePNG(grey, scale*pointsPerInch)
	if err != nil {
		return nil, err
	}
	_, err = p.engine.FPDFBitmap_Destroy(&requests.FPDFBitmap_Destroy{Bitmap: bitmap})
	return encoded, err
}

// encodePNG adds the resolution, which OCR needs and package png does not write.
func encodePNG(grey *image.Gray, dpi float64) ([]byte, error) {
	var out bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.NoCompression} // it only crosses a pipe
	out.Grow(len(grey.Pix) + len(grey.Pix)/100)
	if err := encoder.Encode(&out, grey); err != nil {
		return nil, err
	}
	const afterHeader, metresPerInch, unitMetre = 33, 0.0254, 1
	perMetre := binary.BigEndian.AppendUint32(nil, uint32(math.Round(dpi/metresPerInch)))
	body := slices.Concat([]byte("pHYs"), perMetre, perMetre, []byte{unitMetre})
	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(body)-len("pHYs")))
	chunk = binary.BigEndian.AppendUint32(append(chunk, body...), crc32.ChecksumIEEE(body))
	return slices.Insert(out.Bytes(), afterHeader, chunk...), nil
}
