package markup

import (
	"bytes"
	"errors"
)

// MaxEntityText is the most that a document's own entities may add to it.
// Honest ones abbreviate names and phrases, far below this.
const MaxEntityText = 8 << 20

const (
	maxEntityDepth = 16
	maxEntityName  = 64
)

// ErrEntityBomb reports entities that pass MaxEntityText or refer to themselves.
var ErrEntityBomb = errors.New("entities expand without bound")

// expandEntities replaces the entities that the document declares and drops
// its prolog. External entities are never fetched: they become empty.
func expandEntities(source []byte) ([]byte, error) {
	e := expander{values: map[string][]byte{}, budget: MaxEntityText}
	body := e.readProlog(source)
	if len(e.values) == 0 {
		return body, nil
	}
	e.out = make([]byte, 0, len(body))
	err := e.expand(body, 0)
	return e.out, err
}

type expander struct {
	values map[string][]byte
	budget int
	out    []byte
}

func (e *expander) readProlog(source []byte) (body []byte) {
	for inDoctype := false; ; {
		source = bytes.TrimSpace(source)
		switch {
		case hasPrefix(source, "<!--"):
			source = after(source, "-->")
		case hasPrefix(source, "<?"):
			source = after(source, "?>")
		case hasPrefix(source, "<!") && !hasPrefix(source, "<!["):
			n := declarationLen(source)
			inDoctype = inDoctype || source[n-1] == '['
			e.declare(source[:n])
			source = source[n:]
		case inDoctype && hasPrefix(source, "%"):
			source = after(source, ";")
		case inDoctype && hasPrefix(source, "]"):
			source, inDoctype = after(source, ">"), false
		default:
			return source
		}
	}
}

func (e *expander) declare(declaration []byte) {
	rest, ok := bytes.CutPrefix(declaration, []byte("<!ENTITY"))
	rest = bytes.TrimSpace(rest)
	end := bytes.IndexAny(rest, " \t\n")
	if !ok || end < 0 || rest[0] == '%' {
		return
	}
	var value []byte
	if quoted := bytes.TrimSpace(rest[end:]); quoted[0] == '"' || quoted[0] == '\'' {
		value, _, _ = bytes.Cut(quoted[1:], quoted[:1])
	}
	e.values[string(rest[:end])] = value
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
		if e.budget -= len(value); e.budget < 0 || depth == maxEntityDepth {
			return ErrEntityBomb
		}
		if err := e.expand(value, depth+1); err != nil {
			return err
		}
		text = rest[len(name)+1:]
	}
}
