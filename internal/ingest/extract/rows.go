package extract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unsafe"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
)

// Row is one record of a CSV, TSV or JSON Lines file.
type Row struct {
	// Line is where the row starts, counted from 1.
	Line   int
	Fields []Field
	// GuessedEncoding is as in Document. Only ReadRows sets it.
	GuessedEncoding string

	// A row that cannot be read has a fault and its fix instead of fields.
	fault, fix string
	// open means that the file ends inside the row's quotes or brackets.
	open bool
}

// Field is a named value. Its strings share the file's memory: clone those
// that outlive it.
type Field struct {
	Name string
	// Value has no space around it. It is empty for JSON's null, and JSON for
	// an array or an object.
	Value string
	// JSON is the value as the file spells it, and empty in CSV and TSV.
	JSON string
}

// Get finds a field by its name, or else by that name in another letter case
// or as a dotted path into JSON objects.
func (r Row) Get(name string) (Field, bool) {
	const maxPathLen = 16
	for range maxPathLen {
		if field, ok := r.named(name); ok {
			return field, true
		}
		outer, inner, dotted := strings.Cut(name, ".")
		parent, ok := r.named(outer)
		if !dotted || !ok || !strings.HasPrefix(parent.JSON, "{") {
			break
		}
		r.Fields, name = jsonFields(parent.JSON), inner
	}
	return Field{}, false
}

func (r Row) named(name string) (Field, bool) {
	for _, field := range r.Fields {
		if field.Name == name {
			return field, true
		}
	}
	for _, field := range r.Fields {
		if strings.EqualFold(strings.TrimSpace(field.Name), name) {
			return field, true
		}
	}
	return Field{}, false
}

// ReadRows calls yield for each row of a CSV, TSV or JSON Lines file, whichever
// its content shows it to be, with the encodings and dialects that collections
// have. It takes data over. Rows that cannot be read are passed by, and named
// at the end in a *Failed. An error from yield ends it and is returned as it is.
//
// encoding has passed CheckEncoding. idField, if set, is a column that a header
// must have, which makes the header certain where a title stands above it.
func ReadRows(data []byte, encoding, idField string, yield func(Row) error) error {
	if !charset.IsText(data) {
		return &Failed{Cause: "not a text file", Fix: "save it as CSV, TSV or JSON Lines, uncompressed"}
	}
	data, guessed, err := charset.Decode(data, "", encoding)
	if err != nil {
		return undecodable(err)
	}
	text := asString(data)
	rows := jsonRows(text)
	if !startsLikeJSON(text) {
		table, err := findTable(text, idField)
		if err != nil {
			return &Failed{Cause: err.Error(), Fix: "set --id-field to the one that names the documents"}
		}
		rows = table.rows
	}
	var bad faults
	for row := range rows {
		row.GuessedEncoding = guessed
		if row.fault != "" {
			bad.add(row.where(), row.fault, row.fix)
		} else if err := yield(row); err != nil {
			return err
		}
	}
	return bad.err()
}

func (r Row) where() string { return fmt.Sprintf("line %d", r.Line) }

// asString spares a collection a second copy of itself. Nothing writes to text afterwards.
func asString(text []byte) string {
	return unsafe.String(unsafe.SliceData(text), len(text)) //nolint:gosec // see above
}

// isCodeFence spots the lines around data that was copied from a chat or a README.
func isCodeFence(line string) bool {
	return strings.HasPrefix(line, "```") && len(line) < 16 && !strings.ContainsAny(line, ",;\t|")
}

// jsonFields lists the fields of a valid JSON object in order, repeated ones too.
func jsonFields(object string) []Field {
	var fields []Field
	decoder := json.NewDecoder(strings.NewReader(object))
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		var raw json.RawMessage
		key, _ := decoder.Token()
		name, _ := key.(string)
		err = decoder.Decode(&raw)
		fields = append(fields, Field{Name: name, Value: strings.TrimSpace(jsonText(raw)), JSON: asString(raw)})
	}
	return fields
}

// jsonText returns the content of a string, nothing for null, and any other value as it is spelt.
func jsonText(raw json.RawMessage) string {
	if hasPrefix(raw, `"`) && bytes.IndexByte(raw, '\\') < 0 { // most have nothing to unescape
		return strings.Trim(asString(raw), `"`)
	}
	var text string
	if json.Unmarshal(raw, &text) != nil {
		return asString(raw)
	}
	return text
}

// JSONText returns a value as text, with the items of an array on a line each.
// It reports false for an object, and for an array that holds arrays or objects.
func JSONText(raw json.RawMessage) (string, bool) {
	items := []json.RawMessage{raw}
	if hasPrefix(raw, "[") {
		items = nil
		if json.Unmarshal(raw, &items) != nil {
			return "", false
		}
	}
	lines := make([]string, len(items))
	for i, item := range items {
		if hasPrefix(item, "{", "[") {
			return "", false
		}
		lines[i] = jsonText(item)
	}
	return strings.Join(lines, "\n"), true
}
