// Package legacy reads the text of the binary formats of Office up to 2003: DOC, XLS
// and PPT. Records and fields have the names that [MS-DOC], [MS-XLS] and [MS-PPT] give them.
package legacy

import (
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// Kind is what a compound file holds.
type Kind string

// The kinds of compound files.
const (
	Other   Kind = ""
	KindDOC Kind = "doc"
	KindXLS Kind = "xls"
	KindPPT Kind = "ppt"
	KindMSG Kind = "msg"
	// Encrypted is a DOCX, XLSX or PPTX with a password, or any file under rights management.
	Encrypted Kind = "encrypted"
)

// KindOf tells what a compound file is from its streams. It fails if its directory is damaged.
func KindOf(data []byte, host content.Host) (Kind, error) {
	root, err := ole.Open(data, host)
	return kindOf(root), err
}

func kindOf(s *ole.Storage) Kind {
	switch {
	// Under rights management, the usual streams hold only a notice for old programs.
	case s.Has("EncryptedPackage"), s.Has("\tDRMContent"):
		return Encrypted
	case s.Has("WordDocument"):
		return KindDOC
	case s.Has("Workbook"), s.Has("Book"):
		return KindXLS
	case s.Has("PowerPoint Document"), s.Has("PP40"):
		return KindPPT
	case s.Has("__properties_version1.0"):
		return KindMSG
	}
	return Other
}

// DOC reads a document of Word 6 to 2003.
func DOC(data []byte, host content.Host) (content.Content, error) {
	s, err := open(data, host)
	if err != nil {
		return content.Content{}, err
	}
	return readDOC(s)
}

// PPT reads a presentation of PowerPoint 97 to 2003, with a page for each slide.
func PPT(data []byte, host content.Host) (content.Content, error) {
	s, err := open(data, host)
	if err != nil {
		return content.Content{}, err
	}
	return readPPT(s)
}

// XLS reads a workbook of Excel 3 to 2003.
func XLS(data []byte, host content.Host) (content.Workbook, error) {
	if IsBareWorkbook(data) {
		return readWorkbook(source{host: host}, data)
	}
	s, err := open(data, host)
	if err != nil {
		return content.Workbook{}, err
	}
	return readXLS(s)
}

// source is the storage of a document, or of an object inside one.
type source struct {
	*ole.Storage

	host    content.Host
	summary ole.Summary
	depth   int // how many documents lie around it
}

func open(data []byte, host content.Host) (source, error) {
	root, err := ole.Open(data, host)
	if err != nil {
		return source{}, err
	}
	return newSource(root, host, 0)
}

func newSource(storage *ole.Storage, host content.Host, depth int) (source, error) {
	if kindOf(storage) == Encrypted {
		return source{}, content.ErrEncrypted
	}
	summary, err := storage.Summary()
	if summary.CodePage == ole.UTF16 || summary.CodePage == ole.UTF8 {
		summary.CodePage = 0 // it says nothing about the bytes in other streams
	}
	return source{Storage: storage, host: host, summary: summary, depth: depth}, err
}

// stream reads the first of the named streams that there is.
func (s source) stream(names ...string) (block, error) {
	for _, name := range names {
		if s.Has(name) {
			return s.Read(name)
		}
	}
	return nil, content.Damaged("it has no stream %q", names[0])
}
