package extract

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

// member is a file in an archive.
type member struct {
	path     string
	modified time.Time
	// expect accounts for its size. It is nil where unpack takes no memory.
	expect func() error
	unpack func() ([]byte, error)

	archive object // that holds it
}

// lister finds an archive's members. With a *content.DamageError it may still return some.
type lister func(*host) ([]member, error)

func listZip(h *host) ([]member, error) {
	archive, err := unzip.Open(h.obj.data, h)
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(slices.Clone(archive.Members), func(f *zip.File) bool { return !f.Mode().IsRegular() })
	members := make([]member, len(files))
	for i, file := range files {
		members[i] = member{
			path: file.Name, modified: file.Modified.UTC(),
			expect: func() error { return archive.ExpectMember(file) },
			unpack: func() ([]byte, error) { return archive.ReadMember(file) },
		}
	}
	return h.decodePaths(members), nil
}

func listTar(h *host) ([]member, error) {
	var members []member
	data := bytes.NewReader(h.obj.data)
	for archive := tar.NewReader(data); len(members) <= unzip.MaxMembers; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return h.decodePaths(members), nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // no member is ever written to disk
			return h.decodePaths(members), content.Damaged("%w", err)
		case header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeGNUSparse:
			continue
		}
		// A member is a stretch of the archive, unless it has holes or is cut off.
		start := len(h.obj.data) - data.Len()
		stored := h.obj.data[start:][:min(header.Size, int64(data.Len()))]
		whole := int64(len(stored)) == header.Size && !isSparse(header)
		members = append(members, member{path: header.Name, modified: header.ModTime.UTC(), unpack: func() ([]byte, error) {
			if !whole {
				return nil, content.Damaged("the member is cut off, or is a sparse file")
			}
			return slices.Clip(stored), nil
		}})
	}
	return nil, unzip.ErrTooManyMembers
}

func isSparse(header *tar.Header) bool {
	return header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"]+header.PAXRecords["GNU.sparse.size"] != ""
}

// decodePaths cleans the members' paths. One that is not UTF-8 is in --encoding, or
// else in the code page that Windows gives zips in the West.
func (j *job) decodePaths(members []member) []member {
	for i, m := range members {
		if !utf8.ValidString(m.path) {
			m.path, _ = charset.Lookup(cmp.Or(j.opts.Encoding, "ibm850")).NewDecoder().String(m.path) // decoders replace what they cannot read
		}
		members[i].path = cmp.Or(path.Clean("/" + strings.ReplaceAll(m.path, `\`, "/"))[1:], "unnamed")
	}
	return members
}
