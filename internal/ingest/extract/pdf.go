package extract

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/termflow/termflow/internal/ingest/convert"
	"github.com/termflow/termflow/internal/ingest/extract/content"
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
	file, err := j.pdf.Read(j.ctx, obj.data, j.timer, j.unpacked, ocr)
	pagesLackText := errors.Is(err, pdf.ErrNoText)
	if converter, ok := j.in.Converters.For("pdf"); ok && pagesLackText && !obj.converted {
		return j.readConverted(obj, converter, emit)
	}
	if scans, ok := errors.AsType[*pdf.ScansError](err); ok {
		j.warn(obj, fmt.Sprintf("%v; add %s", scans, convert.OCR))
	} else if err != nil && !pagesLackText {
		return j.explainPDF(err)
	}
	h := &host{job: j, obj: obj}
	found, err := withAttachments(file, h)
	switch {
	case err != nil:
		return err
	case pagesLackText && len(found.Text) == len(file.Text) && ocr != nil:
		return &Failed{Cause: "the PDF has no text, and the converter found none in its images", Fix: "scan it again, or exclude the object"}
	case pagesLackText && len(found.Text) == len(file.Text):
		return noText("PDF", "read it")
	case pagesLackText && ocr == nil:
		j.warn(obj, "only its attachments have text; if its pages are scans, add "+convert.OCR)
	}
	return cmp.Or(emitPage(found, emit), h.lost.err())
}

func withAttachments(file pdf.File, h *host) (content.Content, error) {
	if err := h.spend(int64(len(file.Text))); err != nil || len(file.Attachments) == 0 {
		return file.Content, err
	}
	var out content.Builder
	out.Append(file.Content)
	for _, attachment := range file.Attachments {
		if attachment.Err != nil {
			h.Lose("attachment "+quote(attachment.Name), attachment.Err)
			continue
		}
		if err := h.spend(int64(len(attachment.Data))); err != nil {
			return content.Content{}, err
		}
		part, err := h.Embed(attachment.Name, attachment.Data, "")
		if err != nil {
			return content.Content{}, err
		}
		out.Append(part)
	}
	found := out.Content(file.Properties)
	found.Pages = file.Pages // the pages come first, so their offsets stand
	return found, nil
}

func (j *job) explainPDF(err error) error {
	switch {
	case errors.Is(err, pdf.ErrEncrypted):
		return encrypted("PDF")
	case errors.Is(err, pdf.ErrCorrupt):
		return corrupt("PDF", err)
	case errors.Is(err, pdf.ErrAborted):
		return pastLimit("--max-expanded-size", "the PDF is damaged or unpacks to more memory than the limit of %v allows (%v)", j.opts.MaxExpandedSize, err)
	case errors.Is(err, pdf.ErrTooLong):
		return j.tooLarge()
	case errors.Is(err, pdf.ErrTooSlow):
		return j.tooSlow()
	}
	return err
}
