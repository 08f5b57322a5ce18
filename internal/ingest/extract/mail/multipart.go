package mail

import (
	"bytes"
	"iter"
	"strings"
)

// findBoundary returns the declared boundary if it begins a part, or else the one
// that the body shows. That is empty for a body without parts.
func findBoundary(body []byte, declared string) string {
	declared = strings.TrimSpace(declared)
	var first, beforeField, previous []byte
	for line := range bytes.Lines(body) {
		if beforeField == nil && previous != nil && hasPrefixFold(line, "content-") {
			beforeField = previous
		}
		previous = nil
		boundary, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte("--"))
		if !ok || len(boundary) == 0 {
			continue
		}
		if string(boundary) == declared {
			return declared
		}
		if previous = boundary; first == nil {
			first = boundary
		}
	}
	// A rule of dashes is no boundary, though it may contain itself.
	if len(bytes.Trim(first, "-")) > 0 && bytes.Contains(body, []byte("\n--"+string(first)+"--")) {
		return string(first)
	}
	return string(beforeField)
}

// section is the bytes between two boundaries.
type section struct {
	data               []byte
	preamble, unclosed bool
}

// sections cuts a multipart's body, without copying it. It goes on after a
// closing boundary if another follows, as some mailers use one for all levels.
func sections(body []byte, boundary string) iter.Seq[section] {
	opening, closing := "--"+boundary, "--"+boundary+"--"
	return func(yield func(section) bool) {
		var start, offset int
		var closed bool
		for whole := range bytes.Lines(body) {
			offset += len(whole)
			line := bytes.TrimSpace(whole)
			if string(line) != opening && string(line) != closing {
				continue
			}
			// The line break before a boundary belongs to it.
			data := bytes.TrimSuffix(bytes.TrimSuffix(body[start:offset-len(whole)], []byte("\n")), []byte("\r"))
			if !closed && !yield(section{data: data, preamble: start == 0}) {
				return
			}
			start, closed = offset, string(line) == closing
		}
		if !closed {
			yield(section{data: body[start:], unclosed: true})
		}
	}
}
