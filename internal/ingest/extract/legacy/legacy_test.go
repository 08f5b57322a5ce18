package legacy_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/legacy"
	"github.com/termflow/termflow/internal/ingest/extract/ole/oletest"
)

func TestKindOfGoesByTheRootsStreams(t *testing.T) {
	for name, want := range map[string]legacy.Kind{
		"WordDocument":            legacy.KindDOC,
		"WORKBOOK":                legacy.KindXLS,
		"Book":                    legacy.KindXLS,
		pptStream:                 legacy.KindPPT,
		"__properties_version1.0": legacy.KindMSG,
		"EncryptedPackage":        legacy.Encrypted,
		"ObjectPool/WordDocument": legacy.Other,
	} {
		if got, err := legacy.KindOf(oletest.File(streams{name: nil}), &contenttest.Host{}); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for data, want := range map[string]bool{string(substream(0, 0x10)): true, "PK\x03\x04": false, "": false} {
		if legacy.IsBareWorkbook([]byte(data)) != want {
			t.Errorf("%q: want %v", data, want)
		}
	}
}

func TestANoticeOfRightsManagementIsNotTheText(t *testing.T) {
	wantError(t, legacy.DOC, with(simpleWordFile("Permission is restricted"), "", streams{"\tDRMContent": nil}), content.ErrEncrypted)
}

// packaged is a file as "Insert from file" wraps it.
func packaged(path, data string) []byte {
	native := pack(2, "Label\x00", path, u8(0), 0, 3, u32(4), "tmp\x00", u32(len(data)), data, "more names")
	return pack(u32(len(native)), native)
}

func TestEmbeddedUnwrapsAFile(t *testing.T) {
	for _, c := range []struct {
		stream string
		data   []byte
		name   string
	}{
		{"Package", []byte("plums"), "Package"},
		{"package_stream", []byte("plums"), "package_stream"},
		{"Contents", []byte("plums"), "CONTENTS"},
		{"\x01Ole10Native", packaged("C:\\Notes\\caf\xe9.txt", "plums"), "café.txt"},
		{"\x01Ole10Native", pack(u32(5), "plums and padding"), "object"},
	} {
		host := &contenttest.Host{}
		got, err := legacy.Embedded(oletest.File(streams{c.stream: c.data}), host)
		if err != nil || string(got.Text) != "["+c.name+"]" || !reflect.DeepEqual(host.Embedded, streams{c.name: []byte("plums")}) {
			t.Errorf("%s: got %q, %q, %v", c.name, got.Text, host.Embedded, err)
		}
	}
	wantError(t, legacy.Embedded, streams{"Equation Native": nil}, content.ErrUnsupported)
}

func TestABadObjectCostsOnlyItself(t *testing.T) {
	file := simpleWordFile("Outside")
	for path, object := range map[string]streams{
		"_1/": xlsFile(nil, label(0, 0, "cell")),
		"_2/": {"WordDocument": zeros(10)},
		"_3/": {"EncryptedPackage": nil},
		"_4/": {"Equation Native": nil},
		"_5/": {"MAPIMessage/__properties_version1.0": nil},
		"_6/": pptFile(oneSlide(box("slide"))),
		"_7/": {"CONTENTS": []byte("%PDF")},
	} {
		file = with(file, "ObjectPool/"+path, object)
	}
	wantText(t, legacy.DOC, file, "Outside\n\n«A»\ncell\n\nslide\n\n[CONTENTS]",
		"an embedded object: its header is not Word's",
		"an embedded object: needs a password",
		"an embedded object: an Outlook item inside a document is not supported")
}

func TestTheHostsErrorInAnObjectStopsTheDocument(t *testing.T) {
	file := with(simpleWordFile("Outside"), "ObjectPool/_1/", streams{"Package": []byte("PK")})
	wantError(t, func(data []byte, _ content.Host) (content.Content, error) {
		return legacy.DOC(data, &contenttest.Host{Read: func(string, []byte) (content.Content, error) {
			return content.Content{}, contenttest.ErrTooLarge
		}})
	}, file, contenttest.ErrTooLarge)
}

func TestAnObjectBelongsToItsSheet(t *testing.T) {
	file := xlsFile(nil, record(0x5D, 0x15, 2, 8, 9, 9, 3, "abc", u32(0xAB)), nil)
	wantText(t, readXLS, with(file, "MBD000000AB/", simpleWordFile("Inside")), "§«A»\nInside\n\n§«B»")
}

func TestObjectsAreReadEightDeep(t *testing.T) {
	file := streams{}
	for depth := range 12 {
		file = with(file, strings.Repeat("ObjectPool/_1/", depth), simpleWordFile("a"))
	}
	wantText(t, legacy.DOC, file, "a"+strings.Repeat("\n\na", 8), "an embedded object: it lies more than 8 documents deep")
}
