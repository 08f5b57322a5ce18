package mail

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// MSG reads a message that Outlook has saved ([MS-OXMSG]). Inside a company it
// often has names but no addresses, so an aside lists the people and the attachments.
func MSG(data []byte, host content.Host) (content.Content, error) {
	root, err := ole.Open(data, host)
	if err != nil {
		return content.Content{}, err
	}
	if !slices.ContainsFunc(root.Streams(), func(name string) bool { return strings.HasPrefix(name, "__") }) {
		return content.Content{}, content.Damaged("it holds no message")
	}
	r := &reader{host: host}
	return r.readMessage(r.open(root, topHeader, ""), 0)
}

func (r *reader) readMessage(message *object, depth int) (content.Content, error) {
	// Only a message that came from outside has the header that it came with.
	original := parseMessage(message.text(pidHeaders))
	properties := content.Properties{
		Title:  message.line(pidSubject),
		Author: message.line(pidAuthorName, pidSenderName),
		Time:   cmp.Or(message.time(pidSubmitted), original.time(), message.time(pidDelivered), message.time(pidModified)),
		From: cmp.Or(message.address(pidAuthorSMTP, pidAuthorAddress), firstAddress(original.header.Get("From")),
			message.address(pidSenderSMTP, pidSenderAddress)),
	}
	to, cc := message.line(pidDisplayTo), message.line(pidDisplayCc)
	if err := r.readRecipients(message, &properties); err != nil {
		return content.Content{}, err
	}
	properties.To = addresses(strings.Join(append(properties.To, original.header.Values("To")...), ","))
	properties.Cc = addresses(strings.Join(append(properties.Cc, original.header.Values("Cc")...), ","))
	envelopeErr := message.takeError()

	b, err := r.readBody(message)
	if err != nil {
		return content.Content{}, err
	}
	names, err := r.readAttachments(message, &b, depth)
	if err != nil {
		return content.Content{}, err
	}
	if damage := cmp.Or(envelopeErr, cmp.Or(b.faults...)); damage != nil && properties.Title == "" && len(b.Text)+len(r.attachments) == 0 {
		return content.Content{}, damage
	}
	if err := r.loseIfDamaged("part of the header", envelopeErr); err != nil {
		return content.Content{}, err
	}
	envelope := slices.Concat(listed("From", properties.Author, properties.From), listed("To", to, properties.To...),
		listed("Cc", cc, properties.Cc...), listed("Attachments", "", names...))
	return r.finish(properties, strings.Join(envelope, "\n"), b)
}

// listed returns a line of names and the items that are not among them, or no line.
func listed(label, names string, items ...string) []string {
	named := map[string]bool{"": true}
	for _, address := range addresses(names) {
		named[address] = true
	}
	items = slices.DeleteFunc(slices.Clone(items), func(item string) bool { return named[item] })
	if names != "" {
		items = slices.Insert(items, 0, names)
	}
	if len(items) == 0 {
		return nil
	}
	return []string{label + ": " + strings.Join(items, ", ")}
}

// loseIfDamaged returns any other error.
func (r *reader) loseIfDamaged(part string, err error) error {
	if isDamage(err) || errors.Is(err, content.ErrEncrypted) {
		r.host.Lose(part, err)
		return nil
	}
	return err
}

func children(message *object, prefix string) []*ole.Storage {
	return slices.DeleteFunc(message.Storages(), func(s *ole.Storage) bool { return !hasPrefixFold([]byte(s.Name()), prefix) })
}

func (r *reader) readRecipients(message *object, properties *content.Properties) error {
	const cc, bcc = 2, 3
	for _, storage := range children(message, "__recip_") {
		if err := r.host.Check(); err != nil {
			return err
		}
		recipient := r.open(storage, childHeader, message.charset)
		address := recipient.address(pidSMTPAddress, pidAddress, pidDisplayName)
		switch recipient.number(pidRecipientType) & 0xF { // the rest are flags
		case bcc:
		case cc:
			properties.Cc = append(properties.Cc, address)
		default:
			properties.To = append(properties.To, address)
		}
		if err := r.loseIfDamaged("a recipient", recipient.takeError()); err != nil {
			return err
		}
	}
	return nil
}

// readBody returns the fullest of the plain text, the HTML and the RTF.
func (r *reader) readBody(message *object) (body, error) {
	plain := r.plainBody(message.text(pidBody))
	source := message.text(pidHTML)
	if data := message.binary(pidHTML); data != nil {
		source, _ = r.decode(data, cmp.Or(ole.Charset(message.number(pidInternetPage)), declaredCharset(data), message.charset)) // it keeps what it can
	}
	page, err := r.htmlBody(source)
	if err != nil {
		return body{}, err
	}
	rich, err := r.rtfBody(message.binary(pidRTF))
	if err != nil {
		return body{}, err
	}
	unread, err := faulty(message.takeError())
	return fullest(plain, page, rich, unread), err
}

// readAttachments returns their names. A signed message has its body among them.
func (r *reader) readAttachments(message *object, b *body, depth int) (names []string, err error) {
	versions := []body{*b}
	for _, storage := range children(message, "__attach_") {
		if err := r.host.Check(); err != nil {
			return nil, err
		}
		attachment := r.open(storage, childHeader, message.charset)
		name := attachment.line(pidFilename, pidShortFilename, pidDisplayName)
		data, inner := attachment.binary(pidAttachData), storage.Storage(pidAttachData.path(typeObject))
		var signed body
		switch mediaType := strings.ToLower(attachment.line(pidMediaType)); {
		case mediaType == "multipart/signed":
			signed, err = r.readEntity(parseMessage(data), "", depth)
		case isPKCS7(mediaType, name):
			signed, err = r.readPKCS7(data, depth)
		case isRightsManaged(name):
			r.encrypted, versions[0] = true, body{} // the body only says how to open it
		case inner.Has(fixedStream):
			err = r.attachMessage(inner, message.charset, depth+1)
		case inner != nil:
			err = r.attachObject(name, inner)
		case len(data) > 0 && !slices.Contains(notProse, mediaType):
			names = append(names, name)
			_, err = r.attach(name, data, "")
		}
		versions = append(versions, signed)
		if err = r.loseIfDamaged(attachmentNamed(name), cmp.Or(err, attachment.takeError())); err != nil {
			return nil, err
		}
	}
	*b = fullest(versions...)
	return names, nil
}

func (r *reader) attachMessage(storage *ole.Storage, charset string, depth int) error {
	if depth > maxDepth {
		return &content.DamageError{Cause: errTooDeep}
	}
	inner := &reader{host: r.host}
	message, err := inner.readMessage(inner.open(storage, embeddedHeader, charset), depth)
	r.addAttachment(message)
	if errors.Is(err, content.ErrNoText) {
		return nil
	}
	return err
}

// attachObject reads an OLE object in a rich-text body. One that wraps a file can go to
// the host. An old Office document is no file of its own here, and can only be reported.
func (r *reader) attachObject(name string, object *ole.Storage) error {
	for _, stream := range []string{"Package", "package_stream", "CONTENTS"} {
		if object.Has(stream) {
			data, err := object.Read(stream)
			if err == nil {
				_, err = r.attach(name, data, "")
			}
			return err
		}
	}
	if slices.ContainsFunc([]string{"WordDocument", "Workbook", "PowerPoint Document", "\x01Ole10Native"}, object.Has) {
		r.host.Lose(attachmentNamed(name), errors.New("an object of this kind in a rich-text body is not read"))
	}
	return nil
}
