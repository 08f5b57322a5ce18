package markup

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// dialect is the kind of file that holds template syntax.
type dialect uint8

const (
	htmlTemplates dialect = iota
	markdownTemplates
)

// hasTemplates is a quick test, so that other documents pay next to nothing.
func hasTemplates(source []byte, d dialect) bool {
	// Each pair is a rare character, and those that follow it in some tag.
	for _, pair := range [][2]string{{"{", "{%#/"}, {"%", ">"}, {"?", "p="}} {
		for rest, found := source, true; found; {
			_, rest, found = bytes.Cut(rest, []byte(pair[0]))
			if len(rest) > 0 && strings.IndexByte(pair[1], rest[0]) >= 0 {
				return true
			}
		}
	}
	return d == markdownTemplates && hasMDX(source)
}

// withoutTemplates removes the tags of Jinja, Liquid, Hugo, Handlebars, ERB, JSP, PHP
// and MDX, and keeps what stands between them. That comes before parsing, since a
// tag may hold quotes and angle brackets. Code is left alone: HTML's elements for
// it, and the spans that the caller has found. The source is not written to.
func withoutTemplates(source []byte, d dialect, code []content.Span, check content.Check) ([]byte, error) {
	if !hasTemplates(source, d) {
		return source, nil
	}
	t := templates{source: source, dialect: d, missing: map[string]bool{}}
	for at := 0; at < len(source); {
		if len(code) > 0 && at >= code[0].Start {
			at, code = max(at, code[0].End), code[1:]
			continue
		}
		if next := t.nextCandidate(at); next > at {
			at = next
			continue
		}
		if err := check(); err != nil {
			return nil, err
		}
		at = max(t.step(at), at+1)
	}
	if t.read == 0 {
		return source, nil
	}
	return append(t.out, source[t.read:]...), nil
}

type templates struct {
	source  []byte
	dialect dialect
	out     []byte // what is left of source[:read]
	read    int
	missing map[string]bool // what the rest of the source is known to lack
	isJSP   bool
	mdx     mdx
}

// nextCandidate passes the bytes with which no tag begins.
func (t *templates) nextCandidate(from int) int {
	for i, c := range t.source[from:] {
		switch at := from + i; {
		case c == '{', c == '<', c == '$':
			return at
		case t.dialect == markdownTemplates && (c == 'i' || c == 'e') && (at == 0 || t.source[at-1] == '\n'):
			return at
		}
	}
	return len(t.source)
}

// step reads what begins at an offset, and returns where to go on.
func (t *templates) step(at int) int {
	rest := t.source[at:]
	if n := t.tagLength(rest); n > 0 {
		t.drop(at, at+n)
		return t.block(rest[:n], at+n)
	}
	if rest[0] == '<' {
		end := skipWhile(rest, 1, isLetter)
		if name := rest[1:end]; is(name, "pre", "code", "tt", "samp", "kbd", "script", "style") && !hasPrefix(rest[end:], "-") {
			return at + t.through(rest, "</"+string(name))
		}
	}
	if t.dialect == markdownTemplates {
		if n := t.mdx.length(t.source, at); n > 0 {
			t.drop(at, at+n)
			return at + n
		}
	}
	return at
}

