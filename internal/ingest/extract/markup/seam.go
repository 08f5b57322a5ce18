package markup

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// seam is the inline tags between two texts. Markup may stand inside a word, as in
// <b>un</b>able. But a style sheet can set neighbours apart, so that a page needs
// no space between the links of a menu.
type seam struct {
	afterUnit, afterSpan bool
	// loose is set at the edge of a link and between two spans, where the letters decide.
	loose     bool
	opensLink bool
	target    []byte // of the last link
}

// open reports whether a word ends before the element.
func (s *seam) open(e *element, href []byte) bool {
	// Word processors split one link in two.
	goesOn := len(href) > 1 && href[0] != '#' && !hasPrefix(href, "javascript:") && string(href) == string(s.target)
	if e.own.has(link) {
		s.opensLink, s.target = true, append(s.target[:0], href...)
	}
	s.loose = s.loose || e.own.has(link) || s.afterSpan && e.tag == atom.Span
	return s.afterUnit && e.own.has(unit) && !goesOn
}

func (s *seam) close(e *element, isEmpty bool) {
	s.afterUnit = s.afterUnit || e.own.has(unit) && !isEmpty
	s.afterSpan = s.afterSpan || e.tag == atom.Span
	s.loose = s.loose || e.own.has(link)
}

// cross reports whether a word ends between two texts, and starts the next seam.
// It does where a capital follows a small letter, and before a link that is a footnote's mark.
func (s *seam) cross(before, after []byte) bool {
	was := *s
	*s = seam{target: s.target}
	if !was.loose {
		return false
	}
	last, _ := utf8.DecodeLastRune(before)
	next, _ := utf8.DecodeRune(after)
	if was.opensLink && (unicode.IsNumber(next) || len(after) <= 3 && hasPrefix(was.target, "#")) {
		return unicode.In(last, unicode.Letter, unicode.Number, unicode.Mark) || last == '.' || last == ','
	}
	return unicode.IsLower(last) && unicode.IsUpper(next)
}
