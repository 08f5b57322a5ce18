package markup

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// MaxTagSize bounds a tag, whose attributes can take 25 times its size in memory.
const MaxTagSize = 4 << 20

// ErrLongTag reports a tag that passes MaxTagSize.
var ErrLongTag = errors.New("tag too long")

// TokenKind says what a Token is.
type TokenKind uint8

// An empty element gives a Start and an End.
const (
	Start TokenKind = iota
	End
	Text
)

// Token is a piece of XML. It is valid only during its visit.
type Token struct {
	Kind TokenKind
	// Name is an element's name without its prefix.
	Name string
	// Text has its entities decoded.
	Text       []byte
	attributes []xml.Attr
}

// Attribute returns the value of the first attribute with that name. A name
// without a prefix matches only an attribute without one; "*:id" matches any prefix.
func (t Token) Attribute(name string) string {
	for _, a := range t.attributes {
		if a.Name.Space == "" && name == a.Name.Local || a.Name.Space != "" && name == "*:"+a.Name.Local {
			return a.Value
		}
	}
	return ""
}

// ScanXML calls visit for each element edge and run of text. What is not XML,
// such as the < in "1 < 2", is text, and the scan goes on after it.
func ScanXML(source []byte, check content.Check, visit func(Token)) error {
	r := newXMLReader(source)
	for {
		if err := check(); err != nil {
			return err
		}
		start := r.rest()
		token, err := r.next()
		switch token := token.(type) {
		case xml.StartElement:
			visit(Token{Kind: Start, Name: token.Name.Local, attributes: token.Attr})
		case xml.EndElement:
			visit(Token{Kind: End, Name: token.Name.Local})
		case xml.CharData:
			visit(Token{Kind: Text, Text: token})
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, ErrLongTag):
			return err
		case err != nil:
			bad := start[:max(len(start)-len(r.rest()), min(len(start), 1))]
			if !hasPrefix(bad, "<?") { // the decoder refuses version 1.1
				visit(Token{Kind: Text, Text: unescape(bytes.TrimPrefix(bad, []byte("<![CDATA[")))})
			}
			r = newXMLReader(start[len(bad):])
		}
	}
}

// xmlReader is a lenient decoder of text that is already UTF-8.
type xmlReader struct {
	*bytes.Reader
	source  []byte
	decoder *xml.Decoder
	allowed int // bytes that the current token may still take
}

func newXMLReader(source []byte) *xmlReader {
	r := &xmlReader{Reader: bytes.NewReader(source), source: source}
	r.decoder = xml.NewDecoder(r)
	r.decoder.Strict = false
	r.decoder.Entity = xml.HTMLEntity
	r.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return r
}

func (r *xmlReader) rest() []byte { return r.source[r.decoder.InputOffset():] }

// next does not match end tags with start tags, so nesting costs no memory.
func (r *xmlReader) next() (xml.Token, error) {
	r.allowed = math.MaxInt
	if hasPrefix(r.rest(), "<") && !hasPrefix(r.rest(), "<!") {
		r.allowed = MaxTagSize
	}
	return r.decoder.RawToken()
}

// ReadByte is how the decoder reads.
func (r *xmlReader) ReadByte() (byte, error) {
	if r.allowed == 0 {
		return 0, ErrLongTag
	}
	r.allowed--
	return r.Reader.ReadByte()
}
