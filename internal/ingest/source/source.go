// Package source lists and reads the objects of folders and S3 prefixes.
//
// An object's id is its location, unescaped: s3://bucket/key or
// file:///abs/path. Ids are always valid UTF-8 and never hold NUL.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Source is a folder, a file, a bucket, or a folder or object in a bucket.
// Sources that name the same place in different spellings are equal.
type Source struct {
	root location
}

var schemePattern = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)://`)

// Parse reads a path, a file:// location or s3://bucket/prefix. The place need
// not exist. A prefix ends at a slash, as a path does: s3://b/docs holds docs
// and docs/a, but not docs2/a.
func Parse(arg string) (Source, error) {
	if arg == "" {
		return Source{}, errors.New("the source is empty: name a folder, a file or s3://BUCKET/PREFIX")
	}
	scheme := schemePattern.FindString(arg)
	var root location
	var err error
	switch rest := arg[len(scheme):]; strings.ToLower(scheme) {
	case "":
		root, err = parsePath(arg)
	case fileScheme:
		root, err = parseFileURL(rest)
	case s3Scheme, "s3a://":
		root, err = parsePrefix(rest)
	default:
		// Only the scheme is quoted: the rest may be a signed URL.
		return Source{}, fmt.Errorf("cannot read a %s source: name a folder, a file or s3://BUCKET/PREFIX (the server goes in --s3-endpoint)", scheme)
	}
	if err != nil {
		return Source{}, fmt.Errorf("invalid source: %w", err)
	}
	return Source{root}, nil
}

// ParseAll parses several sources and drops repeats.
func ParseAll(args []string) ([]Source, error) {
	var sources []Source
	for _, arg := range args {
		s, err := Parse(arg)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(sources, s) {
			sources = append(sources, s)
		}
	}
	return sources, nil
}

func parsePath(path string) (location, error) {
	if strings.Contains(path, "\x00") {
		return location{}, fmt.Errorf("%q holds a NUL byte, which no path can", path)
	}
	absolute, err := filepath.Abs(path)
	return location{path: absolute}, err
}

func parseFileURL(rest string) (location, error) {
	if path, ok := strings.CutPrefix(rest, "localhost/"); ok {
		rest = "/" + path
	}
	if !strings.HasPrefix(rest, "/") {
		return location{}, fmt.Errorf("%q is not absolute: write file:///abs/path with three slashes, or a plain path", fileScheme+rest)
	}
	return parsePath(unescape(rest))
}

func parsePrefix(rest string) (location, error) {
	bucket, prefix, _ := strings.Cut(rest, "/")
	if strings.ContainsAny(bucket, "@:") {
		return location{}, errors.New("s3:// is followed by the bucket alone: the server goes in --s3-endpoint and keys in --s3-access-key and --s3-secret-key")
	}
	if err := checkBucket(bucket); err != nil {
		return location{}, fmt.Errorf("%w: write s3://BUCKET/PREFIX", err)
	}
	if strings.HasSuffix(rest, "//") {
		return location{}, fmt.Errorf("%q ends in two slashes: remove one", s3Scheme+rest)
	}
	prefix = unescape(strings.TrimSuffix(prefix, "/"))
	if len(prefix) > maxKeySize {
		return location{}, fmt.Errorf("the prefix is longer than any key can be (%d bytes)", maxKeySize)
	}
	return location{bucket, prefix}, nil
}

// String is the canonical form, which Parse reads back to the same source. For
// a single object it is that object's id.
func (s Source) String() string {
	if s.IsS3() && s.root.path == "" {
		return s3Scheme + s.root.bucket
	}
	return s.root.id()
}

// IsS3 reports whether the source is in a bucket.
func (s Source) IsS3() bool { return s.root.bucket != "" }

// Bucket names the source's bucket, or is "".
func (s Source) Bucket() string { return s.root.bucket }

// Contains reports whether the object with this id lies in the source. It looks
// at the names alone.
func (s Source) Contains(id string) bool {
	l, ok := parseID(id)
	return ok && s.holds(l)
}

// PathOf returns an object's path below the source, for people to read. If the
// source is that object, it is its name.
func (s Source) PathOf(id string) string {
	l, _ := parseID(id)
	relative, _ := s.relative(l)
	return strings.ToValidUTF8(cmp.Or(strings.TrimLeft(relative, "/"), lastElement(l.path)), "\uFFFD")
}

func (s Source) holds(l location) bool {
	_, ok := s.relative(l)
	return ok
}

// relative returns l's path below the source, which is empty for the source
// itself.
func (s Source) relative(l location) (string, bool) {
	rest, ok := strings.CutPrefix(l.path, s.root.path)
	switch {
	case !ok || l.bucket != s.root.bucket || s == Source{}:
		return "", false
	case rest == "" || s.root.path == "" || s.root == location{path: "/"}:
		return rest, true
	default:
		return strings.CutPrefix(rest, "/")
	}
}

// missing is the error for a folder or file that is not there. It spots the two
// spellings that people expect to work.
func (s Source) missing() error {
	fix := "check the path, and that its disk is mounted"
	if strings.ContainsAny(s.root.path, "*?") {
		fix = "name the folder, and put the pattern in --include"
	} else if decoded, err := url.PathUnescape(s.root.path); err == nil && decoded != s.root.path {
		if _, err := os.Stat(decoded); err == nil {
			fix = "write the path without % escapes"
		}
	}
	return classify(ErrNoSource, "%s does not exist: %s", escape(s.root.path), fix)
}
