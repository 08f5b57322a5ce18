package markup

import (
	"bytes"
	"regexp"
	"sync"
	"unicode"
)

// MDX is Markdown with JavaScript's imports and exports, JSX's components, and
// expressions in braces. It is told by these, since it also comes under the name .md.

var (
	moduleLine = sync.OnceValue(func() *regexp.Regexp {
		const (
			names      = `[\w ,*$]*(?:\{[\w\s,$]*\})? *from *`
			importLine = `import +(?:` + names + `)?['"][^'"\n]+['"];? *(?:\n|$)`
			variable   = `(?:const|let|var) +[\w$]+ *=`
			function   = `(?:default +)?(?:async +)?function\b[\w$ ]*\(`
			byDefault  = `default +[\w$]*(?:[({]|;?(?:\n|$))`
		)
		return regexp.MustCompile(`^(?:` + importLine + `|export +(?:` + variable + `|` + function + `|` + byDefault + `|\{|\* ))`)
	})
	endTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</[A-Z][\w.]*>`) })
)

func hasMDX(source []byte) bool {
	for _, start := range []string{"import ", "export "} {
		if hasPrefix(source, start) || bytes.Contains(source, []byte("\n"+start)) {
			return true
		}
	}
	for rest, found := source, true; found; {
		_, rest, found = bytes.Cut(rest, []byte("<"))
		if len(rest) > 0 && isUpper(rest[0]) {
			return true
		}
	}
	return false
}

type mdx struct {
	isCertain bool            // an import or export has shown that braces hold code
	closed    map[string]bool // the components that have an end tag
	// A search that has failed is not made again from inside what it passed, which would be quadratic.
	failedTo, noTagTo int
}

// length returns that of the JavaScript or JSX at an offset, or 0.
func (m *mdx) length(source []byte, at int) int {
	switch text := source[at:]; {
	case hasPrefix(text, "import "), hasPrefix(text, "export "):
		const longestImport = 1000
		n := len(moduleLine().Find(text[:min(len(text), longestImport)]))
		if n == 0 {
			return 0
		}
		m.isCertain = true
		if text[0] == 'i' {
			return n
		}
		return m.balanced(source, at, func(rest []byte) bool { return len(rest) == 0 || hasPrefix(rest, "\n\n") })
	case hasPrefix(text, "{/*"), text[0] == '{' && m.isCertain && !hasPrefix(text, "{{"):
		return m.balanced(source, at, func([]byte) bool { return true })
	case text[0] == '<' && at >= m.noTagTo:
		return m.componentLength(source, at)
	}
	return 0
}

// balanced returns the length up to the first place outside all brackets at which isEnd holds, or 0.
func (m *mdx) balanced(source []byte, at int, isEnd func(rest []byte) bool) int {
	if at < m.failedTo {
		return 0
	}
	const longest = 64 << 10
	limit, depth := min(at+longest, len(source)), 0
	for i := at; i < limit; i++ {
		switch source[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth <= 0 && isEnd(source[i+1:]) {
			return i + 1 - at
		}
	}
	m.failedTo = limit
	return 0
}

// componentLength tells <Tabs> from the <String> of a List by its end tag, its attributes or its slash.
func (m *mdx) componentLength(source []byte, at int) int {
	inName := func(c byte) bool { return isAlphanumeric(c) || c == '.' || c == '_' || c == '-' || c == ':' }
	start := at + 1
	if hasPrefix(source[start:], "/") {
		start++
	}
	i := skipWhile(source, start, inName)
	name := source[start:i]
	if len(name) == 0 || !isUpper(name[0]) || !bytes.ContainsFunc(name, unicode.IsLower) {
		return 0
	}
	for hasValue := false; ; hasValue = true {
		i = skipWhile(source, i, func(c byte) bool { return c <= ' ' || inName(c) })
		rest, n := source[i:], 0
		switch {
		case hasPrefix(rest, "/>"):
			return i + 2 - at
		case hasPrefix(rest, ">") && (hasValue || m.hasEndTag(source, name)):
			return i + 1 - at
		case hasPrefix(rest, `="`), hasPrefix(rest, "='"):
			i++
			if n = bytes.IndexByte(rest[2:min(len(rest), 4096)], rest[1]); n >= 0 {
				n += 2
			}
		case hasPrefix(rest, "={"), hasPrefix(rest, "{..."):
			i += bytes.IndexByte(rest, '{')
			n = m.balanced(source, i, func([]byte) bool { return true })
		}
		if n <= 0 {
			m.noTagTo = i
			return 0
		}
		i += n
	}
}

func (m *mdx) hasEndTag(source, name []byte) bool {
	if m.closed == nil {
		const enough = 100_000
		m.closed = map[string]bool{}
		for _, tag := range endTag().FindAll(source, enough) {
			m.closed[string(tag[2:len(tag)-1])] = true
		}
	}
	return m.closed[string(name)]
}
