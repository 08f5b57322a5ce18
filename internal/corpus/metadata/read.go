// Package metadata turns a table of users' fields into records of the metadata topic.
package metadata

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/services/loader/router"
)

// Options says how to read a file of metadata.
type Options struct {
	IDField    string   `flag:"id-field" default:"id" help:"Column or field that names the document: its id, or a path."`
	Base       string   `flag:"base" placeholder:"LOCATION" help:"Folder or s3://bucket/prefix that relative paths start from, or the collection whose row keys they are. Without it they are looked for among the corpus's sources."`
	ListFields []string `flag:"list-field" placeholder:"NAME" help:"A column that holds several values, such as tags, separated by commas, semicolons or bars."`
	Encoding   string   `flag:"encoding" help:"Encoding of a file that is not Unicode, such as windows-1250; guessed when unset."`
}

// Validate reports a setting that cannot work.
func (o *Options) Validate() error {
	if o.IDField == "" {
		return errors.New("--id-field is empty; name the column that holds each document's id or path")
	}
	if o.Base != "" {
		if _, err := source.Parse(o.Base); err != nil {
			return err
		}
	}
	return extract.CheckEncoding(o.Encoding)
}

// Row is one row of the file.
type Row struct {
	Line int
	// Name is the id or path as the file spells it.
	Name string
	// Metadata is a JSON object, or nil if the row has no other field.
	Metadata json.RawMessage
	// Problem says why the row cannot be imported.
	Problem error
	// GuessedEncoding names the encoding in which the file was read on a guess, if it was.
	GuessedEncoding string
}

// Read reads a CSV, TSV or JSON Lines file. If the error only names lines that it
// passed by, it still returns the other rows.
func Read(data []byte, options Options) ([]Row, error) {
	var read []Row
	named := false
	err := extract.ReadRows(data, options.Encoding, options.IDField, func(found rows.Row) error {
		id, hasID := found.Get(options.IDField)
		row := Row{Line: found.Line, Name: strings.Clone(id.Value), GuessedEncoding: found.GuessedEncoding}
		row.Metadata, row.Problem = options.object(found, id)
		if id.Value == "" {
			row.Problem = fmt.Errorf("it has no value for %q; give it the document's id or path", options.IDField)
		}
		if id.Value != "" || row.Metadata != nil { // spreadsheets leave rows of empty cells
			read, named = append(read, row), named || hasID
		}
		return nil
	})
	if len(read) == 0 && err == nil {
		return nil, errors.New("it holds no rows; check the export that made it")
	}
	if len(read) > 0 && !named {
		return nil, fmt.Errorf("no row has the field %q; set --id-field to the one that names the documents", options.IDField)
	}
	return read, err
}

// object returns a row's fields besides the id, by name. An empty cell is no field.
func (o *Options) object(row rows.Row, id rows.Field) (json.RawMessage, error) {
	fields := map[string]any{}
	for _, field := range row.Fields {
		name := strings.TrimSpace(field.Name)
		if field == id || field.Value == "" {
			continue
		}
		if _, repeated := fields[name]; repeated {
			return nil, fmt.Errorf("it has two fields named %q; rename one", name)
		}
		switch isList := slices.ContainsFunc(o.ListFields, func(list string) bool { return strings.EqualFold(list, name) }); {
		case name == "": // a data frame's row numbers
		case field.JSON != "" && field.JSON[0] != '"':
			fields[name] = json.RawMessage(field.JSON)
		case isList:
			fields[name] = split(field.Value)
		default:
			fields[name] = field.Value
		}
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(fields); err != nil {
		return nil, err
	}
	object, err := router.CheckMetadata(encoded.Bytes())
	if object == "" {
		return nil, err
	}
	return json.RawMessage(object), nil
}

// split reads a cell as a list. One in JSON keeps its items as they are written.
func split(cell string) any {
	if strings.HasPrefix(cell, "[") && json.Valid([]byte(cell)) {
		return json.RawMessage(cell)
	}
	items := []string{}
	for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(",;|\n", r) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
