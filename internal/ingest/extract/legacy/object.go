package legacy

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// maxDepth is how deep documents may lie inside each other.
const maxDepth = 8

const (
	nativeStream = "\x01Ole10Native"
	objectPart   = "an embedded object"
)

// errNoDocument is the verdict on an object such as an equation or a picture. Nothing is lost with it.
var errNoDocument = fmt.Errorf("%w", content.ErrUnsupported)

// Embedded reads an OLE object that is a file of its own, such as the oleObject1.bin in a DOCX.
// It is a DOC, XLS or PPT, or it wraps a file. Any other compound file gives content.ErrUnsupported.
func Embedded(data []byte, host content.Host) (content.Content, error) {
	s, err := open(data, host)
	if err != nil {
		return content.Content{}, err
	}
	return readObject(s)
}

func readObject(s source) (content.Content, error) {
	switch kindOf(s.Storage) {
	case KindDOC:
		return readDOC(s)
	case KindPPT:
		return readPPT(s)
	case KindXLS:
		book, err := readXLS(s)
		if err != nil {
			return content.Content{}, err
		}
		return book.Content(s.host.Spend)
	default:
		return readWrappedFile(s)
	}
}

// readWrappedFile looks where newer Office, OpenDocument, Acrobat and "Insert from file" put theirs.
func readWrappedFile(s source) (content.Content, error) {
	for _, name := range []string{"Package", "package_stream", "CONTENTS", nativeStream} {
		if !s.Has(name) {
			continue
		}
		data, err := s.Read(name)
		if err != nil {
			return content.Content{}, err
		}
		if name == nativeStream {
			name, data = unpackNative(data, s.summary.CodePage)
		}
		return s.host.Embed(name, data, "")
	}
	if s.Storage.Storage("MAPIMessage") != nil {
		return content.Content{}, fmt.Errorf("an Outlook item inside a document %w", content.ErrUnsupported)
	}
	return content.Content{}, errNoDocument
}

// unpackNative returns the file in an Ole10Native stream. The Packager puts
// a label and two paths before it, and other programs only its size.
func unpackNative(stream block, codePage int) (name string, data []byte) {
	const packager, embeddedFile = 2, 3
	native := stream.cut(4, stream.u32(0))
	label, rest := native.from(2).untilNUL()
	path, rest := rest.untilNUL()
	if native.u16(0) != packager || rest.u16(2) != embeddedFile {
		return "object", native
	}
	rest = rest.from(8).from(rest.u32(4)) // the path of a temporary copy
	name = cmp.Or(string(ole.Decode(path, codePage)), string(ole.Decode(label, codePage)), "object")
	return name[strings.LastIndexAny(name, `\/`)+1:], rest.cut(4, rest.u32(0))
}

// appendObject adds the text of an object inside the document.
func (s source) appendObject(out *content.Builder, storage *ole.Storage) error {
	if err := s.host.Check(); err != nil {
		return err
	}
	if s.depth == maxDepth {
		s.host.Lose(objectPart, fmt.Errorf("it lies more than %d documents deep", maxDepth))
		return nil
	}
	inner, err := newSource(storage, s.host, s.depth+1)
	if err != nil {
		return s.loseObject(err)
	}
	inner.summary.CodePage = cmp.Or(inner.summary.CodePage, s.summary.CodePage)
	object, err := readObject(inner)
	if err != nil {
		return s.loseObject(err)
	}
	out.Paragraph()
	out.Append(object)
	out.Paragraph()
	return nil
}

// loseObject reports a verdict on an object, as the document is read without it. Other errors are the host's.
func (s source) loseObject(err error) error {
	_, damaged := errors.AsType[*content.DamageError](err)
	switch {
	case errors.Is(err, errNoDocument), errors.Is(err, content.ErrNoText):
	case damaged, errors.Is(err, content.ErrEncrypted), errors.Is(err, content.ErrUnsupported):
		s.host.Lose(objectPart, err)
	default:
		return err
	}
	return nil
}
