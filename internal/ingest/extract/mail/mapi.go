package mail

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// property is the id of a MAPI property ([MS-OXPROPS]).
type property uint16

const (
	pidSubject       property = 0x0037
	pidSubmitted     property = 0x0039
	pidAuthorName    property = 0x0042 // on whose behalf the sender sent it
	pidAuthorAddress property = 0x0065
	pidHeaders       property = 0x007D
	pidRecipientType property = 0x0C15
	pidSenderName    property = 0x0C1A
	pidSenderAddress property = 0x0C1F
	pidDisplayCc     property = 0x0E03
	pidDisplayTo     property = 0x0E04
	pidDelivered     property = 0x0E06
	pidBody          property = 0x1000
	pidRTF           property = 0x1009
	pidHTML          property = 0x1013
	pidDisplayName   property = 0x3001
	pidAddress       property = 0x3003
	pidModified      property = 0x3008
	pidAttachData    property = 0x3701
	pidShortFilename property = 0x3704
	pidFilename      property = 0x3707
	pidMediaType     property = 0x370E
	pidSMTPAddress   property = 0x39FE
	pidInternetPage  property = 0x3FDE
	pidLocale        property = 0x3FF1
	pidCodePage      property = 0x3FFD
	pidSenderSMTP    property = 0x5D01
	pidAuthorSMTP    property = 0x5D02
)

// The types of properties that have a stream or a storage of their own.
const (
	typeObject  = 0x000D
	typeString8 = 0x001E
	typeString  = 0x001F
	typeBinary  = 0x0102
)

// fixedStream holds the numbers and times, after a header whose size depends on the object.
const (
	fixedStream = "__properties_version1.0"

	topHeader, embeddedHeader, childHeader = 32, 24, 8
)

func (p property) path(kind int) string { return fmt.Sprintf("__substg1.0_%04X%04X", uint16(p), kind) }

// object is a message, a recipient or an attachment. A property that cannot be read is empty.
type object struct {
	*ole.Storage

	reader  *reader
	fixed   []byte
	charset string // of 8-bit strings
	err     error  // the first since takeError
}

func (r *reader) open(storage *ole.Storage, headerSize int, charset string) *object {
	o := &object{Storage: storage, reader: r}
	fixed := o.read(fixedStream)
	o.fixed = fixed[min(headerSize, len(fixed)):]
	o.charset = cmp.Or(o.ownCharset(), charset)
	return o
}

func (o *object) read(path string) []byte {
	data, err := o.Read(path)
	if err != nil && (o.err == nil || isDamage(o.err)) { // the host's error comes first
		o.err = err
	}
	return data
}

func (o *object) takeError() (err error) {
	err, o.err = o.err, nil
	return err
}

func (o *object) binary(id property) []byte { return o.read(id.path(typeBinary)) }

func (o *object) text(id property) []byte {
	text := o.read(id.path(typeString8))
	if text == nil {
		text = ole.Decode(o.read(id.path(typeString)), ole.UTF16)
	}
	text, _ = o.reader.decode(bytes.TrimRight(text, "\x00"), o.charset) // it keeps what it can
	return text
}

// line returns the first of the properties that is set.
func (o *object) line(ids ...property) string {
	for _, id := range ids {
		if text := oneLine(string(o.text(id))); text != "" {
			return text
		}
	}
	return ""
}

// address returns the first of the properties that is an SMTP address. Exchange has its own kind, without an @.
func (o *object) address(ids ...property) string {
	for _, id := range ids {
		if found := firstAddress(o.line(id)); found != "" && found[0] != '/' {
			return found
		}
	}
	return ""
}

func (o *object) value(id property) uint64 {
	const entrySize = 16 // type, id, flags and value
	for entry := range slices.Chunk(o.fixed, entrySize) {
		if len(entry) == entrySize && property(le.Uint16(entry[2:])) == id {
			return le.Uint64(entry[8:])
		}
	}
	return 0
}

// number drops the value's upper half, where writers leave rubbish.
func (o *object) number(id property) int { return int(int32(o.value(id))) }

func (o *object) time(id property) time.Time { return ole.FileTime(o.value(id)) }

// windowsPages gives the code page in which Windows keeps 8-bit text, for a
// message that came in certain charsets or was written in certain languages.
var windowsPages = []struct {
	page                int
	internet, languages []int
}{
	{874, nil, []int{0x1E}},
	{932, []int{50220, 50221, 50222, 51932}, []int{0x11}},
	{950, nil, []int{0x0404, 0x0C04, 0x1404}},
	{936, []int{52936, 54936}, []int{0x04}},
	{949, []int{50225, 51949}, []int{0x12}},
	{1250, []int{28592}, []int{0x05, 0x0E, 0x15, 0x18, 0x1B, 0x24, 0x041A}},
	{1251, []int{20866, 21866, 28595}, []int{0x02, 0x19, 0x22, 0x23}},
	{1253, []int{28597}, []int{0x08}},
	{1254, []int{28599}, []int{0x1F}},
	{1255, []int{28598, 38598}, []int{0x0D}},
	{1256, []int{28596}, []int{0x01, 0x29}},
	{1257, []int{28594, 28603}, []int{0x25, 0x26, 0x27}},
	{1258, nil, []int{0x2A}},
}

// ownCharset is empty if the object gives no hint.
func (o *object) ownCharset() string {
	if stated := o.number(pidCodePage); stated != ole.UTF16 && ole.Charset(stated) != "" {
		return ole.Charset(stated)
	}
	internet, locale, byLocale := o.number(pidInternetPage), o.number(pidLocale), 0
	for _, w := range windowsPages {
		if w.page == internet || slices.Contains(w.internet, internet) {
			return ole.Charset(w.page)
		}
		if slices.Contains(w.languages, locale) || slices.Contains(w.languages, locale&0x3FF) {
			byLocale = cmp.Or(byLocale, w.page)
		}
	}
	if byLocale == 0 && (internet == ole.Western || internet == 28591) {
		return ole.Charset(ole.Western)
	}
	return ole.Charset(byLocale)
}
