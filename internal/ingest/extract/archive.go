package extract

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

// An archive is a collection of its members, keyed by their paths. It is read in
// two passes. The first lists the members, those of archives inside it too, and
// accounts for their sizes, so that a bomb is refused before its texts are
// unpacked. The second reads them.

// NamesArchive reports whether a name is that of a zip or a tar, compressed or not.
func NamesArchive(name string) bool {
	return formatOfName(withoutCompression(name)).list != nil
}

// maxMemberLen bounds a path, which each row of the member carries.
const maxMemberLen = 1024

type archiveReader struct {
	parts

	members []member
	keys    map[string]bool
}

func (j *job) readArchive(obj object, emit emitFunc) error {
	a := archiveReader{parts: parts{job: j, emit: emit}, keys: map[string]bool{}}
	if err := a.list(obj, ""); err != nil {
		return err
	}
	for _, m := range a.members {
		if err := a.settle(m, a.readMember(m)); err != nil {
			return err
		}
	}
	if a.count+a.bad.Count == 0 {
		return &Skipped{Reason: reasonEmptyArchive, Type: obj.format.fileType}
	}
	return a.end()
}

// list adds an archive's members. folder is its own path, if it is itself a member.
func (a *archiveReader) list(archive object, folder string) error {
	if err := a.enter(archive); err != nil {
		return err
	}
	found, err := archive.format.list(&host{job: a.job, obj: archive})
	err = explain(archive, err)
	if err != nil && len(found) > 0 {
		err = a.bad.blame("after member "+quote(path.Join(folder, found[len(found)-1].path)), err)
	}
	if err != nil {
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
		if err := a.settle(m, a.enlist(m)); err != nil {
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

// enlist adds a member, or the members of one that is an archive.
func (a *archiveReader) enlist(m member) error {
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
		doc.Member = shorten(path.Join(m.path, doc.Member), maxMemberLen)
		return a.add(doc)
	})
}

// settle records why a member gives no document. Only a limit on the whole object ends the reading.
func (a *archiveReader) settle(m member, err error) error {
	err = explain(m.archive, err)
	if skipped, ok := errors.AsType[*Skipped](err); ok {
		if !m.archive.attached {
			a.in.Notes.skip(*skipped, shorten(m.path, maxMemberLen))
		}
		return nil
	}
	return a.bad.blame("member "+quote(m.path), err)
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
	for taken, n := key, a.count+1; a.keys[key]; n++ {
		key = fmt.Sprintf("%s (%d)", taken, n)
	}
	a.keys[key] = true
	return key
}
