package markup

import (
	"bytes"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// RST reads reStructuredText in place. It drops the markup that is spelt in
// words (directive and role names, options, targets, comments) and leaves
// punctuation, which never becomes a term.
func RST(source []byte, _ content.Check) (content.Content, error) {
	var (
		title     string
		out       = source[:0]
		previous  []byte // the last line written, which a rule would make a heading
		skipBelow = -1   // lines indented further than this are dropped
		codeBelow = -1   // lines indented further than this are literal
		inOptions bool
	)
	for whole := range bytes.Lines(source) {
		line := bytes.TrimSuffix(whole, []byte("\n"))
		body := bytes.TrimLeft(line, " \t\v\f")
		indent, start := len(line)-len(body), len(out)
		if len(body) > 0 && indent <= skipBelow {
			skipBelow = -1
		}
		if len(body) > 0 && indent <= codeBelow {
			codeBelow = -1
		}
		switch {
		case skipBelow >= 0:
			continue
		case len(body) == 0:
			inOptions = false
		case inOptions && body[0] == ':':
			out = appendInlineRST(out, optionText(body))
		case codeBelow >= 0:
			out = append(out, line...)
		case hasPrefix(body, ".. ") || string(body) == "..":
			text, content := explicitMarkup(bytes.TrimSpace(body[2:]))
			switch content {
			case hiddenContent:
				skipBelow = indent
			case literalContent:
				codeBelow = indent
			case proseContent:
			}
			out, inOptions = appendInlineRST(out, text), true
		case isRule(line):
			if title == "" {
				title = string(bytes.TrimSpace(bytes.ReplaceAll(previous, []byte("`"), nil)))
			}
		default:
			if bytes.HasSuffix(body, []byte("::")) {
				codeBelow = indent
			}
			out = appendInlineRST(out, line)
		}
		previous = out[start:]
		out = append(out, whole[len(line):]...)
	}
	return content.Content{Properties: content.Properties{Title: title}, Text: out}, nil
}

// blockContent says how to read the indented block under a ".." line.
type blockContent uint8

const (
	proseContent blockContent = iota
	literalContent
	hiddenContent
)

// explicitMarkup reads what follows ".." and returns the part a reader sees.
func explicitMarkup(line []byte) ([]byte, blockContent) {
	if hasPrefix(line, "[") { // a footnote or citation
		return line, proseContent
	}
	if hasPrefix(line, "|") { // a substitution's definition
		_, line, _ = bytes.Cut(line[1:], []byte("|"))
		line = bytes.TrimSpace(line)
	}
	name, argument, found := bytes.Cut(line, []byte("::"))
	name = bytes.TrimSpace(name)
	switch {
	case hasPrefix(line, "_"), len(line) == 0: // a target, or an empty comment, which owns no block
		return nil, proseContent
	case !found || bytes.IndexByte(name, ' ') >= 0: // a comment
		return nil, hiddenContent
	}
	switch string(name) {
	case "toctree", "raw", "index", "meta", "tabularcolumns":
		return nil, hiddenContent
	case "code", "code-block", "sourcecode", "math":
		return nil, literalContent
	case "highlight", "include", "literalinclude", "image", "figure", "kernel-figure", "kernel-doc", "contents",
		"currentmodule", "c:namespace", "only", "role", "default-role", "cssclass", "rst-class", "unicode":
		return nil, proseContent
	}
	return bytes.TrimSpace(argument), proseContent
}

// optionText returns the value of a directive's option when it is prose.
func optionText(line []byte) []byte {
	name, value, _ := bytes.Cut(line[1:], []byte(":"))
	switch string(name) {
	case "caption", "synopsis", "alt":
		return value
	}
	if bytes.IndexByte(line, '`') >= 0 { // a role, so the content has begun
		return line
	}
	return nil
}

// appendInlineRST drops the role from :role:`text` and the target from
// `text <target>`. It never writes ahead of what it has read.
func appendInlineRST(out, line []byte) []byte {
	for {
		tick := bytes.IndexByte(line, '`')
		if tick < 0 {
			return append(out, line...)
		}
		before := line[:tick]
		switch {
		case bytes.HasSuffix(before, []byte(":")):
			before = trimRole(before)
		case bytes.HasSuffix(before, []byte(">")) && !hasPrefix(line[tick:], "``"):
			if open := bytes.LastIndexByte(before, '<'); open > 0 && before[open-1] == ' ' {
				before = before[:open-1]
			}
		}
		line = bytes.TrimLeft(line[tick+1:], "~")
		out = append(append(out, before...), '`')
	}
}

func trimRole(text []byte) []byte {
	start := len(text) - 1
	for start > 0 && (isAlphanumeric(text[start-1]) || text[start-1] == ':' || text[start-1] == '-') {
		start--
	}
	if text[start] != ':' {
		return text
	}
	return text[:start]
}
