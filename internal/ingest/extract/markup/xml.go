package markup

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"regexp"
	"slices"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// XML reads a document of any vocabulary. Element edges separate words, but
// for the few names that commonly mark up part of one.
func XML(source []byte, check content.Check) (content.Content, error) {
	source, err := expandEntities(source)
	if err != nil {
		return content.Content{}, err
	}
	var (
		out           = content.BuilderFor(source)
		title         content.Capture
		depth, hidden int
		inFeedText    bool
		embeddedErr   error
	)
	err = ScanXML(source, check, func(t Token) {
		if t.Kind == Text {
			switch {
			case hidden > 0:
			case inFeedText && bytes.IndexByte(t.Text, '<') >= 0 && embeddedErr == nil:
				var page content.Content
				page, embeddedErr = HTML(t.Text, check)
				out.Append(page)
			default:
				out.Write(t.Text)
			}
			return
		}
		step := 1
		if t.Kind == End {
			step = -1
		}
		depth += step
		inFeedText = false
		switch t.Name {
		case "b", "i", "u", "em", "strong", "emphasis", "span", "hi", "sub", "bold", "italic":
			return
		case "script", "style", "nav":
			hidden = max(hidden+step, 0)
		case "description", "content", "encoded", "summary": // feeds carry escaped HTML in these
			inFeedText = t.Kind == Start
		case "title":
			if t.Kind == End {
				title.End(&out)
			} else if depth <= maxTitleDepth {
				title.Begin(&out)
			}
		}
		out.Break()
	})
	return out.Content(content.Properties{Title: title.Text}), cmp.Or(err, embeddedErr)
}

// maxTitleDepth reaches the title of a TEI header; a deeper one names a part.
const maxTitleDepth = 5

// MaxEntityText is the most that a document's own entities may add to it.
// Honest ones abbreviate names and phrases, far below this.
const MaxEntityText = 8 << 20

const (
	maxEntityDepth = 16
	maxEntityName  = 64
	maxEntities    = 100_000
)

// ErrEntityBomb reports entities that pass MaxEntityText or refer to themselves.
var ErrEntityBomb = errors.New("entities expand without bound")

var entityDeclaration = regexp.MustCompile(`<!ENTITY\s+([^%\s]+)\s+(?:"([^"]*)"|'([^']*)')?`)

// expandEntities replaces the entities that the DOCTYPE declares, which
// encoding/xml does not read. External ones are never fetched: they become empty.
func expandEntities(source []byte) ([]byte, error) {
	e := expander{values: map[string][]byte{}, budget: MaxEntityText}
	doctype, body := cutDoctype(source)
	for _, found := range entityDeclaration.FindAllSubmatch(doctype, maxEntities) {
		e.values[string(found[1])] = slices.Concat(found[2], found[3])
	}
	if len(e.values) == 0 {
		return source, nil
	}
	e.out = make([]byte, 0, len(body))
	err := e.expand(body, 0)
	return e.out, err
}

func cutDoctype(source []byte) (doctype, body []byte) {
	for r := newXMLReader(source); ; {
		token, _ := r.next()
		switch token := token.(type) {
		case xml.Directive:
			return token, r.rest()
		case xml.StartElement, nil:
			return nil, source
		}
	}
}

type expander struct {
	values map[string][]byte
	budget int
	out    []byte
}

func (e *expander) expand(text []byte, depth int) error {
	for {
		plain, rest, found := bytes.Cut(text, []byte("&"))
		e.out = append(e.out, plain...)
		if !found {
			return nil
		}
		name, _, closed := bytes.Cut(rest[:min(len(rest), maxEntityName)], []byte(";"))
		value, declared := e.values[string(name)]
		if !closed || !declared {
			e.out, text = append(e.out, '&'), rest
			continue
		}
		e.budget -= len(value)
		if e.budget < 0 || depth == maxEntityDepth {
			return ErrEntityBomb
		}
		if err := e.expand(value, depth+1); err != nil {
			return err
		}
		text = rest[len(name)+1:]
	}
}
