// Package rows finds the rows and fields of CSV, JSON Lines and sheets, and
// picks a document's text and metadata from a row.
package rows

import (
	"strconv"
	"strings"
)

// Row is one record of a table.
type Row struct {
	// Line is where the row starts, counted from 1.
	Line   int
	Fields []Field
	// GuessedEncoding names the encoding in which the file was read on a guess. Only extract.ReadRows sets it.
	GuessedEncoding string

	// A row that cannot be read has a Fault and its Fix instead of fields.
	Fault, Fix string
	// Open means that the file ends inside the row's quotes or brackets.
	Open bool
}

// Field is a named value. Its strings share the file's memory: clone those
// that outlive it.
type Field struct {
	Name string
	// Value has no space around it. It is empty for JSON's null, and JSON for
	// an array or an object.
	Value string
	// JSON is the value as the file spells it, and empty for a cell of text.
	JSON string
}

// Text is like JSONText, for a field of any format.
func (f Field) Text() (string, bool) {
	if isNested(f.JSON) {
		return JSONText(f.JSON)
	}
	return f.Value, true
}

// Names lists the names of the row's fields.
func (r Row) Names() []string {
	names := make([]string, len(r.Fields))
	for i, field := range r.Fields {
		names[i] = field.Name
	}
	return names
}

// Get finds a field by its name, or else by that name in another letter case
// or as a dotted path into JSON values. No field has the name "".
func (r Row) Get(name string) (Field, bool) {
	if name == "" {
		return Field{}, false
	}
	for _, field := range r.Fields {
		if field.Name == name {
			return field, true
		}
	}
	for _, field := range r.Fields {
		if sameName(field.Name, name) {
			return field, true
		}
	}
	for _, field := range r.Fields {
		if rest, leadsIn := below(field.Name, name); leadsIn {
			return inside(field.JSON, rest)
		}
	}
	return Field{}, false
}

// GetAll is like Get, but finds all the columns of a name. Issue trackers export
// each comment and each label in a column of its own.
func (r Row) GetAll(name string) []Field {
	first, found := r.Get(name)
	switch {
	case !found:
		return nil
	case first.JSON != "":
		return []Field{first}
	}
	var all []Field
	for _, field := range r.Fields {
		if field.Name == first.Name {
			all = append(all, field)
		}
	}
	return all
}

// inside follows a path into a value. In an array it takes the item at a
// position, or else what each item has. All that lies inside null is null.
func inside(value, path string) (Field, bool) {
	switch {
	case value == "null":
		return Field{Name: path, JSON: value}, true
	case strings.HasPrefix(value, "{"):
		return Row{Fields: JSONFields(value)}.Get(path)
	case !strings.HasPrefix(value, "["):
		return Field{}, false
	}
	items := jsonItems(value)
	step, _, _ := strings.Cut(path, ".")
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
		return Row{Fields: []Field{JSONField(step, []byte(items[i]))}}.Get(path)
	}
	var found []string
	for _, item := range items {
		if !strings.HasPrefix(item, "{") {
			continue
		}
		if field, ok := inside(item, path); ok {
			found = append(found, field.JSON)
		}
	}
	return JSONField(path, []byte("["+strings.Join(found, ",")+"]")), len(found) > 0 || len(items) == 0
}

// sameName allows for a heading that wraps, or that has a no-break space.
func sameName(column, name string) bool {
	return strings.EqualFold(strings.TrimSpace(column), name) ||
		strings.Contains(name, " ") && strings.EqualFold(strings.Join(strings.Fields(column), " "), name)
}

// below returns the rest of a dotted path that leads into a field.
func below(field, path string) (string, bool) {
	field = strings.TrimSpace(field)
	if len(path) > len(field) && path[len(field)] == '.' && strings.EqualFold(path[:len(field)], field) {
		return path[len(field)+1:], true
	}
	return "", false
}
