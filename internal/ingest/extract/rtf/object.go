package rtf

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// readObject reads \objdata, which is an OLE 1 object ([MS-OLEDS] 2.2) in hexadecimal or after \bin.
func (r *reader) readObject() error {
	if !r.isShown() {
		return r.skipGroup(nil)
	}
	r.beginNote()
	out := r.out
	var data, digits []byte
	err := r.skipGroup(func(t token) {
		switch t.kind {
		case rawData:
			data = append(data, t.data...)
		case letters:
			digits = slices.DeleteFunc(append(digits, t.data...), func(b byte) bool { return b <= ' ' })
			even := len(digits) &^ 1
			data, _ = hex.AppendDecode(data, digits[:even]) // a bad digit leaves the object short
			digits = append(digits[:0], digits[even:]...)
		default:
		}
	})
	if err != nil {
		return err
	}
	name, file, whole := r.unwrap(data)
	if !whole {
		r.host.Lose(fmt.Sprintf("object %q", name), errors.New("it is cut short"))
		return nil
	}
	if len(file) == 0 {
		return nil
	}
	object, err := r.host.Embed(name, file, "")
	r.objectHadText = len(object.Text) > 0
	r.hasPicture = true
	out.Append(object)
	return err
}

// unwrap returns the file in an object. A link has none.
func (r *reader) unwrap(data []byte) (name string, file []byte, whole bool) {
	const embedded = 2
	object := fields{rest: data}
	object.number() // version
	if object.number() != embedded {
		return "", nil, true
	}
	class := bytes.TrimRight(object.sized(), "\x00")
	object.sized() // topic
	object.sized() // item
	file = object.sized()
	if object.short || !bytes.EqualFold(class, []byte("Package")) || bytes.HasPrefix(file, []byte(ole.Signature)) {
		return string(ole.Decode(class, r.codePage)), file, !object.short
	}

	// A package wraps a file that was dropped into the document.
	const packagedFile = 3 << 16
	pack := fields{rest: file[min(2, len(file)):]}
	name = string(ole.Decode(pack.terminated(), r.codePage))
	pack.terminated() // original path
	if pack.number() != packagedFile {
		return name, nil, true
	}
	pack.sized() // temporary path
	file = pack.sized()
	return name, file, !pack.short
}

// fields reads a binary record. Past its end, all fields are empty.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) take(n uint32) []byte {
	if int64(n) > int64(len(f.rest)) {
		f.rest, f.short = nil, true
		return nil
	}
	taken := f.rest[:n:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) number() uint32 {
	if data := f.take(4); data != nil {
		return binary.LittleEndian.Uint32(data)
	}
	return 0
}

func (f *fields) sized() []byte { return f.take(f.number()) }

func (f *fields) terminated() (text []byte) {
	text, f.rest, _ = bytes.Cut(f.rest, []byte{0})
	return text
}