// tagLength returns 0 if text begins with no tag.
func (t *templates) tagLength(text []byte) int {
	switch {
	case hasPrefix(text, "{{!--"):
		return t.through(text, "--}}")
	case hasPrefix(text, "{{{"):
		return expressionLength(text, "{{{", "}}}")
	case hasPrefix(text, "{{"):
		return expressionLength(text, "{{", "}}")
	case hasPrefix(text, "{%"):
		return expressionLength(text, "{%", "%}")
	case hasPrefix(text, "{#"):
		if end := skipWhile(text, 2, func(c byte) bool { return isAlphanumeric(c) || c == '-' || c == '_' }); hasPrefix(text[end:], "}") {
			return 0 // a heading's anchor
		}
		return enclosed(text, "{#", "#}")
	case hasPrefix(text, "${") && t.isJSP:
		return expressionLength(text, "${", "}")
	case hasPrefix(text, "<%--"):
		return t.through(text, "--%>")
	case hasPrefix(text, "<%"):
		t.isJSP = t.isJSP || hasPrefix(text, "<%@")
		return enclosed(text, "<%", "%>")
	case hasPrefix(text, "<?php"), hasPrefix(text, "<?="):
		n := t.through(text, "?>")
		// PHP's last block needs no end.
		if at := len(t.source) - len(text); n == 0 && t.dialect == htmlTemplates && (at == 0 || t.source[at-1] == '\n' || t.source[at-1] == '>') {
			return len(text)
		}
		return n
	}
	return 0
}

// block reads what a tag encloses if that is a comment, which is dropped, or code, which is kept whole.
func (t *templates) block(tag []byte, at int) int {
	name, rest := nextWord(tag)
	if !is(name, "comment", "raw", "verbatim", "highlight") || hasPrefix(rest, "_") {
		return at
	}
	closer := "end" + string(name)
	switch {
	case hasPrefix(tag, "{{<") && !bytes.Contains(tag, []byte("/"+string(name))):
		closer = "/" + string(name)
	case !hasPrefix(tag, "{%"):
		return at
	}
	inside := t.source[at : at+t.through(t.source[at:], closer)]
	end := at + max(bytes.LastIndex(inside, tag[:2]), 0)
	if string(name) == "comment" {
		t.drop(at, end)
	}
	return end
}

// through returns the length of text up to the end of closer, or 0.
func (t *templates) through(text []byte, closer string) int {
	if t.missing[closer] {
		return 0
	}
	i := bytes.Index(text, []byte(closer))
	if i < 0 {
		t.missing[closer] = true
		return 0
	}
	return i + len(closer)
}

// enclosed returns the length of a tag that closes before another opens, or 0.
func enclosed(text []byte, opener, closer string) int {
	inside := text[len(opener):]
	for at := range inside {
		switch inside[at] {
		case closer[0], opener[0]:
			if hasPrefix(inside[at:], closer) {
				return len(opener) + at + len(closer)
			}
			if hasPrefix(inside[at:], opener) {
				return 0
			}
		}
	}
	return 0
}

// expressionLength is stricter, since braces turn up in prose and formulas. An
// expression stays in its paragraph, and has no end tag, backslash or stray brace outside its strings.
func expressionLength(text []byte, opener, closer string) int {
	n := enclosed(text, opener, closer)
	if n == 0 {
		return 0
	}
	inside, depth := text[len(opener):n-len(closer)], 0
	if hasPrefix(inside, "!") || hasPrefix(bytes.TrimLeft(inside, "-< "), "/*") { // a comment
		return n
	}
	for i := 0; i < len(inside); i++ {
		switch c := inside[i]; {
		case c == '"' || c == '`' || c == '\'' && (i == 0 || !isLetter(inside[i-1])):
			i += bytes.IndexByte(inside[i+1:], c) + 1
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == '}', c == '\\', hasPrefix(inside[i:], "\n\n") && opener != "{%", i > 0 && hasPrefix(inside[i:], "</"), hasPrefix(inside[i:], "<p>"):
			return 0
		}
	}
	if depth > 0 {
		return 0
	}
	return n
}

// drop leaves a space only between two words, since one would break a link's target.
func (t *templates) drop(start, end int) {
	if t.out == nil {
		t.out = make([]byte, 0, len(t.source))
	}
	t.out, t.read = append(t.out, t.source[t.read:start]...), end
	before, _ := utf8.DecodeLastRune(t.out)
	after, _ := utf8.DecodeRune(t.source[end:])
	if unicode.In(before, unicode.Letter, unicode.Digit) && unicode.In(after, unicode.Letter, unicode.Digit) {
		t.out = append(t.out, ' ')
	}
}
