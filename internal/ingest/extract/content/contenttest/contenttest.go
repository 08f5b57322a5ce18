// Package contenttest lets a reader be tested without the extraction around it.
package contenttest

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// The errors of a Host whose limits are passed.
var (
	ErrTooLarge = errors.New("unpacks to too much")
	ErrTooSlow  = errors.New("takes too many steps")
)

// Host allows 64 MiB and ten million checks.
type Host struct {
	// Read reads an embedded file. If it is nil, the file's content is its name in brackets.
	Read func(name string, data []byte) (content.Content, error)
	// Embedded holds the files that the reader has found, by name.
	Embedded map[string][]byte
	// Lost holds "part: cause" for each part that it has reported.
	Lost []string

	spent, checks int64
}

// Check implements content.Host.
func (h *Host) Check() error {
	h.checks++
	if h.checks > 10_000_000 {
		return ErrTooSlow
	}
	return nil
}

// Spend implements content.Host.
func (h *Host) Spend(n int64) error {
	if n < 0 || n > 64<<20-h.spent {
		return ErrTooLarge
	}
	h.spent += n
	return nil
}

// Decode implements content.Host.
func (h *Host) Decode(data []byte, declared string) ([]byte, error) {
	text, _, err := charset.Decode(data, declared, "windows-1252")
	return text, err
}

// Embed implements content.Host.
func (h *Host) Embed(name string, data []byte, _ string) (content.Content, error) {
	if h.Embedded == nil {
		h.Embedded = map[string][]byte{}
	}
	h.Embedded[name] = slices.Clone(data)
	if h.Read != nil {
		return h.Read(name, data)
	}
	return content.Content{Text: []byte("[" + name + "]")}, nil
}

// Lose implements content.Host.
func (h *Host) Lose(part string, cause error) { h.Lost = append(h.Lost, part+": "+cause.Error()) }

// Marked checks that content is well formed, and returns its text with asides
// between « and », and a § where a page begins.
func Marked(t testing.TB, c content.Content) string {
	t.Helper()
	var edges []int
	marks := map[int]string{}
	for _, aside := range c.Asides {
		edges = append(edges, aside.Start, aside.End)
		marks[aside.End] += "»"
	}
	for _, page := range c.Pages {
		marks[page] += "§"
	}
	for _, aside := range c.Asides {
		marks[aside.Start] += "«"
	}
	if !utf8.Valid(c.Text) || !slices.IsSorted(edges) || !slices.IsSorted(c.Pages) {
		t.Fatalf("malformed content: asides %v and pages %v in %q", c.Asides, c.Pages, c.Text)
	}
	var out strings.Builder
	for at, r := range string(c.Text) {
		out.WriteString(marks[at])
		out.WriteRune(r)
		delete(marks, at)
	}
	out.WriteString(marks[len(c.Text)])
	delete(marks, len(c.Text))
	if len(marks) > 0 {
		t.Fatalf("offsets inside a character or outside the text: %v in %q", marks, c.Text)
	}
	return out.String()
}
