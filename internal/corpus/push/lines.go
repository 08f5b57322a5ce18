package push

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/dates"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/services/loader"
)

// lineFields have a meaning of their own. A line's other fields are metadata.
var lineFields = []string{"id", "text", "title", "time", "metadata", "delete"}

// ReadLines reads JSON Lines of documents and deletions, and takes the data over. It refuses
// them all if one is at fault, so that a success never hides a loss. An id's last line counts.
func (w *Writer) ReadLines(data []byte) ([]Change, error) {
	lines, err := splitLines(data)
	if err != nil {
		return nil, err
	}
	times := dates.NewColumn(func(yield func(string) bool) {
		for _, line := range lines {
			if at, _ := line.Get("time"); !yield(at.Value) {
				return
			}
		}
	})
	var changes []Change
	var faults []*RefusedError
	places, received := map[string]int{}, now()
	for _, line := range lines {
		change, err := w.readLine(line, times, received)
		place, repeated := places[change.ID]
		switch refused, isFault := errors.AsType[*RefusedError](err); {
		case isFault:
			faults = append(faults, &RefusedError{refused.Fault, fmt.Sprintf("line %d: %s", line.Line, refused.Reason)})
		case repeated:
			changes[place] = change
		default:
			places[change.ID], changes = len(changes), append(changes, change)
		}
	}
	if faults != nil {
		return nil, refuseLines(faults)
	}
	return changes, nil
}

const lineExample = `{"id":"a","text":"…"}`

func splitLines(data []byte) (lines []rows.Row, err error) {
	err = extract.ReadRows(data, "", "id", func(line rows.Row) error {
		if len(lines) == MaxDocuments {
			return refuse(TooLarge, "there are over %s lines; send them in several requests", display.Count(MaxDocuments))
		}
		lines = append(lines, line)
		return nil
	})
	if failed, ok := errors.AsType[*extract.Failed](err); ok {
		return nil, refuse(Malformed, "nothing was stored: %s; send one JSON object a line, such as %s", failed.Cause, lineExample)
	} else if err == nil && lines == nil {
		return nil, refuse(Malformed, "the body has no lines; send one JSON object a line, such as %s", lineExample)
	}
	return lines, err
}

func refuseLines(faults []*RefusedError) error {
	const mostNamed = 5
	var named []string
	for _, fault := range faults[:min(len(faults), mostNamed)] {
		named = append(named, fault.Reason)
	}
	if more := len(faults) - len(named); more > 0 {
		named = append(named, "And "+display.Plural(more, "more line"))
	}
	return refuse(faults[0].Fault, "nothing was stored: %s", strings.Join(named, ". "))
}

// readLine fails only with a *RefusedError.
func (w *Writer) readLine(line rows.Row, times *dates.Column, received time.Time) (Change, error) {
	id, idErr := textOf(line, "id")
	if err := cmp.Or(idErr, w.checkID(id)); err != nil {
		return Change{}, err
	}
	switch deletion, _ := line.Get("delete"); strings.ToLower(deletion.Value) {
	case "true":
		return newChange(id), nil
	case "", "false":
		return readDocument(line, id, times, received)
	default:
		return Change{}, refuse(Malformed, "delete must be true or false, not %.40q", deletion.Value)
	}
}

func readDocument(line rows.Row, id string, times *dates.Column, received time.Time) (Change, error) {
	change := newChange(id)
	if _, hasText := line.Get("text"); !hasText {
		return change, refuse(Malformed, `it has no field "text" (found %.200s); add that, or "delete":true`, rows.QuoteAll(line.Names()))
	}
	text, textErr := textOf(line, "text")
	title, titleErr := textOf(line, "title")
	at, _ := line.Get("time")
	metadata, metadataErr := metadataOf(line)
	fields, err := newFields(title, at.Value, times, metadata)
	if err := cmp.Or(textErr, titleErr, metadataErr, err); err != nil {
		return change, err
	}
	found := extract.Document{Type: "json"}
	found.Text = charset.Clean([]byte(rows.JoinText(fields.title, []string{text})))
	document := (&loader.Describer{ID: id, Modified: received}).Document(&found)
	document.Text = string(found.Text)
	fields.applyTo(document)
	change.content.Document = document
	return change, nil
}

// textOf returns a field's text, which is empty if the line lacks it.
func textOf(line rows.Row, name string) (string, error) {
	field, _ := line.Get(name)
	text, isText := field.Text()
	if !isText {
		return "", refuse(Malformed, "its %s is an object; make it a string", name)
	}
	return text, nil
}

// metadataOf returns the fields of a line's metadata object, and those that have no other use.
func metadataOf(line rows.Row) (rows.Row, error) {
	metadata := rows.Row{Fields: rows.Others(line.Fields, lineFields)}
	switch object, _ := line.Get("metadata"); {
	case strings.HasPrefix(object.JSON, "{"):
		metadata.Fields = append(metadata.Fields, rows.JSONFields(object.JSON)...)
	case object.Value != "":
		return metadata, refuse(Malformed, `its metadata is not an object; write one such as {"author":"Melville"}`)
	}
	return metadata, nil
}
