package mail

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// notProse lists parts that are text, but written for programs.
var notProse = []string{
	"application/pgp-keys", "application/applefile", "message/delivery-status", "message/disposition-notification", "message/external-body",
	"text/calendar", "text/css", "text/javascript", "text/rfc822-headers", "text/vcard", "text/x-vcard",
}

var metaCharset = lazy(`(?i)<meta[^>]+charset\s*=\s*["']?([\w-]+)`)

// MIME reads one message, or a web page saved as MHTML. It may overwrite data after the header.
func MIME(data []byte, host content.Host) (content.Content, error) {
	message := parseMessage(data)
	from := message.header.Get("From")
	mediaType, _ := message.field("Content-Type")
	r := reader{host: host, page: mediaType == "multipart/related" && !strings.Contains(from, "@") && !message.header.Has("To")}
	b, err := r.readEntity(message, "", 0)
	if err != nil {
		return content.Content{}, err
	}
	properties := content.Properties{
		Title: r.headerText(message.header.Get("Subject"), r.charset),
		Time:  message.time(),
		To:    addresses(strings.Join(message.header.Values("To"), ",")),
		Cc:    addresses(strings.Join(message.header.Values("Cc"), ",")),
	}
	if r.page {
		properties.Title = cmp.Or(properties.Title, b.Title)
	} else {
		decoded := r.headerText(from, r.charset)
		properties.From = cmp.Or(firstAddress(from), firstAddress(decoded))
		properties.Author = displayName(decoded)
	}
	return r.finish(properties, "", fullest(b, r.wrapped))
}

// MessageID returns a message's Message-ID without its brackets, or "".
func MessageID(data []byte) string {
	message := parseMessage(data)
	id := message.header.Get("Message-Id")
	return strings.Trim(cmp.Or(inBrackets().FindString(id), id), "<> ")
}

