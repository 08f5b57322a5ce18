package markup

import "bytes"

// styleTraits reads CSS declarations.
func styleTraits(declarations []byte) (t traits) {
	for declaration := range bytes.SplitSeq(declarations, []byte(";")) {
		name, value, _ := bytes.Cut(declaration, []byte(":"))
		value, _, _ = bytes.Cut(value, []byte("!"))
		name, value = bytes.TrimSpace(name), bytes.TrimSpace(value)
		switch {
		case is(name, "display") && is(value, "none"), is(name, "visibility") && is(value, "hidden"):
			t |= unseen
		case is(name, "display") && is(value, "block"), is(name, "vertical-align") && is(value, "super"):
			t |= apart
		case is(name, "display") && is(value, "flex", "inline-flex", "grid"):
			t |= row
		}
	}
	return t
}

// styleSheet holds the selectors, such as .promo and #offer, that a page's own
// style sheets hide. It knows no other kind of selector, and no rule for some media only.
type styleSheet map[string]bool

const maxSelectors = 1000

func (s *styleSheet) read(css []byte) {
	depth := 0
	for rule := range bytes.SplitSeq(css, []byte("}")) {
		depth += bytes.Count(rule, []byte("{"))
		selectors, declarations, _ := bytes.Cut(rule, []byte("{"))
		if bytes.Contains(declarations, []byte("display")) || bytes.Contains(declarations, []byte("visibility")) {
			s.add(selectors, declarations, depth)
		}
		depth = max(depth-1, 0)
	}
}

func (s *styleSheet) add(selectors, declarations []byte, depth int) {
	if before, after, inMedia := bytes.Cut(declarations, []byte("{")); inMedia {
		selectors, declarations = before, after
	}
	if _, rest, found := bytes.Cut(selectors, []byte("*/")); found {
		selectors = rest
	}
	hides := styleTraits(declarations).has(unseen)
	for selector := range bytes.SplitSeq(selectors, []byte(",")) {
		selector = bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(selector), []byte("<!--")))
		switch {
		case !hides:
			delete(*s, string(selector))
		case depth > 1, len(*s) == maxSelectors, len(selector) < 2, bytes.ContainsAny(selector[1:], " .#:[>"):
		case *s == nil:
			*s = styleSheet{string(selector): true}
		default:
			(*s)[string(selector)] = true
		}
	}
}

func (s *styleSheet) hides(a *attributes) bool {
	if len(*s) == 0 {
		return false
	}
	for class := range bytes.FieldsSeq(a.class) {
		if (*s)["."+string(class)] {
			return true
		}
	}
	return (*s)["#"+string(a.id)]
}
