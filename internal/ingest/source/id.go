package source

import (
	"fmt"
	"math"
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

// IsID reports whether a source could give an object this id.
func IsID(id string) bool {
	_, ok := parseID(id)
	return ok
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
		head := name[:min(len(name), len(escapeMark)+2)]
		ambiguous := unescape(head) != head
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

// escapes holds those of NUL and of the bytes past ASCII, so an escape can never hide a slash or a dot.
var escapes = func() *strings.Replacer {
	pairs := []string{escapeMark + "00", "\x00"}
	for b := utf8.RuneSelf; b <= math.MaxUint8; b++ {
		pairs = append(pairs, fmt.Sprintf("%s%02X", escapeMark, b), string([]byte{byte(b)}))
	}
	return strings.NewReplacer(pairs...)
}()

func unescape(text string) string {
	if !strings.Contains(text, escapeMark) {
		return text // without the copy that Replace makes
	}
	return escapes.Replace(text)
}
