package extract

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

// An archive is a collection of its members, keyed by their paths. It is read in
// two passes. The first lists the members, those of archives inside it too, and
// accounts for their sizes, so that a bomb is refused before its texts are
// unpacked. The second reads them. Nothing is emitted until the end, so that a
// passed limit leaves nothing behind.

// NamesArchive reports whether a name is that of a zip or a tar, compressed or not.
func NamesArchive(name string) bool {
	return formatOfName(withoutCompression(name)).list != nil
}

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

type archiveReader struct {
	*job
	members []member
	docs    []Document
	keys    map[string]bool
	bad     faults
}

func (j *job) readArchive(obj object, emit emitFunc) error {
	a := archiveReader{job: j, keys: map[string]bool{}}
	if err := a.list(obj, ""); err != nil {
		return err
	}
	for _, m := range a.members {
		if err := a.settle(m, a.readMember(m)); err != nil {
			return err
		}
	}
	for _, doc := range a.docs {
		if err := emit(doc); err != nil {
			return err
		}
	}
	if len(a.docs)+a.bad.count == 0 {
		return &Skipped{Reason: reasonEmptyArchive, Type: obj.format.fileType}
	}
	return a.bad.err()
}

// list adds an archive's members. folder is its own path, if it is itself a member.
func (a *archiveReader) list(archive object, folder string) error {
	if err := a.enter(archive); err != nil {
		return err
	}
	found, err := archive.format.list(&host{job: a.job, obj: archive})
	err = explain(archive, err)
	if failed, ok := errors.AsType[*Failed](err); ok && !failed.limit && len(found) > 0 {
		a.bad.add("after member "+quote(path.Join(folder, found[len(found)-1].path)), failed.Cause, failed.Fix)
	} else if err != nil {
		return err
	}
	a.memberCount += len(found)
	if a.memberCount > unzip.MaxMembers {
		return &Failed{Cause: unzip.ErrTooManyMembers.Cause, Fix: unzip.ErrTooManyMembers.Fix, limit: true}
	}
	for _, m := range found {
		m.path, m.archive = path.Join(folder, m.path), archive
		if a.excludes(m.path) {
			continue
		}
		if err := a.settle(m, a.add(m)); err != nil {
			return err
		}
	}
	return nil
}

// excludes leaves out the resource forks that macOS adds, whatever the filter says.
func (a *archiveReader) excludes(member string) bool {
	fork := strings.HasPrefix(path.Base(member), "._") || slices.Contains(strings.Split(member, "/"), "__MACOSX")
	return fork || a.in.Excludes != nil && a.in.Excludes(member)
}

func (a *archiveReader) add(m member) error {
	if m.expect != nil {
		if err := m.expect(); err != nil {
			return err
		}
	}
	if formatOfName(m.path).list != nil {
		obj, err := a.open(m)
		if err != nil {
			return err
		}
		if obj.format.list != nil {
			return a.list(obj, m.path)
		}
		m.unpack = func() ([]byte, error) { return obj.data, nil }
	}
	a.members = append(a.members, m)
	return nil
}

func (a *archiveReader) open(m member) (object, error) {
	data, err := m.unpack()
	if err != nil {
		return object{}, err
	}
	obj := object{name: m.path, depth: m.archive.depth + 1, attached: m.archive.attached, member: true}.holding(data)
	return a.identify(obj)
}

func (a *archiveReader) readMember(m member) error {
	obj, err := a.open(m)
	if err != nil {
		return err
	}
	return a.readInside(m.archive, obj, func(doc Document) error {
		if doc.Row == "" {
			doc.Title = cmp.Or(doc.Title, cleanLine(path.Base(m.path)))
			doc.Time = cmp.Or(doc.Time, m.modified)
		}
		doc.Row = a.key(m.path, doc)
		a.docs = append(a.docs, doc)
		return nil
	})
}

// settle records why a member gives no document. Only a limit on the whole object ends the reading.
func (a *archiveReader) settle(m member, err error) error {
	err = explain(m.archive, err)
	if skipped, ok := errors.AsType[*Skipped](err); ok {
		if !m.archive.attached {
			a.in.Notes.skip(*skipped)
		}
		return nil
	}
	if failed, ok := errors.AsType[*Failed](err); ok && !failed.limit {
		a.bad.add("member "+quote(m.path), failed.Cause, failed.Fix)
		return nil
	}
	return err
}

// key makes a row key of a member's path, which may repeat, be too long or hold anything.
func (a *archiveReader) key(member string, doc Document) string {
	key := member
	if doc.Row != "" {
		key += "#row=" + doc.Row
	}
	key = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return utf8.RuneError
		}
		return r
	}, key)
	const room = 32
	if len(key) > maxRowKeyLen-room {
		key = fmt.Sprintf("%s%.8x", shorten(key, maxRowKeyLen-2*room), sha256.Sum256([]byte(key)))
	}
	if a.keys[key] {
		key = fmt.Sprintf("%s (%d)", key, len(a.docs)+1)
	}
	a.keys[key] = true
	return key
}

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
