// Package mail reads single messages, in MIME or as Outlook saves them. A
// fault costs only the part that has it, and what the sender did not write,
// such as a quoted thread, becomes an aside.
package mail

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/markup"
)

// maxDepth is far above the three or four levels of parts or attached messages that mailers write.
const maxDepth = 32

var (
	errTooDeep = fmt.Errorf("it is nested over %d deep", maxDepth)
	errBroken  = errors.New("its base64 is damaged or cut off")
)

// reader gathers what does not depend on which of a message's bodies is chosen.
type reader struct {
	host content.Host

	attachments []content.Content // that have text
	hasFiles    bool
	encrypted   bool
	// charset is that of the first text, and the best guess for a header that names none.
	charset string
	// wrapped is the version of the body in winmail.dat.
	wrapped body
	// page is set for MHTML, which is a web page with its styles and pictures.
	page bool
}

// body is one version of what a message says.
type body struct {
	content.Content

	// faults have cost it text. They are reported only if it is chosen.
	faults []error
}

// finish puts a message together: its subject, an aside about it, its body, and its attachments.
func (r *reader) finish(properties content.Properties, envelope string, b body) (content.Content, error) {
	if !r.page {
		var err error
		if b.Asides, err = findAsides(b.Content, properties.Title, r.host.Check); err != nil {
			return content.Content{}, err
		}
	}
	if r.encrypted {
		// A list or a gateway may have added a footer in the clear.
		if len(r.attachments) == 0 && countLetters(b.Body()...) == 0 {
			return content.Content{}, content.ErrEncrypted
		}
		r.host.Lose("an encrypted part", content.ErrEncrypted)
	}
	for _, fault := range b.faults {
		r.host.Lose("part of the body", fault)
	}

	var out content.Builder
	prefix := subjectPrefix().FindString(properties.Title)
	out.BeginAside()
	out.Write([]byte(prefix))
	out.EndAside()
	out.Write([]byte(properties.Title[len(prefix):]))
	out.Paragraph()
	out.AppendAside(content.Content{Text: []byte(envelope)})
	for _, part := range append([]content.Content{b.Content}, r.attachments...) {
		out.Paragraph()
		out.Append(part)
	}
	if len(out.Bytes()) == 0 && r.hasFiles {
		return content.Content{}, content.ErrNoText
	}
	return out.Content(properties), nil
}

func (r *reader) plainBody(text []byte) body {
	text, encrypted := withoutArmour(text)
	r.encrypted = r.encrypted || encrypted
	return body{Content: content.Content{Text: bytes.TrimRight(bytes.TrimLeft(text, "\n"), " \t\n")}}
}

func (r *reader) htmlBody(source []byte) (body, error) {
	page, err := markup.HTML(source, r.host.Check)
	return body{Content: page}, err
}

func (r *reader) attach(name string, data []byte, charset string) (hasText bool, err error) {
	file, err := r.host.Embed(name, data, charset)
	r.addAttachment(file)
	return len(file.Text) > 0, err
}

func (r *reader) addAttachment(file content.Content) {
	r.hasFiles = true
	if len(file.Text) > 0 {
		r.attachments = append(r.attachments, file)
	}
}

func attachmentNamed(name string) string { return fmt.Sprintf("attachment %q", name) }
