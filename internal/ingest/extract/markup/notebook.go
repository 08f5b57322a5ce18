package markup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// Notebook reads a Jupyter notebook of nbformat 3 or 4: its Markdown, its code
// as it is, and its textual outputs as asides. It holds one value at a time,
// since most of a notebook is pictures.
func Notebook(text []byte, check content.Check) (content.Content, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return content.Content{}, nil
	}
	n := notebook{json: json.NewDecoder(bytes.NewReader(text))}
	n.check = func() error {
		n.stopped = check()
		return n.stopped
	}
	err := n.object(n.member)
	switch {
	case n.stopped != nil:
		return content.Content{}, n.stopped
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return content.Content{}, content.Damaged("its JSON is cut short")
	case err != nil:
		line := 1 + bytes.Count(text[:n.json.InputOffset()], []byte("\n"))
		return content.Content{}, content.Damaged("invalid JSON from line %d on: %w", line, err)
	case len(bytes.TrimSpace(text[n.json.InputOffset():])) > 0:
		return content.Content{}, content.Damaged("more text follows its JSON")
	case !n.hasCells:
		return content.Content{}, content.Damaged("it has no list of cells")
	}
	n.properties.Title = cmp.Or(n.properties.Title, n.heading)
	return n.out.Content(n.properties), nil
}

type notebook struct {
	json    *json.Decoder
	check   content.Check
	stopped error // by check

	out        content.Builder
	properties content.Properties
	heading    string
	hasCells   bool
}

// member reads a member of the notebook, or of one of nbformat 3's worksheets.
func (n *notebook) member(name string) error {
	switch name {
	case "worksheets":
		n.hasCells = true
		return n.array(func() error { return n.object(n.cells) })
	case "metadata":
		return n.object(n.metadata)
	}
	return n.cells(name)
}

func (n *notebook) cells(name string) error {
	if name != "cells" {
		return n.skip()
	}
	n.hasCells = true
	return n.array(n.cell)
}

func (n *notebook) metadata(name string) error {
	switch name {
	case "title":
		return n.json.Decode((*multiline)(&n.properties.Title))
	case "authors":
		var authors []struct{ Name string }
		err := n.json.Decode(&authors)
		if _, misshapen := errors.AsType[*json.UnmarshalTypeError](err); misshapen {
			return nil // metadata is the user's to shape
		}
		for _, author := range authors {
			n.properties.Author = addAuthor(n.properties.Author, author.Name)
		}
		return err
	}
	return n.skip()
}

func (n *notebook) cell() error {
	var (
		kind, source multiline
		outputs      content.Builder
	)
	err := n.object(func(name string) error {
		switch name {
		case "cell_type":
			return n.json.Decode(&kind)
		case "source", "input":
			return n.json.Decode(&source)
		case "outputs":
			return n.array(func() error { return n.output(&outputs) })
		}
		return n.skip()
	})
	if err != nil {
		return err
	}
	if kind == "heading" {
		kind, source = "markdown", "# "+source
	}
	part := content.Content{Text: bytes.TrimSpace([]byte(source))}
	// Quarto and others keep front matter in a raw cell.
	if kind == "markdown" || kind == "raw" && hasPrefix(part.Text, "---\n") {
		var m markdown
		if part, err = m.read([]byte(source), n.check); err != nil {
			return err
		}
		n.heading = cmp.Or(n.heading, m.heading, part.Title)
	}
	n.out.Append(part)
	n.out.Paragraph()
	n.out.AppendAside(outputs.Content(content.Properties{}))
	n.out.Paragraph()
	return nil
}

// terminalCodes colour tracebacks and logs.
var terminalCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]") })

// output writes one form of a result, which may come in several.
func (n *notebook) output(out *content.Builder) error {
	var (
		plain, page, prose, failure, reason multiline
		isWidget                            bool
	)
	form := func(name string) error {
		switch name {
		case "text", "text/plain":
			return n.json.Decode(&plain)
		case "html", "text/html":
			return n.json.Decode(&page)
		case "text/markdown":
			return n.json.Decode(&prose)
		case "ename":
			return n.json.Decode(&failure)
		case "evalue":
			return n.json.Decode(&reason)
		case "application/vnd.jupyter.widget-view+json":
			isWidget = true
		}
		return n.skip()
	}
	err := n.object(func(name string) error {
		if name == "data" {
			return n.object(form)
		}
		return form(name)
	})
	var part content.Content
	switch {
	case err != nil, isWidget:
	case failure != "":
		part.Text = []byte(failure + ": " + reason)
	case prose != "":
		part, err = Markdown([]byte(prose), n.check)
	case plain != "" && !isPlaceholder(string(plain)):
		part.Text = []byte(plain)
	case page != "":
		part, err = HTML([]byte(page), n.check)
	}
	out.WriteLine(bytes.TrimSpace(terminalCodes().ReplaceAll(part.Text, nil)))
	return err
}

// isPlaceholder spots what Python prints for an object that has no text, such as <Figure size 640x480 with 1 Axes>.
func isPlaceholder(result string) bool {
	result = strings.Trim(result, "[]")
	return strings.HasPrefix(result, "<") && strings.HasSuffix(result, ">") && strings.Count(result, "<") == 1
}

// object calls member for each name, to read the value.
func (n *notebook) object(member func(name string) error) error {
	return n.each('{', func() error {
		token, err := n.json.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		return member(name)
	})
}

func (n *notebook) array(element func() error) error { return n.each('[', element) }

// each takes null for an empty object or array.
func (n *notebook) each(open json.Delim, item func() error) error {
	token, err := n.json.Token()
	if err != nil || token == nil {
		return err
	}
	if token != open {
		return errors.New("a notebook has " + open.String() + " here")
	}
	for n.json.More() {
		if err := n.check(); err != nil {
			return err
		}
		if err := item(); err != nil {
			return err
		}
	}
	_, err = n.json.Token()
	return err
}

func (n *notebook) skip() error { return n.json.Decode(new(skipped)) }

type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// multiline is a string, which a notebook may hold as a list of lines. Any other value is empty.
type multiline string

func (m *multiline) UnmarshalJSON(value []byte) error {
	lines := make([]string, 1)
	var err error
	switch value[0] {
	case '"':
		err = json.Unmarshal(value, &lines[0])
	case '[':
		err = json.Unmarshal(value, &lines)
	}
	*m = multiline(strings.Join(lines, ""))
	return err
}
