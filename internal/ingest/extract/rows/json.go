package rows

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"
	"unsafe"
)

const fixJSON = "write one JSON object a line"

// SkipJSONFiller passes blank lines, comments and code fences.
func SkipJSONFiller(text string) string {
	for {
		text = strings.TrimLeft(text, " \t\n\x1a\x1e")
		line, _, _ := strings.Cut(text[:min(len(text), 16)], "\n")
		if !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "#") && !isCodeFence(line) {
			return text
		}
		_, text, _ = strings.Cut(text, "\n")
	}
}

// StartsLikeJSON reports whether text starts with an object, or an array of them.
func StartsLikeJSON(text string) bool {
	text = SkipJSONFiller(text)
	if inner, isArray := strings.CutPrefix(text, "["); isArray {
		inner = SkipJSONFiller(inner)
		return strings.HasPrefix(inner, "{") || strings.HasPrefix(inner, "]")
	}
	return strings.HasPrefix(text, "{")
}

// FromJSON reads JSON Lines, and what people take for it: an array of objects,
// or objects spread over several lines.
func FromJSON(text string) Table {
	rest := SkipJSONFiller(text)
	first, _, _ := strings.Cut(rest, "\n")
	isArray := strings.HasPrefix(rest, "[") && StartsLikeJSON(rest)
	if isArray || strings.TrimSpace(first) == "{" {
		return Table{Rows: jsonRows(text, 1, true, isArray), Typed: true}
	}
	return jsonLines(text, 1)
}

func jsonLines(text string, line int) Table {
	return Table{Rows: jsonRows(text, line, false, false), Typed: true, Layout: layoutOf(text, line)}
}

func jsonRows(text string, firstLine int, spread, inArray bool) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		rest, isArray := SkipJSONFiller(text), inArray
		if isArray {
			rest = rest[1:]
		}
		for line, counted := firstLine, 0; ; {
			rest = SkipJSONFiller(strings.TrimPrefix(SkipJSONFiller(rest), ","))
			offset := len(text) - len(rest)
			line, counted = line+strings.Count(text[counted:offset], "\n"), offset
			if tail, closed := strings.CutPrefix(rest, "]"); isArray && closed {
				rest, isArray = tail, false
				continue
			}
			if rest == "" && !isArray {
				return
			}
			value, size, err := nextJSON(rest, spread)
			row := Row{Line: line}
			switch {
			case err != nil && spread: // there is no telling where the next row starts
				row.Fault, row.Fix = "invalid JSON ("+err.Error()+"), so nothing after it was read", "repair the JSON there"
				row.Open = errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
				yield(row)
				return
			case err != nil:
				row.Fault, row.Fix = "invalid JSON ("+err.Error()+")", fixJSON
			case value[0] != '{':
				row.Fault, row.Fix = "not a JSON object", fixJSON
			default:
				row.Fields = JSONFields(value)
			}
			if !yield(row) {
				return
			}
			rest = rest[size:]
		}
	}
}

// nextJSON returns the value that text starts with, and how much of text it takes.
// Validation is left to encoding/json, which bounds the nesting.
func nextJSON(text string, spread bool) (value string, size int, err error) {
	if spread {
		decoder := json.NewDecoder(strings.NewReader(text))
		err = decoder.Decode(new(json.RawMessage))
		value = text[:decoder.InputOffset()]
	} else {
		text, _, _ = strings.Cut(text, "\n")
		text = cmp.Or(strings.TrimRight(text, ", \t"), text)
		value, err = text, json.Unmarshal([]byte(text), new(json.RawMessage))
	}
	if err != nil && strings.HasPrefix(text, "{") {
		if strict, size := strictJSON(text); json.Valid(strict) && (spread || size == len(text)) {
			return string(strict), size, nil
		}
	}
	return value, len(value), err
}

// strictJSON copies the object that text starts with. It makes null of the NaN
// and Infinity that Python writes, and drops a comma before a closing bracket.
func strictJSON(text string) (strict []byte, size int) {
	for depth := 0; size < len(text) && (depth > 0 || size == 0); {
		rest, n := text[size:], 1
		switch rest[0] {
		case '"':
			for n < len(rest) && rest[n] != '"' {
				if rest[n] == '\\' {
					n++
				}
				n++
			}
			n = min(n+1, len(rest))
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			strict = bytes.TrimSuffix(bytes.TrimRight(strict, " \t\n"), []byte(","))
		}
		token := rest[:n]
		for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
			if strings.HasPrefix(rest, word) {
				token, n = "null", len(word)
			}
		}
		strict, size = append(strict, token...), size+n
	}
	return strict, size
}

// JSONFields lists the fields of a valid JSON object in order, repeated ones too.
func JSONFields(object string) []Field {
	var fields []Field
	decoder := json.NewDecoder(strings.NewReader(object))
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		var raw json.RawMessage
		key, _ := decoder.Token()
		name, _ := key.(string)
		err = decoder.Decode(&raw)
		fields = append(fields, JSONField(name, raw))
	}
	return fields
}

// JSONField makes a field of a valid JSON value, which it takes over.
func JSONField(name string, value []byte) Field {
	raw := unsafe.String(unsafe.SliceData(value), len(value)) //nolint:gosec // it spares each text a copy
	return Field{Name: name, Value: strings.TrimSpace(Unquote(raw)), JSON: raw}
}

// Unquote returns the content of a JSON string, nothing for null, and any other value as it is spelt.
func Unquote(raw string) string {
	if strings.HasPrefix(raw, `"`) && !strings.Contains(raw, `\`) { // most have nothing to unescape
		return strings.Trim(raw, `"`)
	}
	var text string
	if isNested(raw) || json.Unmarshal([]byte(raw), &text) != nil {
		return raw
	}
	return text
}

// JSONText returns a value as text, with the items of an array on a line each.
// It reports false for an object, and for an array that holds arrays or objects.
func JSONText(raw string) (string, bool) {
	if !strings.HasPrefix(raw, "[") {
		return Unquote(raw), !isNested(raw)
	}
	lines := jsonItems(raw)
	for i, item := range lines {
		if isNested(item) {
			return "", false
		}
		lines[i] = Unquote(item)
	}
	return strings.Join(lines, "\n"), true
}

func isNested(raw string) bool { return strings.HasPrefix(raw, "{") || strings.HasPrefix(raw, "[") }

// jsonItems lists the items of a valid JSON array.
func jsonItems(array string) []string {
	var raw []json.RawMessage
	_ = json.Unmarshal([]byte(array), &raw)
	items := make([]string, len(raw))
	for i, item := range raw {
		items[i] = string(item)
	}
	return items
}
