// Package rtf reads the text of Rich Text Format files.
//
// A file is a tree of groups in braces. A group inherits its parent's state, and
// its first control word may name a destination for its text, such as a footnote.
package rtf

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/markup"
	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// maxDepth is far above the dozen levels that word processors write.
const maxDepth = 10_000

// group is the state that ends with a closing brace.
type group struct {
	out      *content.Builder // nil where text is dropped
	outer    *content.Builder // what out was, where an inner group may take it up again
	font     int
	fallback int // how many characters follow each \u for readers without Unicode

	fontTable, deleted, raised bool
	rtfOnly                    bool // stands in for a tag of the encapsulated HTML
}

type reader struct {
	scanner
	group

	host    content.Host
	parents []group

	// Notes, text boxes and objects are anchored inside sentences, so they follow the body.
	body, notes, margins content.Builder
	title, author        content.Builder
	created, saved       time.Time
	property             content.Builder // the name of a shape's property

	codePage, defaultFont int
	fontPages             map[int]int
	pending               []byte // letters that wait for the rest of a multi-byte character
	surrogate             rune
	toSkip                int  // what is left of a \u's fallback
	wasRaised             bool // of the last text

	fromHTML, fromText bool // Outlook made it from a mail's body
	hasPicture         bool
	objectHadText      bool
}

// Read returns the body, then notes, comments, text boxes and embedded
// objects, and then headers and footers as an aside.
func Read(data []byte, host content.Host) (content.Content, error) {
	data = bytes.TrimLeft(data, "\uFEFF \t\r\n")
	if !bytes.HasPrefix(data, []byte(`{\rt`)) {
		return content.Content{}, content.Damaged(`it does not begin with {\rtf`)
	}
	r := &reader{host: host, codePage: ole.Western, fontPages: map[int]int{}}
	r.rest = data
	r.group = group{out: &r.body, font: defaultFont, fallback: 1}
	if err := r.readGroups(); err != nil {
		return content.Content{}, err
	}
	if len(r.parents) > 0 && !bytes.HasSuffix(bytes.TrimRight(data, "\x00 \t\r\n"), []byte("}")) {
		host.Lose("the end", errors.New("the file is cut off"))
	}
	return r.content()
}

func (r *reader) readGroups() error {
	// What follows the outermost group is padding, unless a stray brace has closed it before the last paragraph.
	afterLastParagraph := len(r.rest) - bytes.LastIndex(r.rest, []byte(`\par`))
	for {
		if err := r.host.Check(); err != nil {
			return err
		}
		var err error
		switch t := r.next(); t.kind {
		case endOfFile:
			r.flush()
			return nil
		case openBrace:
			err = r.open()
		case closeBrace:
			r.close()
			if len(r.parents) == 0 && len(r.rest) < afterLastParagraph {
				return nil
			}
		case letters:
			skipped := min(r.toSkip, len(t.data))
			r.toSkip -= skipped
			r.pending = append(r.pending, t.data[skipped:]...)
		case control:
			err = r.control(t)
		case rawData:
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) open() error {
	if len(r.parents) == maxDepth {
		return &content.LimitError{Cause: fmt.Sprintf("its groups are nested over %d deep", maxDepth), Fix: "save it again from a word processor"}
	}
	r.flush()
	r.toSkip = 0
	r.parents = append(r.parents, r.group)

	// A star marks a destination that readers skip unless they know it.
	start := r.scanner
	if t := r.next(); t.kind != control || string(t.data) != "*" {
		r.scanner = start
		return nil
	}
	start = r.scanner
	if t := r.next(); t.kind == control {
		if known, err := r.destination(t.data); known {
			return err
		}
	}
	r.scanner = start
	return r.skipGroup(nil)
}

func (r *reader) close() {
	r.flush()
	r.toSkip = 0
	if last := len(r.parents) - 1; last >= 0 {
		r.group, r.parents = r.parents[last], r.parents[:last]
	}
}

// skipGroup moves past the end of the open group. It shows visit, if there is one, the tokens on the way.
func (r *reader) skipGroup(visit func(token)) error {
	for depth := 1; depth > 0; {
		if err := r.host.Check(); err != nil {
			return err
		}
		switch t := r.next(); {
		case t.kind == endOfFile:
			return nil
		case t.kind == openBrace:
			depth++
		case t.kind == closeBrace:
			depth--
		case visit != nil:
			visit(t)
		}
	}
	r.close()
	return nil
}

func (r *reader) content() (content.Content, error) {
	out := &r.body
	if r.fromHTML {
		page, err := markup.HTML(r.body.Bytes(), r.host.Check)
		if err != nil {
			return content.Content{}, err
		}
		out = &content.Builder{}
		out.Append(page)
	}
	out.Paragraph()
	out.Append(r.notes.Content(content.Properties{}))
	out.Paragraph()
	out.AppendAside(r.margins.Content(content.Properties{}))
	if len(out.Bytes()) == 0 && r.hasPicture {
		return content.Content{}, content.ErrNoText
	}
	return out.Content(content.Properties{
		Title:  string(r.title.Bytes()),
		Author: string(r.author.Bytes()),
		Time:   cmp.Or(r.saved, r.created),
	}), nil
}

// readTime reads a group such as {\creatim\yr2024\mo3\dy5}. It names no zone, so UTC stands in.
func (r *reader) readTime(into *time.Time) error {
	var year, month, day, hour, minute int
	fields := map[string]*int{"yr": &year, "mo": &month, "dy": &day, "hr": &hour, "min": &minute}
	err := r.skipGroup(func(t token) {
		if field := fields[string(t.data)]; field != nil {
			*field = t.value
		}
	})
	// Writers put in the year 0 or 1601 for "never".
	if t := time.Date(year, time.Month(month), day, hour, minute, 0, 0, time.UTC); t.Year() > 1970 && t.Year() <= 9999 {
		*into = t
	}
	return err
}
