package mail_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/mail"
	"github.com/termflow/termflow/internal/ingest/extract/ole/oletest"
)

var le = binary.LittleEndian

// properties are strings, or bytes for binary ones, or numbers, or times, or an attached message.
type properties map[uint16]any

// ansi is an 8-bit string.
type ansi string

type item struct {
	properties
	recipients, attachments []properties
}

func (p properties) streams(prefix string, headerSize int) map[string][]byte {
	streams, fixed := map[string][]byte{}, make([]byte, headerSize)
	for id, value := range p {
		path := fmt.Sprintf("%s__substg1.0_%04X", prefix, id)
		switch value := value.(type) {
		case string:
			streams[path+"001F"] = oletest.UTF16(value)
		case ansi:
			streams[path+"001E"] = []byte(value + "\x00")
		case []byte:
			streams[path+"0102"] = value
		case int:
			fixed = le.AppendUint64(le.AppendUint64(fixed, uint64(id)<<16|0x03), 0xBAD<<32|uint64(value))
		case time.Time:
			fixed = append(le.AppendUint64(fixed, uint64(id)<<16|0x40), oletest.FileTime(value)...)
		case item:
			maps.Copy(streams, value.streams(path+"000D/", 24))
		case map[string][]byte:
			for name, data := range value {
				streams[path+"000D/"+name] = data
			}
		}
	}
	streams[prefix+"__properties_version1.0"] = fixed
	return streams
}

func (m item) streams(prefix string, headerSize int) map[string][]byte {
	streams := m.properties.streams(prefix, headerSize)
	for kind, children := range map[string][]properties{"recip": m.recipients, "attach": m.attachments} {
		for i, child := range children {
			maps.Copy(streams, child.streams(fmt.Sprintf("%s__%s_version1.0_#%08X/", prefix, kind, i), 8))
		}
	}
	return streams
}

func (m item) file() []byte { return oletest.File(m.streams("", 32)) }

func storedRTF(source string) string {
	return "\x00\x00\x00\x00\x00\x00\x00\x00MELA\x00\x00\x00\x00" + `{\rtf1 ` + source + "}"
}

// compressedRTF states a size far too large. It takes {\rtf1\ansi and \par from the
// prelude, and has a reference that overlaps what it writes.
const compressedRTF = "\x00\x00\x00\x00\xff\xff\xff\xffLZFu\x00\x00\x00\x00" +
	"\x31" + "\x00\x09" + " ha" + "\x0d\xb2" + "\x0a\xa3" + "ok" + "\x02" + "}" + "\x0e\x90" + "junk"

const (
	subject, plainBody, rtfBody, htmlBody = 0x0037, 0x1000, 0x1009, 0x1013
	fileName, fileData, mediaType         = 0x3707, 0x3701, 0x370E
	codePage, internetPage, locale        = 0x3FFD, 0x3FDE, 0x3FF1
)

var items = map[string]struct {
	item
	want, lost string
}{
	"plain":          {item: item{properties: properties{subject: "Café", plainBody: "Friday.\r\n\r\n> When?"}}, want: "Café Friday. «> When?»"},
	"fuller HTML":    {item: item{properties: properties{plainBody: "a", htmlBody: []byte("<b>\xc4\xc1"), internetPage: 20866}}, want: "да"},
	"HTML as string": {item: item{properties: properties{htmlBody: "<b>да"}}, want: "да"},
	"compressed RTF": {item: item{properties: properties{rtfBody: []byte(compressedRTF)}}, want: "hahaha ok"},
	"HTML in RTF": {
		item: item{properties: properties{rtfBody: []byte(storedRTF(`\fromhtml1 Friday.{\*\htmltag <blockquote type=cite>}When?`))}}, want: "Friday. «When?»",
	},
	"damaged RTF": {
		item: item{properties: properties{plainBody: "Friday.", rtfBody: []byte("junk")}}, want: "Friday.",
		lost: "part of the body: its RTF is compressed in an unknown way",
	},
	"code page":        {item: item{properties: properties{subject: ansi("\xe4\xe0"), codePage: 1251, internetPage: 28592}}, want: "да"},
	"page by charset":  {item: item{properties: properties{plainBody: ansi("\x93\xfa\x96\x7b"), internetPage: 50220}}, want: "日本"},
	"page by language": {item: item{properties: properties{plainBody: ansi("\xa4\xa4\xa4\xe5"), internetPage: 65001, locale: 0x0404}}, want: "中文"},
	"attachment": {
		item: item{properties: properties{codePage: 1251}, attachments: []properties{{fileName: ansi("\xe4\xe0.pdf"), fileData: []byte("x")}}},
		want: "«Attachments: да.pdf» [да.pdf]",
	},
	"attached message": {
		item: item{attachments: []properties{{fileData: item{properties: properties{subject: ansi("\xe4\xe0"), codePage: 1251, plainBody: "Friday.\n> When?"}}}}},
		want: "да Friday. «> When?»",
	},
	"objects": {
		item: item{attachments: []properties{
			{fileName: "sheet", fileData: map[string][]byte{"Package": []byte("x")}},
			{fileName: "old", fileData: map[string][]byte{"Workbook": []byte("x")}},
		}},
		want: "[sheet]", lost: `attachment "old": an object of this kind in a rich-text body is not read`,
	},
	"signed": {
		item: item{attachments: []properties{{fileName: "smime.p7m", mediaType: "multipart/signed", fileData: []byte(multipart("signed", "\nFriday."))}}},
		want: "Friday.",
	},
	"signed inside": {item: item{attachments: []properties{{fileName: "smime.p7m", fileData: []byte(signedData(html + "Friday."))}}}, want: "Friday."},
}

