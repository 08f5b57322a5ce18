package extract

import (
	"errors"
	"fmt"

	"github.com/termflow/termflow/internal/ingest/convert"
	"github.com/termflow/termflow/internal/ingest/extract/pdf"
)

// readPDF gives scanned pages to the converter for images. Without one, a file
// that is all scans goes to the converter for PDFs.
func (j *job) readPDF(obj object, emit emitFunc) error {
	memory := j.pdf.Memory
	var ocr func([]byte) ([]byte, error)
	if converter, ok := j.in.Converters.For("png"); ok {
		memory = j.pdf.MemoryScanned
		ocr = func(image []byte) ([]byte, error) {
			printed, err := j.convert(converter, image)
			if err != nil {
				return nil, err
			}
			return j.decode(printed, "")
		}
	}
	if err := j.holdWorking(memory(obj.data)); err != nil {
		return err
	}
	found, err := j.pdf.ReadScanned(j.ctx, obj.data, j.timer, j.unpacked, ocr)
	if converter, ok := j.in.Converters.For("pdf"); ok && errors.Is(err, pdf.ErrNoText) && !obj.converted {
		return j.readConverted(obj, converter, emit)
	}
	if scans, ok := errors.AsType[*pdf.ScansError](err); ok {
		j.warn(obj, fmt.Sprintf("%v; add %s", scans, convert.OCR))
	} else if err != nil {
		return j.explainPDF(err, ocr != nil)
	}
	if err := j.spend(int64(len(found.Text))); err != nil {
		return err
	}
	return emitPage(found, emit)
}

func (j *job) explainPDF(err error, withOCR bool) error {
	switch {
	case errors.Is(err, pdf.ErrEncrypted):
		return encrypted("PDF")
	case errors.Is(err, pdf.ErrCorrupt):
		return corrupt("PDF", err)
	case errors.Is(err, pdf.ErrNoText) && withOCR:
		return &Failed{Cause: "the PDF has no text, and the converter found none in its images", Fix: "scan it again, or exclude the object"}
	case errors.Is(err, pdf.ErrNoText):
		return noText("PDF", "read it")
	case errors.Is(err, pdf.ErrAborted):
		return pastLimit("--max-expanded-size", "the PDF is damaged or unpacks to more memory than the limit of %v allows (%v)", j.opts.MaxExpandedSize, err)
	case errors.Is(err, pdf.ErrTooLong):
		return j.tooLarge()
	case errors.Is(err, pdf.ErrTooSlow):
		return j.tooSlow()
	}
	return err
}
