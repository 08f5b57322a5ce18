package largemsg

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxKeyLength is S3's limit. A server's refusal of a longer key can look
	// like an outage, and the record would be retried for ever.
	maxKeyLength = 1024
	// maxURILength fits such a key with every byte percent-encoded.
	maxURILength = 4 * maxKeyLength
)

// uri joins without escaping, as Java does.
func (c *Codec) uri(at Location) string {
	return c.cfg.Store.Scheme() + "://" + at.Bucket + "/" + at.Key
}

func splitURI(uri string) (scheme string, at Location, ok bool) {
	scheme, rest, ok := strings.Cut(uri, "://")
	at.Bucket, at.Key, _ = strings.Cut(rest, "/")
	return scheme, at, ok && isName(scheme) && isName(at.Bucket)
}

// parseURI reads the URI of a record. The key is percent-decoded, never cleaned.
func parseURI(uri string) (scheme string, at Location, err error) {
	scheme, at, ok := splitURI(uri)
	if ok && len(uri) <= maxURILength && at.Key != "" && !strings.ContainsAny(at.Key, "?#") {
		at.Key, err = url.PathUnescape(at.Key)
		if err == nil && len(at.Key) <= maxKeyLength && utf8.ValidString(at.Key) && !strings.ContainsFunc(at.Key, unicode.IsControl) {
			return scheme, at, nil
		}
	}
	return "", Location{}, errorf(ErrCorrupt, "the data is flagged as backed, but %.80q is no object URI", uri)
}

func parseBasePath(path, storeScheme string) (Location, error) {
	scheme, at, ok := splitURI(path)
	switch {
	case strings.Contains(at.Bucket, "@"):
		return Location{}, errorf(ErrConfig, "a base path cannot hold credentials; give them to the store's client")
	case !ok:
		return Location{}, errorf(ErrConfig, "path %q is not of the form %s://bucket/prefix/", path, storeScheme)
	case scheme != storeScheme:
		return Location{}, errorf(ErrConfig, "path %q must start with %s:// to match the store", path, storeScheme)
	case !utf8.ValidString(at.Key) || strings.ContainsFunc(at.Key, notInPrefix):
		return Location{}, errorf(ErrConfig, "path %q has a space, %%, ?, # or another character that readers of the URI would misread; choose a plainer prefix", path)
	case len(at.Key) > maxKeyLength/2:
		return Location{}, errorf(ErrConfig, "path %.80q leaves no room for a topic and an id; keep its prefix within %d bytes", path, maxKeyLength/2)
	case hasDotSegment(at.Key):
		return Location{}, errorf(ErrConfig, "path %q has a . or .. segment; spell the prefix out", path)
	}
	return at, nil
}

// locate turns a record's URI into a location that this codec may read.
func (c *Codec) locate(uri string) (Location, error) {
	scheme, at, err := parseURI(uri)
	if err != nil {
		return Location{}, err
	}
	covers := func(prefix Location) bool {
		return prefix.Bucket == at.Bucket && strings.HasPrefix(at.Key, prefix.Key)
	}
	// Some servers and proxies resolve "..", which would lead out of the prefix.
	if !slices.ContainsFunc(c.allowed, covers) || scheme != c.cfg.Store.Scheme() || hasDotSegment(at.Key) {
		return Location{}, errorf(ErrNotAllowed, "%q is outside the base path; add it to the allowed paths if its producer is trusted", uri)
	}
	return at, nil
}

func hasDotSegment(key string) bool {
	for segment := range strings.FieldsFuncSeq(key, func(r rune) bool { return r == '/' || r == '\\' }) {
		if isDotSegment(segment) {
			return true
		}
	}
	return false
}

func isDotSegment(s string) bool { return s == "." || s == ".." }

func isName(s string) bool {
	return s != "" && s[0] != '.' && !strings.ContainsFunc(s, notInName)
}

func notInName(r rune) bool {
	letter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	return !letter && (r < '0' || r > '9') && r != '.' && r != '_' && r != '-'
}

func notInPrefix(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune("%?#\"<>[\\]^`{|}", r)
}
