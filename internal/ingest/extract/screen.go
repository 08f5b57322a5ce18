package extract

import (
	"bytes"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
)

const (
	reasonImage   = "image"
	reasonMedia   = "audio or video"
	reasonArchive = "archive"
	reasonBinary  = "binary data"
	reasonFormat  = "unsupported document format"

	// oleMagic starts the old Office formats, and the new ones when encrypted.
	oleMagic = "\xd0\xcf\x11\xe0"
)

func (o object) head() []byte { return o.data[:min(len(o.data), charset.HeadSize)] }

func (o object) ext() string { return strings.ToLower(path.Ext(o.name)) }

func hasPrefix(data []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(data) >= len(prefix) && string(data[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

func hasAt(data []byte, offset int, marks ...string) bool {
	return len(data) > offset && hasPrefix(data[offset:], marks...)
}

// screen is the function of that name, within the job's limits.
func (j *job) screen(obj object) error {
	if err := j.holdWorking(zstdWindow(obj.data)); err != nil {
		return err
	}
	return screen(obj, j.opts.MaxNesting)
}

// screen decides from an object's first bytes whether it is worth reading,
// looking through compression. It returns nil, a *Skipped or a *Failed.
func screen(obj object, maxDepth int) error {
	if open := compressionOf(obj.data); open != nil {
		inner := obj.unwrapped(peek(obj.data, open))
		// Zeros say nothing, and are how a bomb starts: the limits will judge it.
		if inner.depth > maxDepth || len(bytes.TrimLeft(inner.data, "\x00")) == 0 {
			return nil
		}
		return screen(inner, maxDepth)
	}
	if reason := skipReason(obj); reason != "" {
		return &Skipped{Reason: reason}
	}
	// Only a name is left to say that this should have been a document.
	promised := binaryFormatOf(obj.ext())
	switch head := obj.head(); {
	case promised == "" || isZip(head) || isPDF(obj):
		return nil
	case len(head) == 0:
		return corrupt(promised, errors.New("it is empty"))
	case hasPrefix(head, oleMagic):
		return &Failed{Cause: "the " + promised + " is encrypted or in the old binary format", Fix: "save a copy in the current format without a password"}
	case !charset.IsText(head):
		return corrupt(promised, errors.New("it does not start like one"))
	}
	return nil
}

// peek unpacks the first bytes of a stream that may be cut or damaged; reading
// it in full will name the damage.
func peek(data []byte, open decompressor) []byte {
	r, err := open(bytes.NewReader(data[:min(len(data), 2*zstdBlockSize)]))
	if err != nil {
		return nil
	}
	defer r.Close()
	head, err := io.ReadAll(io.LimitReader(r, charset.HeadSize))
	if err != nil {
		return nil
	}
	return head
}

func binaryFormatOf(ext string) string {
	switch ext {
	case ".pdf", ".docx", ".pptx", ".odt", ".epub":
		return strings.ToUpper(ext[1:])
	}
	return ""
}

// skipReason names an object that is no document, and is empty for any other.
func skipReason(obj object) string {
	head, ext := obj.head(), obj.ext()
	switch {
	case compressionOf(head) != nil, isPDF(obj):
		return ""
	case isZip(head):
		return zipSkipReason(head, ext)
	case hasPrefix(head, `{\rtf`, "%!PS"):
		return reasonFormat
	case hasPrefix(head, "/* XPM */"), ext == ".svg" && rootElement(head) == "", rootElement(head) == "svg":
		return reasonImage
	case hasPrefix(head, "\x89PNG", "\xff\xd8\xff", "GIF87a", "GIF89a", "II*\x00", "MM\x00*"):
		return reasonImage
	case hasAt(head, 257, "ustar\x00", "ustar  \x00"), hasPrefix(head, "\xfd7zXZ", "7z\xbc\xaf", "Rar!\x1a", "!<arch>\n"):
		return reasonArchive
	case hasPrefix(head, "\x7fELF"):
		return reasonBinary
	case charset.IsText(head):
		return ""
	// These signatures are letters, which a text could start with too.
	case hasAt(head, 8, "WEBP", "avif", "heic"), hasPrefix(head, "BM", "\x00\x00\x01\x00"):
		return reasonImage
	case hasAt(head, 4, "ftyp"), hasPrefix(head, "RIFF", "ID3", "OggS", "fLaC", "\x1a\x45\xdf\xa3"):
		return reasonMedia
	case hasPrefix(head, "BZh"):
		return reasonArchive
	case binaryFormatOf(ext) != "":
		return ""
	case hasPrefix(head, oleMagic):
		return reasonFormat
	}
	return reasonBinary
}

func isZip(data []byte) bool { return hasPrefix(data, "PK\x03\x04") }

// zipSkipReason goes by the names of the first members, which is where every
// document format keeps its marks.
func zipSkipReason(head []byte, ext string) string {
	switch {
	case binaryFormatOf(ext) != "":
		return ""
	case ext == ".xlsx" || ext == ".xlsm" || ext == ".ods":
		return reasonFormat
	}
	for _, mark := range []string{"[Content_Types].xml", "_rels/.rels", "word/", "ppt/", "docProps/", "mimetypeapplication/", "META-INF/container.xml"} {
		if bytes.Contains(head, []byte(mark)) {
			return ""
		}
	}
	return reasonArchive
}

// isPDF allows junk before the header, as viewers do, but only under a PDF's
// name: a text may well mention the header.
func isPDF(obj object) bool {
	return hasPrefix(obj.data, "%PDF-") ||
		obj.ext() == ".pdf" && bytes.Contains(obj.data[:min(len(obj.data), 1024)], []byte("%PDF-"))
}
