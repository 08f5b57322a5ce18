package extract

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/dates"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

// maxRowKeyLen keeps a document's id fit for a Kafka key and an index field.
const maxRowKeyLen = 512

// place is where a row stands.
type place struct {
	table *rows.Table
	line  int
}

// document needs a row's text and key. A fault in its time or metadata costs only that.
func (c *collection) document(row rows.Row) (doc Document, failed *Failed) {
	if row.Fault != "" {
		return doc, &Failed{Cause: row.Fault, Fix: row.Fix}
	}
	texts, failed := c.texts(row)
	if failed != nil {
		return doc, failed
	}
	if doc.Row, failed = c.key(row); failed != nil {
		return doc, failed
	}
	title, _ := row.Get(c.Names.Title)
	doc.Title, _ = title.Text()
	doc.Text = charset.Clean([]byte(rows.JoinText(doc.Title, texts)))
	doc.Time = c.timeOf(row)
	var dropped []string
	doc.Metadata, dropped = c.Names.MetadataOf(row)
	if dropped != nil {
		cause := fmt.Sprintf("left out %s to keep its metadata within %d KiB", rows.QuoteAll(dropped), rows.MaxMetadataBytes>>10)
		c.Trimmed.add(c.table.Where(row.Line), cause, "give --metadata-field only the fields to filter by")
	}
	return doc, nil
}

// texts takes the text fields that a row has, which must be at least one.
func (c *collection) texts(row rows.Row) ([]string, *Failed) {
	var texts []string
	for i, name := range c.Names.Text {
		if slices.Contains(c.Names.Text[:i], name) {
			continue
		}
		for _, field := range row.GetAll(name) {
			text, isText := field.Text()
			if !isText {
				return nil, &Failed{Cause: "field " + quote(field.Name) + " holds objects, not text", Fix: "point --text-field at a string, as in " + name + ".body"}
			}
			texts = append(texts, text)
		}
	}
	if texts == nil {
		return nil, missingField(row, "--text-field", strings.Join(c.Names.Text, ","))
	}
	return texts, nil
}

func (c *collection) timeOf(row rows.Row) time.Time {
	if c.Names.Time == "" {
		return time.Time{}
	}
	field, _ := row.Get(c.Names.Time)
	t, err := c.dates.Parse(field.Value)
	if err != nil && !errors.Is(err, dates.ErrPlaceholder) {
		c.Undated.add(c.table.Where(row.Line), err.Error(), dates.Fix)
	} else if t.IsZero() {
		c.Dateless++
	}
	return t
}

func (c *collection) key(row rows.Row) (string, *Failed) {
	if c.Names.ID == "" {
		return strconv.Itoa(c.Count), nil
	}
	field, found := row.Get(c.Names.ID)
	if !found {
		return "", missingField(row, "--id-field", c.Names.ID)
	}
	id := field.Value
	// Data frames write whole numbers as 12.0 once a column has a gap.
	if whole, fraction, _ := strings.Cut(field.JSON, "."); field.JSON == id && id != "" && strings.Trim(fraction, "0") == "" {
		id = whole
	}
	key := id
	if first, seen := c.keys[key]; seen && first.table != c.table { // each sheet may count from 1
		key = c.table.Sheet + "!" + id
	}
	fault := keyFault(key)
	if first, seen := c.keys[key]; seen {
		fault = "is already used on " + first.table.Position(first.line)
	}
	if fault != "" {
		return "", &Failed{Cause: fmt.Sprintf("id %s %s", quote(id), fault), Fix: "give each row an id of its own, or leave out --id-field to number the rows"}
	}
	key = strings.Clone(key)
	c.keys[key] = place{c.table, row.Line}
	return key, nil
}

func keyFault(key string) string {
	switch {
	case key == "":
		return "is empty"
	case len(key) > maxRowKeyLen:
		return fmt.Sprintf("is longer than %d bytes", maxRowKeyLen)
	case strings.ContainsFunc(key, unicode.IsControl) || !utf8.ValidString(key):
		return "holds a control character"
	}
	return ""
}

func missingField(row rows.Row, flag, name string) *Failed {
	return &Failed{
		Cause: fmt.Sprintf("no field %s (found %s)", quote(name), rows.QuoteAll(row.Names())),
		Fix:   "add it to the row, or set " + flag + " to a field that every row has",
	}
}
