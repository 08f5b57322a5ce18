package markup

import (
	"bytes"
	"html"
	"unicode/utf8"
)

// Kind says what a Token is.
type Kind uint8

// An empty element gives a Start and an End.
const (
	Start Kind = iota
	End
	Text
)

// Token is a piece of XML. Its slices point into the source.
type Token struct {
	Kind Kind
	// Data is an element's name without its prefix, or text with its
	// entities decoded.
	Data       []byte
	attributes []byte
}

// Attribute returns the decoded value of the first attribute with that name.
// A name without a prefix matches only an attribute without one; "*:id" matches
// any prefix.
func (t Token) Attribute(name string) string {
	for rest := t.attributes; ; {
		key, value, found := bytes.Cut(rest, []byte("="))
		if value = bytes.TrimSpace(value); !found || len(value) == 0 {
			return ""
		}
		value, rest, _ = bytes.Cut(value[1:], value[:1])
		key = bytes.TrimSpace(key)
		if string(key) == name || name[0] == '*' && bytes.HasSuffix(key, []byte(name[1:])) {
			return html.UnescapeString(string(value))
		}
	}
}

// ScanXML calls visit for each element edge and run of text. Unlike
// encoding/xml it reads on through malformed input, and its memory does not
// grow with a token's size or its number of attributes.
func ScanXML(source []byte, check Check, visit func(Token)) error {
	for n := 1; len(source) > 0; n++ {
		if n%checkEvery == 0 {
			if err := check(); err != nil {
				return err
			}
		}
		switch {
		case hasPrefix(source, "<!--"):
			source = after(source, "-->")
		case hasPrefix(source, "<![CDATA["):
			var text []byte
			text, source, _ = bytes.Cut(source[len("<![CDATA["):], []byte("]]>"))
			visit(Token{Kind: Text, Data: text})
		case hasPrefix(source, "<?"):
			source = after(source, "?>")
		case hasPrefix(source, "<!"):
			source = source[declarationLen(source):]
		case len(source) > 1 && source[0] == '<' && (source[1] == '/' || startsName(source[1])):
			source = scanTag(source, visit)
		default:
			end := bytes.IndexByte(source[1:], '<') + 1
			if end == 0 {
				end = len(source)
			}
			visit(Token{Kind: Text, Data: unescape(source[:end])})
			source = source[end:]
		}
	}
	return nil
}

func startsName(b byte) bool { return isLetter(b) || b == '_' || b >= utf8.RuneSelf }

func unescape(text []byte) []byte {
	if bytes.IndexByte(text, '&') < 0 {
		return text
	}
	return []byte(html.UnescapeString(string(text)))
}

func scanTag(source []byte, visit func(Token)) (rest []byte) {
	tag, rest := cutTag(source)
	tag, closing := bytes.CutPrefix(tag, []byte("/"))
	tag, empty := bytes.CutSuffix(tag, []byte("/"))
	n := 0
	for n < len(tag) && tag[n] > ' ' {
		n++
	}
	name := tag[bytes.LastIndexByte(tag[:n], ':')+1 : n]
	if !closing {
		visit(Token{Kind: Start, Data: name, attributes: tag[n:]})
	}
	if closing || empty {
		visit(Token{Kind: End, Data: name})
	}
	return rest
}

// cutTag returns what stands between the angle brackets. No value may hold a
// '<', so one ends a tag whose quote or bracket was left open.
func cutTag(source []byte) (tag, rest []byte) {
	var quote byte
	for i := 1; i < len(source); i++ {
		switch b := source[i]; {
		case b == '<':
			return source[1:i], source[i:]
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case b == '"' || b == '\'':
			quote = b
		case b == '>':
			return source[1:i], source[i+1:]
		}
	}
	return source[1:], nil
}

// declarationLen measures a declaration such as <!ENTITY a "b">. A DOCTYPE
// ends where its own declarations begin.
func declarationLen(source []byte) int {
	var quote byte
	for i, b := range source {
		switch {
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case b == '"' || b == '\'':
			quote = b
		case b == '>' || b == '[':
			return i + 1
		}
	}
	return len(source)
}
