package markup

import (
	"bytes"
	"encoding/xml"
	"errors"
	"regexp"
	"slices"
)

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
