package extract

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gabriel-vasile/mimetype"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/legacy"
	"github.com/termflow/termflow/internal/ingest/extract/mail"
	"github.com/termflow/termflow/internal/ingest/extract/markup"
	"github.com/termflow/termflow/internal/ingest/extract/office"
	"github.com/termflow/termflow/internal/ingest/extract/rtf"
)

// format says how one kind of object is recognised, and what becomes of it.
type format struct {
	name string // in messages, or as the reason to skip it
	// fileType is Document.Type. Where it is empty, the object's signature or name gives one.
	fileType string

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
	read       reader                                               // takes the bytes as they are
	list       lister                                               // takes an archive
	// identify takes a container that many formats share, and returns the type of
	// the document in it. If there is none, its format is otherwise.
	identify  func([]byte, content.Host) (string, error)
	otherwise *format

	// binary formats are never read as text.
	binary bool
	// declares is set where a text names its own charset.
	declares bool
	// templated is set where programs fill in a title that nobody has typed.
	templated bool
	rows      rowsKind
}

// rowsKind says when --text-field makes a text a collection.
type rowsKind uint8

const (
	noRows    rowsKind = iota
	maybeRows          // if its content shows rows that have the field
	tableRows
	lineRows
)

var (
	// formats is searched in order, by content and then by extension.
	formats     []format
	byExtension = map[string]*format{}

	plainText   = format{name: "text", fileType: "txt", parse: asItIs, rows: maybeRows}
	otherBinary = format{name: reasonBinary}
	zipArchive  = format{name: "zip", fileType: "zip", extensions: []string{".zip"}, binary: true, list: listZip}
	// oleObject is how Office wraps a file that it embeds.
	oleObject = format{name: "embedded object", binary: true, read: oneDocument(legacy.Embedded)}
)

// Readers look their parts up in the table, so it cannot be a variable's initial value.
func init() {
	formats = []format{
		{name: "gzip", fileType: "gz", types: []string{"application/gzip"}, decompress: openGzip},
		{name: "zstd", fileType: "zst", types: []string{"application/zstd"}, decompress: openZstd},
		{name: "bzip2", fileType: "bz2", sniff: isBzip2, decompress: openBzip2},
		{name: "tar", fileType: "tar", types: []string{"application/x-tar"}, extensions: []string{".tar"}, binary: true, list: listTar},
		{name: reasonLockFile, sniff: isLockFile},
		{name: reasonBinary, extensions: []string{".jar", ".war", ".apk", ".msi"}},
		{name: "zip", fileType: "zip", types: []string{"application/zip"}, binary: true, identify: identifyZip, otherwise: &zipArchive},
		{name: "compound file", types: []string{"application/x-ole-storage"}, binary: true, identify: identifyOLE, otherwise: &oleObject},
		zipArchive,

		officeFormat("DOCX", oneDocument(zipped(office.DOCX))),
		officeFormat("PPTX", oneDocument(zipped(office.PPTX))),
		officeFormat("XLSX", spreadsheet(zipped(office.XLSX))),
		officeFormat("ODT", oneDocument(zipped(office.ODF))),
		officeFormat("ODP", oneDocument(zipped(office.ODF))),
		officeFormat("ODG", oneDocument(zipped(office.ODF))),
		officeFormat("ODS", spreadsheet(zipped(office.ODS))),
		officeFormat("EPUB", oneDocument(zipped(office.EPUB))),
		officeFormat("DOC", oneDocument(legacy.DOC)),
		officeFormat("PPT", oneDocument(legacy.PPT)),
		officeFormat("XLS", spreadsheet(legacy.XLS)),
		{name: "XLS", fileType: "xls", sniff: isBareWorkbook, binary: true, read: spreadsheet(legacy.XLS)},
		{name: "Outlook message", fileType: "msg", binary: true, read: oneDocument(mail.MSG)},
		{name: "RTF", fileType: "rtf", types: []string{"text/rtf"}, binary: true, templated: true, read: oneDocument(rtf.Read)},
		{name: "PDF", fileType: "pdf", sniff: isPDF, extensions: []string{".pdf"}, binary: true, templated: true, read: (*job).readPDF},
		{name: "Parquet file", fileType: "parquet", sniff: isParquet, extensions: []string{".parquet"}, binary: true, read: (*job).readParquet},

		{name: reasonFormat, types: []string{"application/postscript", "image/vnd.djvu", "application/x-mobipocket-ebook"}, extensions: []string{
			".pages", ".numbers", ".key", ".xps", ".oxps", ".wpd", ".wps", ".pub", ".vsd", ".one", ".pst", ".ost", ".chm", ".hwp", ".indd",
		}},
		{name: reasonImage, fileType: "svg", sniff: isSVG},
		{name: reasonImage, types: []string{"image/png", "image/jpeg", "image/gif", "image/tiff", "image/bmp", "image/x-xpixmap", "image/vnd.adobe.photoshop", "image/"}},
		{name: reasonMedia, types: []string{"audio/", "video/", "application/ogg"}},
		{name: reasonArchive, types: []string{"application/x-archive", "application/x-xz", "application/x-7z-compressed", "application/vnd.rar"}},

		{name: "HTML", fileType: "html", sniff: isHTML, extensions: []string{".html", ".htm", ".xhtml", ".shtml"}, declares: true, templated: true, parse: markup.HTML},
		{name: "XML", fileType: "xml", sniff: isXML, extensions: []string{".xml", ".rss", ".atom", ".dbk", ".tei"}, declares: true, parse: markup.XML},
		{name: "Markdown", fileType: "md", extensions: []string{".md", ".markdown", ".mdown", ".mkd", ".mdx"}, parse: markup.Markdown},
		{name: "reStructuredText", fileType: "rst", extensions: []string{".rst", ".rest", ".rst.txt"}, parse: markup.RST},
		{name: "notebook", fileType: "ipynb", extensions: []string{".ipynb"}, parse: markup.Notebook},
		{name: "JSON", fileType: "json", extensions: []string{".json"}, rows: maybeRows, parse: jsonStrings},
		{name: "JSON Lines", fileType: "jsonl", extensions: []string{".jsonl", ".ndjson"}, rows: lineRows, parse: jsonStrings},
		{name: "CSV", fileType: "csv", extensions: []string{".csv"}, rows: tableRows, parse: asItIs},
		{name: "TSV", fileType: "tsv", extensions: []string{".tsv", ".tab"}, rows: tableRows, parse: asItIs},
		{name: "e-mail", fileType: "eml", sniff: isMail, extensions: []string{".eml", ".mbox", ".mht", ".mhtml"}, read: (*job).readMail},
	}
	for i, f := range formats {
		for _, ext := range f.extensions {
			byExtension[ext] = &formats[i]
		}
	}
}

