package pdf

import (
	"errors"
	"strings"

	"github.com/klippa-app/go-pdfium/requests"
)

// Attachment is a file inside a PDF, such as a part of a portfolio or the data of an invoice.
type Attachment struct {
	Name string
	Data []byte
	// Err says why there is no Data.
	Err error
}

var errAttachment = errors.New("it is damaged, or too large for --max-expanded-size")

// attachments stops at the first that cannot be read, since that may have cost the engine its memory.
func (d *document) attachments() (found []Attachment) {
	counted, err := d.engine.FPDFDoc_GetAttachmentCount(&requests.FPDFDoc_GetAttachmentCount{Document: d.ref})
	if err != nil {
		return []Attachment{{Err: errAttachment}}
	}
	for i := range counted.AttachmentCount {
		attachment, err := d.attachment(i)
		if err != nil {
			return append(found, Attachment{Name: attachment.Name, Err: errAttachment})
		}
		if len(attachment.Data) > 0 {
			found = append(found, attachment)
		}
	}
	return found
}

func (d *document) attachment(index int) (Attachment, error) {
	got, err := d.engine.FPDFDoc_GetAttachment(&requests.FPDFDoc_GetAttachment{Document: d.ref, Index: index})
	if err != nil {
		return Attachment{}, err
	}
	name, err := d.engine.FPDFAttachment_GetName(&requests.FPDFAttachment_GetName{Attachment: got.Attachment})
	if err != nil || strings.HasSuffix(name.Name, ".joboptions") { // Acrobat attaches its own settings
		return Attachment{}, err
	}
	file, err := d.engine.FPDFAttachment_GetFile(&requests.FPDFAttachment_GetFile{Attachment: got.Attachment})
	if err != nil {
		return Attachment{Name: name.Name}, err
	}
	return Attachment{Name: name.Name, Data: file.Contents}, d.spend(len(file.Contents))
}
