package markup

import (
	"bytes"
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"
)

// Markdown drops the markup that is spelt in words (link targets, HTML tags,
// comments, front matter, a fence's language) and leaves punctuation, which
// never becomes a term. Code is kept as it is.
func Markdown(source []byte, check Check) (Page, error) {
	m := markdown{out: make([]byte, 0, len(source))}
	rest := m.frontMatter(source)
	var (
		heading         string
		fence, previous []byte
		linesOfProse    int
	)
	for n := 1; len(rest) > 0; n++ {
		if n%checkEvery == 0 {
			if err := check(); err != nil {
				return Page{}, err
			}
		}
		line, next := cutLine(rest)
		body, start := bytes.TrimLeft(line, " \t"), len(m.out)
		switch {
		case fence != nil && bytes.HasPrefix(body, fence):
			fence = nil
		case fence != nil:
			m.out = append(m.out, line...)
		case fenceOf(body) != nil:
			fence = fenceOf(body)
		case isLinkDefinition(body):
		case isRule(line):
			if heading == "" && (line[0] == '=' || line[0] == '-' && linesOfProse == 1) {
				heading = headingText(previous)
			}
		default:
			next = m.inline(rest)
			if heading == "" && (hasPrefix(line, "# ") || linesOfProse == 0 && hasPrefix(line, "## ")) {
				heading = headingText(m.out[start:])
			}
			if len(bytes.TrimSpace(m.out[start:])) > 0 {
				linesOfProse++
			}
		}
		previous, rest = m.out[start:], next
		m.out = append(m.out, '\n')
	}
	return Page{Title: cmp.Or(m.title, heading), Text: m.out}, nil
}

type markdown struct {
	out   []byte
	title string
	// unclosed remembers the end marks that the rest of the document lacks, so
	// that each is searched for in vain only once.
	unclosed map[string]bool
}

// frontMatter keeps the prose of a leading YAML or TOML block and returns what follows it.
func (m *markdown) frontMatter(source []byte) []byte {
	marker, rest := cutLine(source)
	if marker = bytes.TrimSpace(marker); string(marker) != "---" && string(marker) != "+++" {
		return source
	}
	block, body, found := bytes.Cut(rest, append([]byte("\n"), marker...))
	first, _ := cutLine(block)
	if key := bytes.IndexAny(first, ":="); !found || key <= 0 || bytes.ContainsAny(bytes.TrimSpace(first[:key]), " \t") {
		return source // a horizontal rule
	}
	inProse := false
	for line := range bytes.Lines(block) {
		if i := bytes.IndexAny(line, ":="); i > 0 && isLetter(line[0]) {
			key := string(bytes.ToLower(bytes.TrimSpace(line[:i])))
			line = bytes.Trim(line[i+1:], " \t\n\"'>|")
			inProse = key == "title" || key == "description" || key == "summary" || key == "abstract" || key == "tags" || key == "keywords"
			if key == "title" {
				m.title = string(line)
			}
		}
		if inProse {
			m.out = append(append(m.out, bytes.TrimSpace(line)...), '\n')
		}
	}
	_, body = cutLine(body)
	return body
}

func fenceOf(line []byte) []byte {
	if !hasPrefix(line, "```") && !hasPrefix(line, "~~~") {
		return nil
	}
	info := bytes.TrimLeft(line, string(line[:1]))
	if bytes.IndexByte(info, '`') >= 0 {
		return nil // a code span
	}
	return line[:len(line)-len(info)]
}

func isLinkDefinition(line []byte) bool {
	if !hasPrefix(line, "[") || hasPrefix(line, "[^") {
		return false
	}
	target, found := bytes.CutPrefix(after(line, "]"), []byte(":"))
	target, title, _ := bytes.Cut(bytes.TrimSpace(target), []byte(" "))
	return found && len(target) > 0 && (len(title) == 0 || bytes.ContainsAny(title[:1], `"'(`))
}

func headingText(line []byte) string {
	line, _, _ = bytes.Cut(line, []byte("{#"))
	line, _, _ = bytes.Cut(line, []byte("[![")) // badges
	line = bytes.TrimSpace(bytes.TrimLeft(line, "#"))
	if open := bytes.TrimRight(line, "#"); bytes.HasSuffix(open, []byte(" ")) {
		line = open
	}
	return string(bytes.TrimSpace(bytes.Map(func(r rune) rune {
		if r == '*' || r == '`' || r == '[' || r == ']' {
			return -1
		}
		return r
	}, line)))
}

