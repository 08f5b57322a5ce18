package source

import (
	"encoding/hex"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	fileScheme = "file://"
	s3Scheme   = "s3://"
	maxKeySize = 1024
	// escapeMark and two hex digits stand for a byte that an id cannot hold.
	escapeMark = "\uFFFD"
)

// location is what an id names: a key in a bucket or, without a bucket, an
// absolute path. The path holds the real bytes, without escapes.
type location struct {
	bucket string
	path   string
}

func (l location) id() string {
	if l.bucket == "" {
		return fileScheme + escape(l.path)
	}
	return s3Scheme + l.bucket + "/" + escape(l.path)
}

// parseID accepts only the one spelling that a listing gives, so no object has
// two ids and no path can climb with "..".
func parseID(id string) (l location, ok bool) {
	if rest, isFile := strings.CutPrefix(id, fileScheme); isFile {
		l.path = unescape(rest)
		ok = path.IsAbs(l.path) && path.Clean(l.path) == l.path && !strings.Contains(l.path, "\x00") && escape(l.path) == rest
	} else if rest, isS3 := strings.CutPrefix(id, s3Scheme); isS3 {
		bucket, key, _ := strings.Cut(rest, "/")
		l = location{bucket, unescape(key)}
		ok = bucket != "" && isObjectKey(l.path) && escape(l.path) == key
	}
	return l, ok
}

// isObjectKey is false for folder markers.
func isObjectKey(key string) bool { return key != "" && !strings.HasSuffix(key, "/") }

func checkBucket(bucket string) error {
	if err := s3utils.CheckValidBucketName(bucket); err != nil {
		return fmt.Errorf("%q is not a bucket name (%s)", bucket, strings.ToLower(err.Error()))
	}
	return nil
}

// escape makes a name valid UTF-8 without NUL, reversibly. Each offending byte
// becomes U+FFFD and its value in hex. A U+FFFD in the name itself is escaped
// only where it would read as such an escape.
func escape(name string) string {
	if utf8.ValidString(name) && !strings.Contains(name, "\x00") && !strings.Contains(name, escapeMark) {
		return name
	}
	var out strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		_, ambiguous := leadingEscape(name)
		if r == 0 || r == utf8.RuneError && size == 1 || ambiguous {
			for _, b := range []byte(name[:size]) {
				fmt.Fprintf(&out, "%s%02X", escapeMark, b)
			}
		} else {
			out.WriteString(name[:size])
		}
		name = name[size:]
	}
	return out.String()
}

func unescape(text string) string {
	if !strings.Contains(text, escapeMark) {
		return text
	}
	var out strings.Builder
	for text != "" {
		b, size := text[0], 1
		if escaped, ok := leadingEscape(text); ok {
			b, size = escaped, len(escapeMark)+2
		}
		out.WriteByte(b)
		text = text[size:]
	}
	return out.String()
}

// leadingEscape reads an escape at the start of text. Only NUL and bytes past
// ASCII have one, so an escape can never hide a slash or a dot.
func leadingEscape(text string) (byte, bool) {
	rest, ok := strings.CutPrefix(text, escapeMark)
	if !ok || len(rest) < 2 || rest[:2] != strings.ToUpper(rest[:2]) {
		return 0, false
	}
	value, err := hex.DecodeString(rest[:2])
	if err != nil {
		return 0, false
	}
	return value[0], value[0] == 0 || value[0] >= utf8.RuneSelf
}
