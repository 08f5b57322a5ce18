package extract

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/mail"
	"slices"
	"strconv"
	"strings"

	"github.com/emersion/go-message"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/markup"
)

const (
	mboxSeparator = "From "
	// maxMultipartDepth is far above the three or four levels that mailers write.
	maxMultipartDepth = 32
)

// notProse lists parts that are text, but written for programs.
var notProse = []string{"application/pgp-keys", "text/calendar", "text/css", "text/javascript", "text/vcard"}

// readMail reads one message, or a mailbox as a collection of them. It emits
// only at the end, so that a passed limit leaves nothing behind.
func (j *job) readMail(obj object, emit emitFunc) error {
	var (
		docs     []Document
		bad      faults
		keys     = map[string]bool{}
		messages = splitMailbox(bytes.TrimLeft(bytes.TrimPrefix(obj.data, []byte(utf8BOM)), "\r\n"))
		mailbox  = len(messages) > 1 || obj.ext() == ".mbox"
	)
	for i, raw := range messages {
		m := mailReader{job: j, obj: obj, bad: &bad}
		doc, id, err := m.read(raw)
		if failed, ok := errors.AsType[*Failed](err); ok && mailbox && !failed.limit {
			bad.add(fmt.Sprintf("message %d", i+1), failed.Cause, failed.Fix)
			continue
		}
		if err != nil {
			return err
		}
		if mailbox {
			doc.Row = id
			if !strings.Contains(id, "@") || keyFault(id) != "" || keys[id] {
				doc.Row = strconv.Itoa(i + 1)
			}
			keys[doc.Row] = true
		}
		docs = append(docs, doc)
	}
	for _, doc := range docs {
		if err := emit(doc); err != nil {
			return err
		}
	}
	return bad.err()
}

// splitMailbox cuts at "From " lines that headers follow, as not every writer
// escapes the ones in a body.
func splitMailbox(data []byte) [][]byte {
	if !hasPrefix(data, mboxSeparator) {
		return [][]byte{data}
	}
	var (
		messages      [][]byte
		start, offset int
		afterBlank    bool
	)
	for line := range bytes.Lines(data) {
		next := offset + len(line)
		if offset == 0 {
			start = next
		} else if afterBlank && hasPrefix(line, mboxSeparator) && looksLikeMail(object{data: data[offset:]}.head()) {
			messages, start = append(messages, data[start:offset]), next
		}
		offset, afterBlank = next, hasPrefix(line, "\n", "\r\n")
	}
	return append(messages, data[start:])
}

// mailReader gathers the text of one message: subject, body and attachments.
type mailReader struct {
	*job
	obj object
	out content.Builder
	bad *faults
}

func (m *mailReader) read(raw []byte) (doc Document, id string, err error) {
	entity, err := message.Read(bytes.NewReader(raw))
	if unreadable(err) {
		return Document{}, "", corrupt("e-mail", errors.New("its headers cannot be read"))
	}
	doc.Title = m.headerText(entity.Header.Get("Subject"))
	if date, err := mail.ParseDate(entity.Header.Get("Date")); err == nil {
		doc.Time = date.UTC()
	}
	m.out.WriteLine([]byte(doc.Title))
	if err := m.readEntity(entity, 0); err != nil {
		return Document{}, "", err
	}
	doc.Text = charset.Clean(m.out.Bytes())
	return doc, strings.Trim(entity.Header.Get("Message-Id"), "<> "), nil
}

// unreadable forgives unknown charsets and transfer encodings. The library
// knows no charsets, so it hands over the bytes for us to decode.
func unreadable(err error) bool {
	return err != nil && !message.IsUnknownCharset(err) && !message.IsUnknownEncoding(err)
}

// headerText replaces what it cannot decode, which is no reason to lose the message.
func (m *mailReader) headerText(value string) string {
	decoder := mime.WordDecoder{CharsetReader: func(name string, r io.Reader) (io.Reader, error) {
		raw, _ := io.ReadAll(r) // from memory
		text, err := m.decode(raw, name)
		return bytes.NewReader(text), err
	}}
	if decoded, err := decoder.DecodeHeader(value); err == nil {
		value = decoded
	}
	text, err := m.decode([]byte(value), "")
	if err != nil {
		return strings.ToValidUTF8(value, "\uFFFD")
	}
	return string(text)
}

func (m *mailReader) readEntity(entity *message.Entity, depth int) error {
	if err := m.check(); err != nil {
		return err
	}
	mediaType, params, _ := entity.Header.ContentType() // a malformed one is read as text
	if parts := entity.MultipartReader(); parts != nil {
		return m.readParts(parts, mediaType == "multipart/alternative", depth+1)
	}
	if mediaType == "application/pgp-encrypted" || strings.HasSuffix(mediaType, "pkcs7-mime") && params["smime-type"] != "signed-data" {
		return encrypted("e-mail")
	}
	body, err := io.ReadAll(entity.Body)
	if err != nil {
		return corrupt("e-mail", err)
	}
	disposition, dispositionParams, _ := entity.Header.ContentDisposition()
	name := m.headerText(cmp.Or(dispositionParams["filename"], params["name"]))
	switch {
	case strings.HasSuffix(mediaType, "-signature"), slices.Contains(notProse, mediaType):
		return nil
	case mediaType == "message/rfc822":
		return m.attach(cmp.Or(name, "message")+".eml", body, "")
	case name != "" || disposition == "attachment" && mediaType != "text/html":
		return m.attach(name, body, params["charset"])
	case strings.HasPrefix(mediaType, "text/html"):
		source, err := m.decode(body, cmp.Or(params["charset"], declaredCharset(body)))
		if err != nil {
			return err
		}
		page, err := markup.HTML(source, m.check)
		m.out.WriteLine(page.Text)
		return err
	case strings.HasPrefix(mediaType, "text/plain"), !strings.Contains(mediaType, "/"):
		text, err := m.decode(body, params["charset"])
		m.out.WriteLine(text)
		return err
	}
	return m.attach(name, body, params["charset"])
}

// readParts reads all parts, or of alternatives the first that says anything.
func (m *mailReader) readParts(parts message.MultipartReader, alternatives bool, depth int) error {
	if depth > maxMultipartDepth {
		return corrupt("e-mail", fmt.Errorf("its parts are nested over %d deep", maxMultipartDepth))
	}
	for start := len(m.out.Bytes()); ; {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a message that was cut off
			return nil
		}
		if unreadable(err) {
			return corrupt("e-mail", errors.New("it is cut off, or its parts are malformed"))
		}
		if err := m.readEntity(part, depth); err != nil {
			return err
		}
		if alternatives && len(bytes.TrimSpace(m.out.Bytes()[start:])) > 0 {
			return nil
		}
	}
}

// attach adds an attachment's text. One that is no document is left out; one
// that cannot be read is named, and the message still counts.
func (m *mailReader) attach(name string, data []byte, declared string) error {
	inner := object{name: name, depth: m.obj.depth + 1, charset: declared, attached: true}.holding(data)
	err := m.screen(inner)
	if err == nil {
		if err := m.enter(m.obj); err != nil {
			return err
		}
		err = m.job.read(inner, func(doc Document) error {
			m.out.WriteLine(doc.Text)
			return nil
		})
	}
	if failed, ok := errors.AsType[*Failed](err); ok && !failed.limit {
		m.bad.add("attachment "+quote(name), failed.Cause, failed.Fix)
		return nil
	}
	if _, skipped := errors.AsType[*Skipped](err); skipped {
		return nil
	}
	return err
}
