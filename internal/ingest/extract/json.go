package extract

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

const fixJSON = "write one JSON object a line"

// skipJSONFiller passes blank lines, comments and code fences.
func skipJSONFiller(text string) string {
	for {
		text = strings.TrimLeft(text, " \t\n\x1a\x1e")
		line, _, _ := strings.Cut(text[:min(len(text), 16)], "\n")
		if !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "#") && !isCodeFence(line) {
			return text
		}
		_, text, _ = strings.Cut(text, "\n")
	}
}

func startsLikeJSON(text string) bool {
	text = skipJSONFiller(text)
	if inner, isArray := strings.CutPrefix(text, "["); isArray {
		inner = skipJSONFiller(inner)
		return strings.HasPrefix(inner, "{") || strings.HasPrefix(inner, "]")
	}
	return strings.HasPrefix(text, "{")
}

// jsonRows reads JSON Lines, and what people take for it: an array of objects,
// or objects spread over several lines.
func jsonRows(text string) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		rest := skipJSONFiller(text)
		first, _, _ := strings.Cut(rest, "\n")
		isArray := strings.HasPrefix(rest, "[") && startsLikeJSON(rest)
		spread := isArray || strings.TrimSpace(first) == "{"
		if isArray {
			rest = rest[1:]
		}
		for line, counted := 1, 0; ; {
			rest = skipJSONFiller(strings.TrimPrefix(skipJSONFiller(rest), ","))
			offset := len(text) - len(rest)
			line, counted = line+strings.Count(text[counted:offset], "\n"), offset
			if tail, closed := strings.CutPrefix(rest, "]"); isArray && closed {
				rest, isArray = tail, false
				continue
			}
			if rest == "" && !isArray {
				return
			}
			value, err := nextJSON(rest, spread)
			row := Row{Line: line}
			switch {
			case err != nil && spread: // there is no telling where the next row starts
				row.fault, row.fix = "invalid JSON ("+err.Error()+"), so nothing after it was read", "repair the JSON there"
				row.open = errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
				yield(row)
				return
			case err != nil:
				row.fault, row.fix = "invalid JSON ("+err.Error()+")", fixJSON
			case value[0] != '{':
				row.fault, row.fix = "not a JSON object", fixJSON
			default:
				row.Fields = jsonFields(value)
			}
			if !yield(row) {
				return
			}
			rest = rest[len(value):]
		}
	}
}

// nextJSON returns the value that text starts with. Validation is left to
// encoding/json, which bounds the nesting.
func nextJSON(text string, spread bool) (string, error) {
	if spread {
		decoder := json.NewDecoder(strings.NewReader(text))
		err := decoder.Decode(new(json.RawMessage))
		return text[:decoder.InputOffset()], err
	}
	line, _, _ := strings.Cut(text, "\n")
	if value := strings.TrimRight(line, ", \t"); value != "" {
		line = value
	}
	return line, json.Unmarshal([]byte(line), new(json.RawMessage))
}

// jsonStrings returns the string values of JSON that is read as one document,
// without keys and escapes. Anything else under that name is plain text.
// It finds the strings itself: Decoder.Token is six times slower on prose, and
// would take 40 s over a file of numbers at the size limit.
func jsonStrings(text []byte, _ content.Check) (content.Content, error) {
	rest := skipJSONFiller(asString(text))
	if !strings.HasPrefix(rest, "{") && !strings.HasPrefix(rest, "[") {
		return content.Content{Text: text}, nil
	}
	var out content.Builder
	for {
		start := strings.IndexByte(rest, '"')
		if start < 0 {
			return content.Content{Text: out.Bytes()}, nil
		}
		end := start + 1
		for end < len(rest) && rest[end] != '"' && rest[end] != '\n' {
			if rest[end] == '\\' {
				end++
			}
			end++
		}
		end = min(end, len(rest))
		value := rest[start:end]
		rest = strings.TrimLeft(rest[min(end+1, len(rest)):], " \t\n")
		if !strings.HasPrefix(rest, ":") {
			out.WriteLine([]byte(jsonText([]byte(value + `"`))))
		}
	}
}