func TestOutlookItems(t *testing.T) {
	for name, c := range items {
		var host contenttest.Host
		doc, err := mail.MSG(c.file(), &host)
		if got, lost := words(t, doc), strings.Join(host.Lost, "|"); err != nil || got != c.want || lost != c.lost {
			t.Errorf("%s: got %q, %v, lost %q; want %q", name, got, err, lost, c.want)
		}
	}
}

func TestOutlookProperties(t *testing.T) {
	sent := time.Date(2024, 3, 6, 3, 0, 0, 0, time.UTC)
	want := content.Properties{Title: "Boiler", Author: "Ann", Time: sent, From: "ann@example.org", To: []string{"bo@example.org"}, Cc: []string{"cy@example.org"}}
	const exchange = "/O=PLUMS/OU=FIRST/CN=ANN@PLUMS"
	for name, message := range map[string]item{
		"in properties": {
			properties: properties{subject: "Boiler", 0x0C1A: "Ann", 0x0C1F: exchange, 0x5D01: "Ann@example.org", 0x0039: sent, 0x0E06: sent.Add(time.Hour), 0x0E04: "Bo"},
			recipients: []properties{{0x0C15: 1, 0x3003: exchange, 0x39FE: "bo@example.org"}, {0x0C15: 2, 0x3003: "cy@example.org"}, {0x0C15: 3, 0x3003: "di@example.org"}},
		},
		"in the header": {properties: properties{
			subject: "Boiler", 0x0042: "Ann", 0x0065: exchange, 0x0E04: "Bo",
			0x007D: "Microsoft Mail Internet Headers Version 2.0\r\n" + sender + "To: bo@example.org\nCc: cy@example.org\nDate: Wed, 6 Mar 2024 03:00:00 +0000\n",
		}},
	} {
		doc, err := mail.MSG(message.file(), &contenttest.Host{})
		if err != nil || !reflect.DeepEqual(doc.Properties, want) {
			t.Errorf("%s: got %+v, %v", name, doc.Properties, err)
		}
		if got := words(t, doc); got != "Boiler «From: Ann, ann@example.org To: Bo, bo@example.org Cc: cy@example.org»" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestDeepMessagesAreLostAlone(t *testing.T) {
	message := item{properties: properties{subject: "deepest"}}
	for range 40 {
		message = item{properties: properties{subject: "a"}, attachments: []properties{{fileName: "inner", fileData: message}}}
	}
	var host contenttest.Host
	doc, err := mail.MSG(message.file(), &host)
	if got := words(t, doc); err != nil || got != "a"+strings.Repeat(" a", 32) || len(host.Lost) != 1 {
		t.Errorf("got %q, %v, lost %q", got, err, host.Lost)
	}
}

func TestOutlookVerdicts(t *testing.T) {
	for _, name := range []string{"smime.p7m", "message.rpmsg"} {
		message := item{properties: properties{subject: "Secret"}, attachments: []properties{{fileName: name, fileData: []byte("x")}}}
		if _, err := mail.MSG(message.file(), &contenttest.Host{}); !errors.Is(err, content.ErrEncrypted) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for name, data := range map[string][]byte{
		"text":       []byte("plain"),
		"no message": oletest.File(map[string][]byte{"Other": []byte("x")}),
		"looping":    oletest.Looping(items["plain"].streams("", 32)),
	} {
		if _, err := mail.MSG(data, &contenttest.Host{}); !errors.As(err, new(*content.DamageError)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	bomb := item{properties: properties{subject: "a", rtfBody: []byte(compressedRTF[:16] + strings.Repeat("\xff", 9<<20))}}
	if _, err := mail.MSG(bomb.file(), &contenttest.Host{}); !errors.Is(err, contenttest.ErrTooLarge) {
		t.Errorf("bomb: got %v", err)
	}
}

func FuzzMSG(f *testing.F) {
	for _, c := range items {
		f.Add(c.file())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, _ := mail.MSG(data, &contenttest.Host{})
		wellFormed(t, doc)
	})
}

// FuzzCompressedRTF reaches the decoder, which few changes to a whole file do.
func FuzzCompressedRTF(f *testing.F) {
	f.Add([]byte(compressedRTF))
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, _ := mail.MSG(item{properties: properties{rtfBody: data}}.file(), &contenttest.Host{})
		wellFormed(t, doc)
	})
}