func parseMessage(data []byte) entity {
	data = bytes.TrimLeft(data, "\uFEFF \t\r\n")
	if !bytes.Contains(data, []byte("\n")) { // classic Mac OS
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return parseEntity(data)
}

// readEntity returns the body in a part, and adds its attachments to r. parent is the type of the multipart around it.
func (r *reader) readEntity(e entity, parent string, depth int) (body, error) {
	if err := r.host.Check(); err != nil {
		return body{}, err
	}
	if depth > maxDepth {
		return body{faults: []error{errTooDeep}}, nil
	}
	mediaType, parameters := e.field("Content-Type")
	if strings.HasPrefix(mediaType, "multipart") || mediaType == "" && bytes.HasPrefix(e.body, []byte("--")) {
		if mediaType == "multipart/encrypted" {
			r.encrypted = true
			return body{}, nil
		}
		if boundary := findBoundary(e.body, parameters["boundary"]); boundary != "" {
			return r.readParts(e.body, mediaType, boundary, depth+1)
		}
		mediaType = ""
	}
	if mediaType == "" && parent == "multipart/digest" {
		mediaType = "message/rfc822"
	}
	disposition, naming := e.field("Content-Disposition")
	name := r.headerText(cmp.Or(naming["filename"], parameters["name"]), cmp.Or(naming[nameCharset], parameters[nameCharset], r.charset))
	isText := strings.HasPrefix(mediaType, "text/plain") || strings.HasPrefix(mediaType, "text/html") || !strings.Contains(mediaType, "/")
	switch {
	case strings.HasSuffix(mediaType, "-signature"), slices.Contains(notProse, mediaType):
		return body{}, nil
	case mediaType == "application/pgp-encrypted", isRightsManaged(name):
		r.encrypted = true
		return body{}, nil
	case isPKCS7(mediaType, name):
		return r.readPKCS7(e.payload().data, depth)
	case mediaType == "message/rfc822", mediaType == "message/global":
		name = strings.TrimSuffix(cmp.Or(name, "message"), ".eml") + ".eml"
	case isText && (r.page || name == "" && (disposition != "attachment" || mediaType == "text/html")):
		return r.readText(e.payload(), mediaType, parameters)
	case r.page:
		r.hasFiles = true
		return body{}, nil
	case parent == "multipart/alternative" && name == "" && strings.HasPrefix(mediaType, "text/"):
		return body{}, nil // the same again, for a watch or as enriched text
	}
	return body{}, r.readAttachment(e.payload(), name, mediaType, parameters["charset"])
}

// readParts joins the bodies of all parts, or of alternatives takes the fullest.
func (r *reader) readParts(data []byte, mediaType, boundary string, depth int) (body, error) {
	var (
		parts    []body
		preamble []byte
	)
	for s := range sections(data, boundary) {
		if s.preamble {
			preamble = slices.Clip(s.data)
			continue
		}
		e := parseEntity(s.data)
		e.unclosed = s.unclosed
		part, err := r.readEntity(e, mediaType, depth)
		if err != nil {
			return body{}, err
		}
		if len(part.Text)+len(part.faults) > 0 {
			parts = append(parts, part)
		}
	}
	// Scripts put the text before the first boundary, where mailers put a note about MIME.
	if len(parts) == 0 && weigh(preamble).own > 0 {
		return r.readEntity(parseEntity(preamble), mediaType, depth)
	}
	if len(parts) == 1 || mediaType == "multipart/alternative" {
		return fullest(parts...), nil
	}
	return join(parts), nil
}

func join(parts []body) body {
	var (
		out    content.Builder
		title  string
		faults []error
	)
	for _, part := range parts {
		out.Paragraph()
		out.Append(part.Content)
		title, faults = cmp.Or(title, part.Title), append(faults, part.faults...)
	}
	return body{Content: out.Content(content.Properties{Title: title}), faults: faults}
}

func (r *reader) readPKCS7(wrapper []byte, depth int) (body, error) {
	part, signed := signedContent(wrapper)
	r.encrypted = r.encrypted || !signed
	return r.readEntity(parseEntity(part), "", depth+1)
}

func (r *reader) readText(p payload, mediaType string, parameters map[string]string) (b body, err error) {
	isHTML := strings.HasPrefix(mediaType, "text/html") ||
		mediaType == "" && hasPrefixFold(bytes.TrimSpace(p.data), "<html", "<!doctype html")
	charset, _, _ := strings.Cut(strings.Trim(parameters["charset"], "'"), " ")
	if charset == "" && isHTML {
		charset = declaredCharset(p.data)
	}
	r.charset = cmp.Or(r.charset, charset)
	text, fault := r.decode(p.data, charset)
	if len(p.trailer) > 0 {
		trailer, _ := r.decode(p.trailer, charset) // the body has told whether the charset is known
		text = slices.Concat(text, []byte("\n"), trailer)
	}
	switch {
	case isHTML:
		b, err = r.htmlBody(text)
	case strings.EqualFold(parameters["format"], "flowed"):
		b = r.plainBody(unflow(text, strings.EqualFold(parameters["delsp"], "yes")))
	default:
		b = r.plainBody(text)
	}
	if p.broken {
		fault = errBroken
	}
	if fault != nil {
		b.faults = []error{fault}
	}
	return b, err
}

func declaredCharset(page []byte) string {
	if found := metaCharset().FindSubmatch(page[:min(len(page), 4096)]); found != nil {
		return string(found[1])
	}
	return ""
}

func (r *reader) readAttachment(p payload, name, mediaType, charset string) error {
	if strings.HasPrefix(mediaType, "image/") && (p.broken || len(p.trailer) > 0) {
		r.hasFiles = true
		return nil
	}
	if bytes.HasPrefix(p.data, []byte(tnefSignature)) {
		return r.readTNEF(p.data)
	}
	if len(p.data) == 0 { // it is not base64 after all
		p.data = p.trailer
	}
	// If a broken file gives no text, it is no document or the host has reported it.
	hasText, err := r.attach(name, p.data, charset)
	if hasText && p.broken {
		r.host.Lose("part of "+attachmentNamed(name), errBroken)
	}
	return err
}