// inline copies one line of prose and returns the lines after it. A comment or
// a tag may carry the line on over several.
func (m *markdown) inline(text []byte) []byte {
	for {
		i := bytes.IndexAny(text, "\n`]<&\\")
		if i < 0 {
			m.out = append(m.out, text...)
			return nil
		}
		m.out, text = append(m.out, text[:i]...), text[i:]
		keep, drop := 1, 0
		switch text[0] {
		case '\n':
			return text[1:]
		case '\\':
			if len(text) > 1 && strings.IndexByte("`]<&\\_*[", text[1]) >= 0 {
				text = text[1:]
			}
		case '`':
			keep = codeSpanLen(text)
		case ']':
			drop = m.linkTargetLen(text[1:])
		case '<':
			if drop = m.htmlLen(text); drop > 0 {
				m.out, keep = append(m.out, ' '), 0
			}
		case '&':
			if n := entityLen(text); n > 0 {
				m.out, keep, drop = append(m.out, unescape(text[:n])...), 0, n
			}
		}
		m.out, text = append(m.out, text[:keep]...), text[keep+drop:]
	}
}

// lookAhead bounds the search for the end of an inline construct.
const lookAhead = 1024

func nearby(text []byte) []byte {
	line, _ := cutLine(text[:min(len(text), lookAhead)])
	return line
}

func codeSpanLen(text []byte) int {
	line := nearby(text)
	ticks := len(line) - len(bytes.TrimLeft(line, "`"))
	if end := bytes.Index(line[ticks:], line[:ticks]); end >= 0 {
		return end + 2*ticks
	}
	return ticks
}

func entityLen(text []byte) int {
	for i := 1; i < min(len(text), 32); i++ {
		if text[i] == ';' {
			return i + 1
		}
		if !isAlphanumeric(text[i]) && text[i] != '#' {
			break
		}
	}
	return 0
}

// linkTargetLen measures the "(url)" or "[label]" after a link's text.
func (m *markdown) linkTargetLen(text []byte) int {
	switch {
	case hasPrefix(text, "(data:"):
		return m.through(text, ")")
	case hasPrefix(text, "["):
		return bytes.IndexByte(nearby(text), ']') + 1
	case hasPrefix(text, "("):
		depth := 0
		for i, b := range nearby(text) {
			switch b {
			case '(':
				depth++
			case ')':
				if depth--; depth == 0 {
					return i + 1
				}
			}
		}
	}
	return 0
}

// htmlLen measures a comment, script, autolink or tag. Unknown names stay,
// since in prose <file> is a placeholder.
func (m *markdown) htmlLen(text []byte) int {
	switch {
	case hasPrefix(text, "<!--"):
		return m.through(text, "-->")
	case hasPrefix(text, "<http://"), hasPrefix(text, "<https://"):
		return bytes.IndexByte(nearby(text), '>') + 1
	}
	name := bytes.TrimPrefix(text[1:], []byte("/"))
	n := 0
	for n < len(name) && isAlphanumeric(name[n]) {
		n++
	}
	if n == len(name) || strings.IndexByte(" \n/>", name[n]) < 0 {
		return 0
	}
	tag := atom.Lookup(bytes.ToLower(name[:n]))
	if tag == 0 {
		return 0
	}
	if (tag == atom.Script || tag == atom.Style) && text[1] != '/' {
		return m.through(text, "</"+tag.String()+">")
	}
	inside, rest := cutTag(text)
	closed := len(text)-len(rest) == len(inside)+2
	// "a <b and c> d" is prose: attributes that matter have values.
	if !closed || bytes.Contains(inside, []byte("\n\n")) || bytes.IndexByte(inside, '=') < 0 && bytes.Count(inside, []byte(" ")) > 1 {
		return 0
	}
	return len(text) - len(rest)
}

// through measures text up to and including the end mark, or gives 0 without one.
func (m *markdown) through(text []byte, end string) int {
	if !m.unclosed[end] {
		if i := bytes.Index(text, []byte(end)); i >= 0 {
			return i + len(end)
		}
	}
	if m.unclosed == nil {
		m.unclosed = map[string]bool{}
	}
	m.unclosed[end] = true
	return 0
}
