// Package office reads the documents that are zips: Office Open XML, OpenDocument and EPUB.
package office

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

// maxPartDepth bounds parts inside parts. A text box in a chart in a drawing on a sheet takes four.
const maxPartDepth = 16

// container is a zip that holds one document. Like a bufio.Scanner it keeps
// its first error, after which every part reads as empty.
type container struct {
	*unzip.Archive
	host content.Host
	err  error

	visited   map[string]bool
	depth     int
	losses    []loss
	pictures  bool // it has content that is not text
	partTypes partTypes
}

// loss is a damaged part that the document can do without.
type loss struct {
	part  string
	cause error
}

func newContainer(archive *unzip.Archive, host content.Host) *container {
	return &container{Archive: archive, host: host, visited: map[string]bool{}}
}

func (c *container) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *container) check() error {
	if c.err != nil {
		return c.err
	}
	return c.host.Check()
}

// damagedPart wraps the cause, which is all that once keeps.
func damagedPart(part, cause string) error {
	return content.Damaged("part %.60q: %w", part, errors.New(cause))
}

// About what these take in memory, besides their text.
const (
	stringSize  = 16
	cellSize    = 24
	rowSize     = 32
	contentSize = 256
)

// afford accounts for things that take far more memory than the XML that asks for them.
func (c *container) afford(count, size int) bool {
	if count > 0 && c.err == nil {
		c.err = c.host.Spend(int64(count) * int64(size))
	}
	return c.err == nil
}

// bytes returns a part as it is stored.
func (c *container) bytes(part string) (data []byte) {
	if !c.Has(part) {
		c.fail(damagedPart(part, "it is missing"))
	}
	if c.err == nil {
		data, c.err = c.Read(part)
	}
	return data
}

var charsetDeclaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:encoding|charset)\s*=\s*["']?([\w.:-]+)`)
})

// text returns a part as UTF-8.
func (c *container) text(part string) []byte {
	data := c.bytes(part)
	if c.err != nil {
		return nil
	}
	var declared string
	if !utf8.Valid(data) {
		if found := charsetDeclaration().FindSubmatch(data[:min(len(data), 4096)]); found != nil {
			declared = string(found[1])
		}
	}
	data, c.err = c.host.Decode(data, declared)
	return data
}

// embedded returns the content of a part that is a file in its own right. Its name tells its format.
func (c *container) embedded(part, name string) (found content.Content) {
	if data := c.bytes(part); c.err == nil {
		found, c.err = c.host.Embed(name, data, "")
	}
	return found
}

// once reads a part whose damage loses only itself, unless it was read before.
func (c *container) once(part string, read func()) {
	if c.err != nil || !c.claim(part) {
		return
	}
	if c.depth == maxPartDepth {
		c.lose(part, errors.New("it lies inside too many other parts"))
		return
	}
	c.depth++
	read()
	c.depth--
	if damage, ok := errors.AsType[*content.DamageError](c.err); ok {
		c.err = nil
		c.lose(part, cmp.Or(errors.Unwrap(damage.Cause), damage.Cause))
	}
}

// claim reports whether this is the first visit to a part.
func (c *container) claim(part string) bool {
	key := strings.ToLower(part)
	first := !c.visited[key]
	c.visited[key] = true
	return first
}

// scanOptional scans a part that a document may lack.
func (c *container) scanOptional(part string, visit visitor) {
	if c.Has(part) {
		c.once(part, func() { c.scan(part, visit) })
	}
}

func (c *container) lose(part string, cause error) {
	c.losses = append(c.losses, loss{fmt.Sprintf("part %.60q", part), cause})
}

// verdict ends the reading. Asides alone do not make up for damage or for
// pictures: a scan with page numbers is still a scan.
func (c *container) verdict(hasBody bool) error {
	switch {
	case c.err != nil:
		return c.err
	case !hasBody && len(c.losses) > 0:
		return content.Damaged("%s: %w", c.losses[0].part, c.losses[0].cause)
	case !hasBody && c.pictures:
		return content.ErrNoText
	}
	for _, lost := range c.losses {
		c.host.Lose(lost.part, lost.cause)
	}
	return nil
}

// document returns what was found, or the verdict against it.
func (c *container) document(found content.Content) (content.Content, error) {
	if err := c.verdict(hasBody(found)); err != nil {
		return content.Content{}, err
	}
	return found, nil
}

// workbook is like document.
func (c *container) workbook(found content.Workbook) (content.Workbook, error) {
	filled := slices.ContainsFunc(found.Sheets, func(sheet content.Sheet) bool { return len(sheet.Rows) > 0 || hasBody(sheet.Rest) })
	if err := c.verdict(filled); err != nil {
		return content.Workbook{}, err
	}
	return found, nil
}

func hasBody(found content.Content) bool {
	return slices.ContainsFunc(found.Body(), func(stretch []byte) bool { return len(bytes.TrimSpace(stretch)) > 0 })
}

// resolve finds the part that a link in another part points to.
func resolve(archive *unzip.Archive, from, link string) string {
	link, _, _ = strings.Cut(strings.ReplaceAll(link, `\`, "/"), "#")
	if !strings.HasPrefix(link, "/") {
		link = path.Join(path.Dir(from), link)
	}
	if unescaped, err := url.PathUnescape(link); err == nil && !archive.Has(link) {
		link = unescaped
	}
	return strings.TrimPrefix(link, "/")
}