// officeFormat is one that a container is identified as. Its name is its extension.
func officeFormat(name string, read reader) format {
	fileType := strings.ToLower(name)
	return format{name: name, fileType: fileType, extensions: []string{"." + fileType}, binary: true, templated: true, read: read}
}

func asItIs(text []byte, _ content.Check) (content.Content, error) {
	return content.Content{Text: text}, nil
}

func (f *format) isBinary() bool { return f.binary || f.decompress != nil }

func (f *format) isSkipped() bool { return !f.isBinary() && f.parse == nil && f.read == nil }

// formatOf goes by content where that is unmistakable, and else by name.
func formatOf(obj object) *format {
	detected, named := mimetype.Detect(obj.data), formatOfName(obj.name)
	// On binary data this takes milliseconds, which most signatures spare.
	isText := sync.OnceValue(func() bool { return charset.IsText(obj.data) })
	if named.isSkipped() && !isText() { // some are zips, whose members are no documents
		return named
	}
	for i := range formats {
		f := &formats[i]
		byType := slices.ContainsFunc(f.types, func(name string) bool {
			return isA(detected, name) && (!strings.HasSuffix(name, "/") || !isText())
		})
		if byType || f.sniff != nil && (f.isBinary() || f.isSkipped() || isText()) && f.sniff(obj) {
			return f
		}
	}
	switch {
	case !isText():
		return &otherBinary
	case named.binary, named.isSkipped():
		return &plainText
	}
	return named
}

// NeedsItsEnd reports whether a name is that of a format of which a part is corrupt, such as PDF or gzip.
func NeedsItsEnd(name string) bool {
	return formatOfName(name).binary || withoutCompression(name) != name
}

// formatOfName lets a double extension, such as .rst.txt, go before its last.
func formatOfName(name string) *format {
	ext := path.Ext(name)
	double := strings.ToLower(name[len(name)-len(ext)-len(path.Ext(strings.TrimSuffix(name, ext))):])
	return cmp.Or(byExtension[double], byExtension[strings.ToLower(ext)], &plainText)
}

// extensionsByMediaType has the formats of text that their content may not tell apart.
var extensionsByMediaType = map[string]string{
	"text/html": ".html", "application/xhtml+xml": ".html", "text/xml": ".xml", "application/xml": ".xml",
	"text/markdown": ".md", "text/x-markdown": ".md", "text/x-rst": ".rst", "application/x-ipynb+json": ".ipynb",
	"application/json": ".json", "application/x-ndjson": ".jsonl", "application/jsonl": ".jsonl",
	"text/csv": ".csv", "text/tab-separated-values": ".tsv", "message/rfc822": ".eml", "application/mbox": ".mbox",
	"application/pdf": ".pdf", // so that a damaged one is not taken for other data
}

// ExtensionOf returns what to add to Input.Name for content of a media type, or "" if that says nothing new.
func ExtensionOf(mediaType string) string { return extensionsByMediaType[mediaType] }

func formatOfType(fileType string) *format {
	if i := slices.IndexFunc(formats, func(f format) bool { return f.fileType == fileType }); i >= 0 {
		return &formats[i]
	}
	return &format{name: reasonFormat, fileType: fileType}
}

// fileType names an object's format by its usual extension.
func (o object) fileType() string {
	if o.format.fileType != "" {
		return o.format.fileType
	}
	ext := o.ext()
	if o.format.types != nil && !slices.Contains(o.format.extensions, ext) {
		ext = cmp.Or(mimetype.Detect(o.data).Extension(), ext)
	}
	const longest = len(".numbers")
	if len(ext) < 2 || len(ext) > longest || strings.Trim(ext[1:], "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return "other"
	}
	return ext[1:]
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
