package extract

import (
	"bytes"
	"strings"
)

// textFormat is the syntax of an object that is text.
type textFormat uint8

const (
	formatPlain textFormat = iota
	formatMarkdown
	formatRST
	formatHTML
	formatXML
	formatMail
	formatJSON
	formatJSONLines
	formatCSV
)

const utf8BOM = "\uFEFF"

// textFormatOf goes by content where that is unmistakable, and else by name.
func textFormatOf(obj object) textFormat {
	head := bytes.TrimPrefix(obj.head(), []byte(utf8BOM))
	named := formatOfName(obj.name)
	switch root := rootElement(head); {
	case root == "html" || root == "head" || root == "body":
		return formatHTML
	case hasPrefix(bytes.TrimSpace(head), "<?xml") && named != formatHTML:
		return formatXML
	case named == formatPlain && looksLikeMail(head):
		return formatMail
	}
	return named
}

func formatOfName(name string) textFormat {
	name = strings.ToLower(name)
	if strings.HasSuffix(name, ".rst.txt") { // how Sphinx publishes its sources
		return formatRST
	}
	switch (object{name: name}).ext() {
	case ".md", ".markdown", ".mdown", ".mkd", ".mdx":
		return formatMarkdown
	case ".rst", ".rest":
		return formatRST
	case ".html", ".htm", ".xhtml", ".shtml":
		return formatHTML
	case ".xml", ".rss", ".atom", ".dbk", ".tei":
		return formatXML
	case ".eml", ".mbox", ".mht", ".mhtml":
		return formatMail
	case ".json":
		return formatJSON
	case ".jsonl", ".ndjson":
		return formatJSONLines
	case ".csv", ".tsv", ".tab":
		return formatCSV
	}
	return formatPlain
}

// rootElement returns the lower-cased name that the DOCTYPE or the first tag
// gives, or nothing if text comes first.
func rootElement(head []byte) string {
	head = bytes.TrimPrefix(head, []byte(utf8BOM))
	for {
		head = bytes.TrimLeft(head, " \t\r\n")
		switch {
		case hasPrefix(head, "<?"):
			_, head, _ = bytes.Cut(head, []byte("?>"))
		case hasPrefix(head, "<!--"):
			_, head, _ = bytes.Cut(head, []byte("-->"))
		case hasPrefix(head, "<"):
			tag, _, _ := bytes.Cut(bytes.ToLower(head[1:min(len(head), 64)]), []byte(">"))
			if words := bytes.Fields(bytes.TrimPrefix(tag, []byte("!doctype"))); len(words) > 0 {
				return string(words[0])
			}
			return ""
		default:
			return ""
		}
	}
}

// declaredCharset finds the encoding in an XML declaration or a meta element.
func declaredCharset(data []byte) string {
	head := make([]byte, min(len(data), 4096))
	for i := range head {
		if head[i] = data[i]; head[i] >= 'A' && head[i] <= 'Z' {
			head[i] += 'a' - 'A'
		}
	}
	for tag := range bytes.SplitSeq(head, []byte("<")) {
		tag, _, _ = bytes.Cut(tag, []byte(">"))
		var value []byte
		if hasPrefix(tag, "?xml") {
			_, value, _ = bytes.Cut(tag, []byte("encoding"))
		} else if hasPrefix(tag, "meta") {
			_, value, _ = bytes.Cut(tag, []byte("charset"))
		}
		if words := bytes.FieldsFunc(value, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`="';/?`, r) }); len(words) > 0 {
			return string(words[0])
		}
	}
	return ""
}

// looksLikeMail wants nothing but headers up to the first blank line, among
// them a sender's address and another that mail always has.
func looksLikeMail(head []byte) bool {
	if hasPrefix(head, mboxSeparator) {
		_, head, _ = bytes.Cut(head, []byte("\n"))
	}
	var sender, other bool
	for line := range bytes.Lines(head) {
		if hasPrefix(line, "\n", "\r\n") || !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		if hasPrefix(line, " ", "\t") {
			continue
		}
		key, value, found := bytes.Cut(line, []byte(":"))
		if !found || bytes.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return false
		}
		switch string(bytes.ToLower(key)) {
		case "from":
			sender = sender || bytes.IndexByte(value, '@') >= 0
		case "received", "return-path", "mime-version":
			sender = true
		case "subject", "date", "message-id", "delivered-to":
			other = true
		}
	}
	return sender && other
}
