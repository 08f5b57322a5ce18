package extract

import (
	"bufio"
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/emersion/go-message/textproto"
)

// To mimetype, a text that mentions %PDF- is a PDF, one that starts with <b> a
// web page, XML that has a drawing in it an image, and a memo an e-mail. Each
// mistake would lose a text or some of its words, so these tests are stricter.

var (
	firstElement       = regexp.MustCompile(`(?is)^\s*(?:(?:<\?[^>]*>|<!--(?:[^-]|-[^-]|--+[^->])*--+>)\s*)*<(?:!doctype\s+)?([\w:-]+)`)
	charsetDeclaration = regexp.MustCompile(`(?i)<(?:\?xml[^>]*encoding|meta[^>]*charset)\s*=[\s"']*([\w.:-]+)`)
)

// hasRoot looks at the name that the DOCTYPE or the first tag gives.
func hasRoot(obj object, names ...string) bool {
	found := firstElement.FindSubmatch(obj.head())
	return found != nil && slices.Contains(names, strings.ToLower(string(found[1])))
}

func isHTML(obj object) bool { return hasRoot(obj, "html", "head", "body") }

// isSVG spares a note that merely starts with a piece of one.
func isSVG(obj object) bool { return obj.ext() == ".svg" || obj.ext() != ".txt" && hasRoot(obj, "svg") }

// isXML leaves XHTML to its name.
func isXML(obj object) bool {
	return hasPrefix(bytes.TrimSpace(obj.head()), "<?xml") && !formatOfName(obj.name).declares
}

// isPDF allows junk before the header, as viewers do, but only under a PDF's name.
func isPDF(obj object) bool {
	at := bytes.Index(obj.data[:min(len(obj.data), 1024)], []byte("%PDF-"))
	return at == 0 || at > 0 && obj.ext() == ".pdf"
}

func isBzip2(obj object) bool {
	return hasPrefix(obj.data, "BZh") && hasPrefix(obj.data[min(len(obj.data), 4):], "1AY&SY")
}

// isParquet wants the first page's header too, unless the name agrees. An encrypted file has its own mark.
func isParquet(obj object) bool {
	return hasPrefix(obj.data, "PAR1\x15") || hasPrefix(obj.data, "PAR1", "PARE") && obj.ext() == ".parquet"
}

// isLockFile spots what Office keeps beside a document while that is open.
func isLockFile(obj object) bool {
	return strings.HasPrefix(path.Base(obj.name), "~$") && len(obj.data) < 1024
}

func isMail(obj object) bool {
	return formatOfName(obj.name) == &plainText && looksLikeMail(obj.head())
}

// declaredCharset finds the encoding in an XML declaration or a meta element, if the text needs one.
func declaredCharset(data []byte) string {
	if utf8.Valid(data) && bytes.IndexByte(data, 0x1b) < 0 { // ISO-2022-JP is escapes and ASCII
		return ""
	}
	if found := charsetDeclaration.FindSubmatch(data[:min(len(data), 4096)]); found != nil {
		return string(found[1])
	}
	return ""
}

// looksLikeMail wants nothing but headers up to the first blank line, among
// them a sender's address and another that mail always has.
func looksLikeMail(head []byte) bool {
	if hasPrefix(head, mboxSeparator) {
		_, head, _ = bytes.Cut(head, []byte("\n"))
	}
	if first, _, _ := bytes.Cut(head, []byte("\n")); bytes.IndexByte(first, ':') < 0 {
		return false // most texts are spared the parser
	}
	wholeLines := head[:bytes.LastIndexByte(head, '\n')+1]
	header, err := textproto.ReadHeader(bufio.NewReaderSize(bytes.NewReader(wholeLines), len(wholeLines)))
	hasSender := strings.Contains(header.Get("From"), "@") || slices.ContainsFunc([]string{"Received", "Return-Path", "Mime-Version"}, header.Has)
	return err == nil && hasSender && slices.ContainsFunc([]string{"Subject", "Date", "Message-Id", "Delivered-To"}, header.Has)
}
