package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"mime"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-message/textproto"

	"github.com/termflow/termflow/internal/ingest/extract/dates"
)

// maxHeader bounds what is parsed of a header. The longest real ones have some 100 KB.
const maxHeader = 1 << 20

// lazy compiles a pattern when it is first used, so that a run without mail pays nothing.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// entity is a message, or one of its parts.
type entity struct {
	header textproto.Header
	body   []byte
	// unclosed is set for a last part that no boundary follows.
	unclosed bool
}

// usualFields are the prefixes that tell a header's field from text with a colon.
var usualFields = []string{"content-", "x-", "from:", "to:", "cc:", "subject:", "date:", "message-id:", "mime-version:", "received:", "return-path:"}

// parseEntity mends the header, as go-message refuses a message for one malformed line.
func parseEntity(data []byte) entity {
	size := headerSize(data)
	var mended []byte
	previous := []byte{}
	for line := range bytes.Lines(data[:min(size, maxHeader)]) {
		line = bytes.TrimRight(line, "\r\n")
		switch {
		case isField(line):
			mended = append(append(mended, '\n'), line...)
			previous = line
		case len(mended) > 0 && (isFolded(line) || expectsMore(previous) || hasPrefixFold(previous, "subject:")):
			mended = append(append(mended, ' '), bytes.TrimSpace(line)...)
		}
	}
	mended = append(bytes.TrimPrefix(mended, []byte("\n")), "\n\n"...)
	header, _ := textproto.ReadHeader(bufio.NewReaderSize(bytes.NewReader(mended), len(mended))) // every line is now a field
	return entity{header: header, body: data[size:]}
}

// headerSize finds the body. That follows a blank line or, where this is
// missing, begins with the first stray line that no usual field follows.
func headerSize(data []byte) int {
	var (
		offset, size int
		usual        bool
		previous     []byte
	)
	for line := range bytes.Lines(data) {
		start := offset
		offset += len(line)
		line = bytes.TrimRight(line, "\r\n")
		if len(line) == 0 {
			if start == 0 || usual && size == start {
				return offset
			}
			break
		}
		isUsual := isField(line) && hasPrefixFold(line, usualFields...)
		if isUsual || size == start && (isField(line) || isFolded(line) || expectsMore(previous) && bytes.ContainsAny(line, "=@")) {
			size = offset
		}
		usual, previous = usual || isUsual, line
	}
	if !usual {
		return 0
	}
	return size
}

func isField(line []byte) bool {
	name, _, found := bytes.Cut(line, []byte(":"))
	name = bytes.TrimRight(name, " \t")
	return found && len(name) > 0 && !slices.ContainsFunc(name, func(b byte) bool { return b <= ' ' || b > '~' || b == '=' })
}

func isFolded(line []byte) bool { return hasPrefixFold(line, " ", "\t") }

// expectsMore reports whether a field ends inside a list.
func expectsMore(line []byte) bool {
	line = bytes.TrimRight(line, " \t")
	return bytes.HasSuffix(line, []byte(";")) || bytes.HasSuffix(line, []byte(","))
}

func hasPrefixFold(text []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return len(text) >= len(prefix) && bytes.EqualFold(text[:len(prefix)], []byte(prefix))
	})
}

// time is when the message was written or, failing that, when it arrived.
func (e entity) time() time.Time {
	received := e.header.Get("Received")
	for _, value := range []string{e.header.Get("Date"), received[strings.LastIndexByte(received, ';')+1:]} {
		if t, err := dates.Parse(value); err == nil && !t.IsZero() {
			return t.UTC()
		}
	}
	return time.Time{}
}

var (
	parameter = lazy(`([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^;]*))`)
	// labelled is the start of a value of RFC 2231, such as iso-8859-1'de'Pr%FCfung.
	labelled = lazy(`^([\w-]*)'[\w-]*'`)
)

// field returns the value of a field such as Content-Type in lower case, and
// its parameters. The standard library refuses all of them for one that is
// repeated or badly quoted, so they are written out afresh for it.
func (e entity) field(name string) (value string, parameters map[string]string) {
	field := e.header.Get(name)
	end := strings.IndexAny(field+";", "; \t(")
	mended, seen := []string{"value"}, map[string]bool{}
	for _, found := range parameter().FindAllStringSubmatch(field[end:], 256) {
		key, text := strings.ToLower(found[1]), cmp.Or(found[2], strings.TrimSpace(found[3]))
		if seen[key] {
			continue
		}
		seen[key] = true
		// The library knows only UTF-8, but hands over any bytes under that label.
		if label := labelled().FindStringSubmatch(text); label != nil && strings.HasSuffix(key, "*") {
			text = "utf-8''" + text[len(label[0]):]
			if !seen[nameCharset] {
				mended, seen[nameCharset] = append(mended, nameCharset+`="`+label[1]+`"`), true
			}
		}
		if found[2] == "" {
			text = strings.NewReplacer(`\`, `\\`, `"`, "").Replace(text)
		}
		mended = append(mended, key+`="`+text+`"`)
	}
	_, parameters, _ = mime.ParseMediaType(strings.Join(mended, ";")) // without parameters, a part is still read
	return strings.ToLower(strings.Trim(field[:end], `"`)), parameters
}

// nameCharset is the parameter in which field returns the charset of a file's name.
const nameCharset = "name-charset"
