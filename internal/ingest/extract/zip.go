package extract

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/markup"
)

// maxZipMembers bounds the memory of a zip's directory, which is read at once.
const maxZipMembers = 100_000

// container is an opened zip that holds one document. Like a bufio.Scanner it
// keeps its first error, after which every member reads as empty.
type container struct {
	*job
	kind    string // for messages
	members map[string]*zip.File
	main    string // an Office file's main part
	err     error
}

func (c *container) fail(err error) { c.err = cmp.Or(c.err, err) }

// readZip lets the members decide the format, whatever the name has promised.
func (j *job) readZip(obj object, emit emitFunc) error {
	c, err := j.openZip(obj)
	if err != nil {
		return err
	}
	for _, f := range formats {
		if f.unzip != nil && (c.has(f.part) && c.main == "" || strings.HasPrefix(c.main, f.part)) {
			c.kind = f.name
			page := f.unzip(c)
			if c.err != nil {
				return c.err
			}
			return emitPage(page, emit)
		}
	}
	switch {
	case c.main != "":
		return &Skipped{Reason: reasonFormat}
	case formatOfName(obj.name).isBinary():
		return corrupt(c.kind, errors.New("it is a zip without a document in it"))
	}
	return &Skipped{Reason: reasonArchive}
}

func (j *job) openZip(obj object) (*container, error) {
	if err := j.enter(obj); err != nil {
		return nil, err
	}
	c := &container{job: j, kind: obj.format.name, members: map[string]*zip.File{}}
	if bytes.Count(obj.data, []byte("PK\x01\x02")) > maxZipMembers {
		return nil, &Failed{Cause: fmt.Sprintf("the %s has more than %d parts", c.kind, maxZipMembers), Fix: "split it or exclude the object", limit: true}
	}
	archive, err := zip.NewReader(bytes.NewReader(obj.data), int64(len(obj.data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no member is ever written to disk
		return nil, corrupt(c.kind, err)
	}
	for _, member := range archive.File {
		if !member.FileInfo().IsDir() {
			c.members[memberKey(member.Name)] = member
		}
	}
	c.main = c.officeMainPart()
	return c, c.err
}

// memberKey forgives the letter case and the backslashes of careless writers.
func memberKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func (c *container) has(name string) bool { return c.members[memberKey(name)] != nil }

// checkSizes refuses members that together pass the limit before any is unpacked.
// Their stated sizes can be trusted, as archive/zip reads no further.
func (c *container) checkSizes(names ...string) error {
	left := c.unpacked
	for _, name := range names {
		if member := c.members[memberKey(name)]; member != nil {
			left -= statedSize(member)
		}
		if left < 0 {
			return c.tooLarge()
		}
	}
	return nil
}

func statedSize(member *zip.File) int64 { return int64(min(member.UncompressedSize64, math.MaxInt64)) }

// text returns a member as UTF-8.
func (c *container) text(name string) (text []byte) {
	if c.err == nil {
		text, c.err = c.unpackMember(name)
	}
	return text
}

func (c *container) unpackMember(name string) ([]byte, error) {
	const (
		encryptedFlag = 1
		maxRatio      = 1040 // deflate cannot do better
	)
	member := c.members[memberKey(name)]
	if member == nil {
		return nil, corrupt(c.kind, fmt.Errorf("its part %s is missing", quote(name)))
	}
	if member.Flags&encryptedFlag != 0 {
		return nil, encrypted(c.kind)
	}
	if err := cmp.Or(c.check(), c.checkSizes(name)); err != nil {
		return nil, err
	}
	damaged := func(err error) error { return corrupt(c.kind, fmt.Errorf("part %s: %w", quote(name), err)) }
	if member.UncompressedSize64/maxRatio > member.CompressedSize64 {
		return nil, damaged(zip.ErrFormat)
	}
	if err := c.spend(statedSize(member)); err != nil {
		return nil, err
	}
	r, err := member.Open()
	if err != nil {
		return nil, damaged(err)
	}
	defer r.Close()
	data := bytes.NewBuffer(make([]byte, 0, statedSize(member)+bytes.MinRead))
	if _, err := data.ReadFrom(r); err != nil {
		return nil, damaged(err)
	}
	return c.decode(data.Bytes(), declaredCharset(data.Bytes()))
}

// scan visits the XML tokens of a member.
func (c *container) scan(name string, visit func(markup.Token)) {
	c.fail(explainXML(markup.ScanXML(c.text(name), c.check, visit)))
}

// elements visits the start tags of one name in a member that a document may
// lack. They list members, so there cannot rightly be more of them.
func (c *container) elements(member, name string, visit func(markup.Token)) {
	if !c.has(member) {
		return
	}
	left := maxZipMembers
	c.scan(member, func(t markup.Token) {
		if starts(t, name) && left > 0 {
			left--
			visit(t)
		}
	})
}

// title returns the first Dublin Core title in a metadata member, if there is one.
func (c *container) title(member string) string {
	if !c.has(member) {
		return ""
	}
	var (
		title  []byte
		inside bool
	)
	c.scan(member, func(t markup.Token) {
		if t.Kind != markup.Text {
			inside = starts(t, "title") && len(title) == 0
		} else if inside {
			title = append(title, t.Text...)
		}
	})
	return string(title)
}

func starts(t markup.Token, name string) bool {
	return t.Kind == markup.Start && t.Name == name
}
