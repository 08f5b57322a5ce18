package extract

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/markup"
)

// format says how one kind of object is recognised, and what becomes of it.
type format struct {
	name string // in messages, or as the reason to skip it

	// types are mimetype's names for the content. A family, such as "image/",
	// takes no text, since some signatures are just letters.
	types []string
	// sniff recognises content for which mimetype has no signature, or too loose a one.
	sniff func(object) bool
	// extensions decide where content leaves it open.
	extensions []string

	// A format that is read has one of these.
	decompress decompressor
	parse      func([]byte, content.Check) (content.Content, error) // takes decoded text
	read       func(*job, object, emitFunc) error                   // takes the bytes as they are
	unzip      func(*container) content.Content                     // takes a zip that has part

	// part is the member that marks a zip as this format, or the folder of an Office file's main part.
	part string
	// binary formats cannot be text. Those with unzip need not say so.
	binary bool
	// declares is set where a text names its own charset.
	declares bool
	rows     rowsKind
}

// rowsKind says when --text-field makes a text a collection.
type rowsKind uint8

const (
	noRows    rowsKind = iota
	maybeRows          // if its content shows rows that have the field
	tableRows
	lineRows
)

const (
	reasonImage   = "image"
	reasonMedia   = "audio or video"
	reasonArchive = "archive"
	reasonBinary  = "binary data"
	reasonFormat  = "unsupported document format"

	ooxml = "application/vnd.openxmlformats-officedocument."
	odf   = "application/vnd.oasis.opendocument."
	// ole holds the old Office formats, and the new ones when encrypted.
	ole = "application/x-ole-storage"
)

var (
	// formats is searched in order, by content and then by extension.
	formats []format

	plainText   = format{name: "text", parse: asItIs, rows: maybeRows}
	otherBinary = format{name: reasonBinary}
)

// Readers look their parts up in the table, so it cannot be a variable's initial value.
func init() {
	formats = []format{
		{name: "gzip", types: []string{"application/gzip"}, decompress: openGzip},
		{name: "zstd", types: []string{"application/zstd"}, decompress: openZstd},
		{name: "PDF", sniff: isPDF, extensions: []string{".pdf"}, binary: true, read: (*job).readPDF},

		{name: "DOCX", types: []string{ooxml + "wordprocessingml.document"}, extensions: []string{".docx"}, part: "word/", unzip: (*container).readDOCX},
		{name: "PPTX", types: []string{ooxml + "presentationml.presentation"}, extensions: []string{".pptx"}, part: "ppt/", unzip: (*container).readPPTX},
		{name: "EPUB", types: []string{"application/epub+zip"}, extensions: []string{".epub"}, part: epubContainer, unzip: (*container).readEPUB},
		{name: "OpenDocument file", types: []string{odf + "text", odf + "presentation", odf + "graphics"}, extensions: []string{".odt", ".odp"}, part: "content.xml", unzip: (*container).readODF},
		{name: reasonFormat, types: []string{ooxml + "spreadsheetml.sheet", odf + "spreadsheet", ole, "text/rtf", "application/postscript"}},
		{name: "zip", sniff: isPackage, binary: true, read: (*job).readZip},

		{name: reasonImage, sniff: isSVG, types: []string{"image/png", "image/jpeg", "image/gif", "image/tiff", "image/bmp", "image/x-xpixmap", "image/"}},
		{name: reasonMedia, types: []string{"audio/", "video/", "application/ogg"}},
		{name: reasonArchive, types: []string{"application/zip", "application/x-tar", "application/x-archive", "application/x-xz", "application/x-bzip2", "application/x-7z-compressed", "application/vnd.rar"}},

		{name: "HTML", sniff: isHTML, extensions: []string{".html", ".htm", ".xhtml", ".shtml"}, declares: true, parse: markup.HTML},
		{name: "XML", sniff: isXML, extensions: []string{".xml", ".rss", ".atom", ".dbk", ".tei"}, declares: true, parse: markup.XML},
		{name: "Markdown", extensions: []string{".md", ".markdown", ".mdown", ".mkd", ".mdx"}, parse: markup.Markdown},
		{name: "reStructuredText", extensions: []string{".rst", ".rest", ".rst.txt"}, parse: markup.RST},
		{name: "JSON", extensions: []string{".json"}, rows: maybeRows, parse: jsonStrings},
		{name: "JSON Lines", extensions: []string{".jsonl", ".ndjson"}, rows: lineRows, parse: jsonStrings},
		{name: "CSV", extensions: []string{".csv", ".tsv", ".tab"}, rows: tableRows, parse: asItIs},
		{name: "e-mail", sniff: isMail, extensions: []string{".eml", ".mbox", ".mht", ".mhtml"}, read: (*job).readMail},
	}
}

func asItIs(text []byte, _ content.Check) (content.Content, error) {
	return content.Content{Text: text}, nil
}

func (f *format) isBinary() bool { return f.binary || f.unzip != nil || f.decompress != nil }

func (f *format) isSkipped() bool { return !f.isBinary() && f.parse == nil && f.read == nil }

// formatOf goes by content where that is unmistakable, and else by name.
func formatOf(obj object) *format {
	detected, isText, named := mimetype.Detect(obj.data), charset.IsText(obj.data), formatOfName(obj.name)
	if named.unzip != nil && isZip(obj.data) { // its first members need not show what it holds
		return named
	}
	for i := range formats {
		f := &formats[i]
		byType := slices.ContainsFunc(f.types, func(name string) bool {
			return isA(detected, name) && (!isText || !strings.HasSuffix(name, "/"))
		})
		if byType || f.sniff != nil && (isText || f.isBinary() || f.isSkipped()) && f.sniff(obj) {
			return f
		}
	}
	switch {
	case !isText:
		return &otherBinary
	case named.isBinary():
		return &plainText
	}
	return named
}

func formatOfName(name string) *format {
	name = strings.ToLower(name)
	for i := range formats {
		if slices.ContainsFunc(formats[i].extensions, func(ext string) bool { return strings.HasSuffix(name, ext) }) {
			return &formats[i]
		}
	}
	return &plainText
}

// isA reports whether a type, or one that it refines, has that name or belongs to that family.
func isA(detected *mimetype.MIME, name string) bool {
	for ; detected != nil; detected = detected.Parent() {
		if strings.HasPrefix(detected.String(), name) {
			return true
		}
	}
	return false
}

const utf8BOM = "\uFEFF"

func (o object) head() []byte {
	return bytes.TrimPrefix(o.data[:min(len(o.data), charset.HeadSize)], []byte(utf8BOM))
}

func (o object) ext() string { return strings.ToLower(path.Ext(o.name)) }

func hasPrefix(data []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(asString(data), prefix) })
}
