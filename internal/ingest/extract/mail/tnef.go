package mail

import (
	"bytes"
	"cmp"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// tnefSignature begins winmail.dat, in which Outlook wraps attachments and its own version of the body ([MS-OXTNEF]).
const tnefSignature = "\x78\x9F\x3E\x22"

// readTNEF reads a row of attributes. Each has a level, an id, a size, a value and a checksum.
func (r *reader) readTNEF(data []byte) error {
	const (
		headerSize, checksumSize = 9, 2

		attAttachData, attAttachTitle, attMsgProps, attCodePage = 0x800F, 0x8010, 0x9003, 0x9007
	)
	var name, charset string
	for data = data[min(len(tnefSignature)+2, len(data)):]; len(data) >= headerSize; {
		id, value := le.Uint16(data[1:]), sized(data[5:])
		if value == nil {
			r.host.Lose("part of "+attachmentNamed("winmail.dat"), content.Damaged("it is cut short"))
			return nil
		}
		data = data[min(headerSize+len(value)+checksumSize, len(data)):]
		var err error
		switch {
		case id == attCodePage && len(value) >= 2:
			charset = ole.Charset(int(le.Uint16(value)))
		case id == attAttachTitle:
			name = r.headerText(string(bytes.TrimRight(value, "\x00")), charset)
		case id == attAttachData:
			_, err = r.attach(name, value, "")
			name = ""
		case id == attMsgProps:
			err = r.readWrappedBody(value, charset)
		}
		if err = cmp.Or(err, r.host.Check()); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readWrappedBody(properties []byte, charset string) error {
	// A property's type, id and count of 1 are eight bytes, which find it without a parser for all the other types.
	find := func(id property) []byte {
		_, after, _ := bytes.Cut(properties, le.AppendUint32(le.AppendUint32(nil, uint32(id)<<16|typeBinary), 1))
		return sized(after)
	}
	rich, err := r.rtfBody(find(pidRTF))
	if err != nil {
		return err
	}
	source := find(pidHTML)
	source, _ = r.decode(source, cmp.Or(declaredCharset(source), charset)) // it keeps what it can
	page, err := r.htmlBody(source)
	r.wrapped = fullest(rich, page)
	return err
}

// sized returns the bytes that follow their count, or nil if they are cut short.
func sized(data []byte) []byte {
	if len(data) < 4 || int64(le.Uint32(data)) > int64(len(data)-4) {
		return nil
	}
	end := 4 + int(le.Uint32(data))
	return data[4:end:end]
}
