package office

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/markup"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

// Kind tells by a zip's members what it is. This package reads "docx", "pptx",
// "xlsx", "odt", "odp", "odg", "ods" and "epub", which include their templates and
// macro variants. Any other answer is a document that it does not read, such as
// "xlsb" or "vsdx", and a plain archive has no kind.
func Kind(archive *unzip.Archive) string {
	if main := mainPart(archive); main != "" {
		return officeKind(archive, main)
	}
	mediaType := packageType(archive)
	if kind := firstMatch(mediaType, openDocumentKinds); kind != "" {
		return kind
	}
	switch {
	case archive.Has(epubContainer) && (mediaType == "" || strings.Contains(mediaType, "epub") || strings.Contains(mediaType, "ibooks")):
		return "epub"
	case archive.Has(odfContent) && archive.Has(odfManifest):
		return "odt"
	case archive.Has("visio/document.xml"):
		return "vsdx"
	case archive.Has("FixedDocumentSequence.fdseq"), archive.Has("FixedDocSeq.fdseq"):
		return "xps"
	case archive.Has("Index/Document.iwa"):
		return "iwork"
	}
	return ""
}

// clue gives the kind of a package whose media type, or main part, holds some text.
type clue struct{ text, kind string }

var (
	officeKinds = []clue{
		{"workbook.bin", "xlsb"}, {"sheet.binary", "xlsb"},
		{"word", "docx"},
		{"ppt/", "pptx"}, {"presentation", "pptx"}, {"powerpoint", "pptx"},
		{"xl/", "xlsx"}, {"spreadsheet", "xlsx"}, {"excel", "xlsx"},
		{"theme", "thmx"},
	}
	// OpenOffice 1 wrote nearly the same XML under Sun's types.
	openDocumentKinds = []clue{
		{"opendocument.text", "odt"}, {"sun.xml.writer", "odt"},
		{"opendocument.presentation", "odp"}, {"sun.xml.impress", "odp"},
		{"opendocument.graphics", "odg"}, {"sun.xml.draw", "odg"},
		{"opendocument.spreadsheet", "ods"}, {"sun.xml.calc", "ods"},
		{"opendocument.formula", "odf"}, {"opendocument.base", "odb"},
	}
)

func firstMatch(text string, clues []clue) string {
	for _, c := range clues {
		if strings.Contains(strings.ToLower(text), c.text) {
			return c.kind
		}
	}
	return ""
}

// officeKind goes by the main part's name, which is a custom, or else by its declared type.
func officeKind(archive *unzip.Archive, main string) string {
	if kind := firstMatch(main, officeKinds); kind != "" {
		return kind
	}
	return cmp.Or(firstMatch(readPartTypes(archive).of(main), officeKinds), "ooxml")
}

// mainPart is empty for a zip that is not Office Open XML.
func mainPart(archive *unzip.Archive) string {
	var main string
	peek(archive, "_rels/.rels", func(t markup.Token) {
		if path.Base(t.Attribute("Type")) == "officeDocument" {
			main = cmp.Or(main, resolve(archive, "", t.Attribute("Target")))
		}
	})
	usual := []string{main, "word/document.xml", "ppt/presentation.xml", "xl/workbook.xml", "xl/workbook.bin"}
	if i := slices.IndexFunc(usual, archive.Has); i >= 0 {
		return usual[i]
	}
	return main
}

// packageType returns the media type that OpenDocument and EPUB state.
func packageType(archive *unzip.Archive) string {
	const longest = 100
	data, _ := archive.Read("mimetype") // the manifest has a copy
	mediaType := string(data[:min(len(data), longest)])
	if mediaType == "" {
		peek(archive, odfManifest, func(t markup.Token) {
			if t.Attribute("*:full-path") == "/" {
				mediaType = t.Attribute("*:media-type")
			}
		})
	}
	return mediaType
}

// partTypes holds media types by "/part" and by ".extension", in lower case.
type partTypes map[string]string

func readPartTypes(archive *unzip.Archive) partTypes {
	types := partTypes{}
	peek(archive, "[Content_Types].xml", func(t markup.Token) {
		types[strings.ToLower(cmp.Or(t.Attribute("PartName"), "."+t.Attribute("Extension")))] = t.Attribute("ContentType")
	})
	return types
}

func (p partTypes) of(part string) string {
	part = strings.ToLower(part)
	return cmp.Or(p["/"+part], p[path.Ext(part)])
}

// peek visits the start tags of a list of members. It only gives hints, so what
// cannot be read says nothing, and it stops where an honest list has ended.
func peek(archive *unzip.Archive, part string, visit func(markup.Token)) {
	source, err := archive.Read(part)
	if err != nil {
		return
	}
	left := 4 * unzip.MaxMembers
	check := func() error {
		left--
		if left < 0 {
			return io.EOF
		}
		return nil
	}
	_ = markup.ScanXML(source, check, func(t markup.Token) {
		if t.Kind == markup.Start {
			visit(t)
		}
	})
}
