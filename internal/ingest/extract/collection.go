package extract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/dates"
)

// maxRowKeyLen keeps a document's id fit for a Kafka key and an index field.
const maxRowKeyLen = 512

// isCollection trusts the names of row formats. Under any other name the
// content must show rows that have the text field.
func isCollection(kind rowsKind, text []byte, textField string) bool {
	if kind != maybeRows {
		return kind != noRows
	}
	if startsLikeJSON(asString(text)) {
		for first := range jsonRows(asString(text)) {
			_, found := first.Get(textField)
			return found
		}
	}
	t, _ := findTable(asString(text[:min(len(text), sampleBytes)]), textField)
	return len(t.header) > 1 && t.line == 1 && t.regular > 1 && t.irregular*10 <= t.regular
}

// collection turns rows into documents.
type collection struct {
	opts      Options
	emit      emitFunc
	lines     map[string]int // where each key was first seen
	dateOrder func() dates.Order

	rows    int
	wordIDs bool // some id has no digit
	// foot holds totals that have their label for an id. They are data after all
	// if data follows.
	foot         []Row
	bad, leftOut faults
}

// readCollection emits as it goes. It takes time in proportion to the file,
// most of it in emit, so the time limit does not apply.
func (j *job) readCollection(kind rowsKind, text []byte, emit emitFunc) error {
	c := collection{opts: j.opts, emit: emit, lines: map[string]int{}}
	rows, err := j.rowsOf(kind, asString(text), &c.leftOut)
	if err != nil {
		return err
	}
	c.dateOrder = sync.OnceValue(func() dates.Order {
		return dates.OrderOf(func(yield func(string) bool) {
			for row := range rows {
				if field, _ := row.Get(j.opts.TimeField); !yield(field.Value) {
					return
				}
			}
		})
	})
	for row := range rows {
		if err := j.ctx.Err(); err != nil {
			return fmt.Errorf("extract: %w", err)
		}
		if row.open { // its writer may be yet to close it
			growing, err := j.growing(true)
			if err != nil {
				return err
			}
			if growing {
				break
			}
		}
		if err := c.take(row); err != nil {
			return err
		}
	}
	for _, row := range c.foot {
		c.leftOut.add(row.where(), "totals", "")
	}
	j.in.Notes.LeftOut = c.leftOut.list()
	return c.bad.err()
}

func (c *collection) take(row Row) error {
	switch decoration := c.decorationOf(row); {
	case decoration == "totals" && c.idOf(row) != "":
		c.foot = append(c.foot, row)
		return nil
	case decoration != "":
		c.leftOut.add(row.where(), decoration, "")
		return nil
	}
	for _, above := range c.foot {
		if err := c.add(above); err != nil {
			return err
		}
	}
	c.foot = nil
	return c.add(row)
}

func (c *collection) add(row Row) error {
	c.rows++
	doc, failed := c.document(row)
	if failed != nil {
		c.bad.add(row.where(), failed.Cause, failed.Fix)
		return nil //nolint:nilerr // a bad row is named at the end, and the others count
	}
	c.wordIDs = c.wordIDs || !strings.ContainsAny(doc.Row, digits)
	return c.emit(doc)
}

func (j *job) rowsOf(kind rowsKind, text string, leftOut *faults) (iter.Seq[Row], error) {
	if startsLikeJSON(text) {
		return jsonRows(text), nil
	}
	t, err := findTable(text, j.opts.TextField)
	if kind == lineRows && len(t.header) < 2 {
		return jsonRows(text), nil // its first line is bad
	}
	const fix = "set %s to one of its columns, or exclude the file"
	if err != nil {
		return nil, &Failed{Cause: err.Error(), Fix: fmt.Sprintf(fix, "--text-field")}
	}
	// Rows may lack a title or a time, so only the header can show a misspelt name.
	for _, option := range [][2]string{{"--id-field", j.opts.IDField}, {"--title-field", j.opts.TitleField}, {"--time-field", j.opts.TimeField}} {
		flag, name := option[0], option[1]
		if name != "" && t.header != nil && !hasColumn(t.header, name) {
			return nil, &Failed{Cause: fmt.Sprintf("line %d: %v", t.line, noColumn(name, t.header)), Fix: fmt.Sprintf(fix, flag)}
		}
	}
	for _, line := range t.rowsAbove {
		leftOut.add(Row{Line: line}.where(), fmt.Sprintf("above the header on line %d", t.line), "")
	}
	return t.rows, nil
}

func (c *collection) document(row Row) (Document, *Failed) {
	if row.fault != "" {
		return Document{}, &Failed{Cause: row.fault, Fix: row.fix}
	}
	field, found := row.Get(c.opts.TextField)
	if !found {
		return Document{}, missingField(row, "--text-field", c.opts.TextField)
	}
	text, isText := textOf(field)
	if !isText {
		return Document{}, &Failed{Cause: "field " + quote(field.Name) + " holds objects, not text", Fix: "point --text-field at a string, as in " + c.opts.TextField + ".body"}
	}
	doc := Document{Row: strconv.Itoa(c.rows), Content: content.Content{Text: charset.Clean([]byte(text))}}
	if c.opts.TitleField != "" {
		field, _ := row.Get(c.opts.TitleField)
		doc.Title, _ = textOf(field)
	}
	if c.opts.TimeField != "" {
		var err error
		field, _ := row.Get(c.opts.TimeField)
		if doc.Time, err = dates.ParseAmong(field.Value, c.dateOrder); err != nil {
			return Document{}, &Failed{Cause: err.Error(), Fix: dates.Fix}
		}
	}
	var failed *Failed
	if c.opts.IDField != "" {
		doc.Row, failed = c.key(row)
	}
	return doc, failed
}

func textOf(field Field) (string, bool) {
	if strings.HasPrefix(field.JSON, "[") || strings.HasPrefix(field.JSON, "{") {
		return JSONText(json.RawMessage(field.JSON))
	}
	return field.Value, true
}

func (c *collection) key(row Row) (string, *Failed) {
	field, found := row.Get(c.opts.IDField)
	if !found {
		return "", missingField(row, "--id-field", c.opts.IDField)
	}
	key := field.Value
	// Data frames write whole numbers as 12.0 once a column has a gap.
	if whole, fraction, _ := strings.Cut(field.JSON, "."); field.JSON == key && key != "" && strings.Trim(fraction, "0") == "" {
		key = whole
	}
	fault := keyFault(key)
	if first, seen := c.lines[key]; seen {
		fault = fmt.Sprintf("is already used on line %d", first)
	}
	if fault != "" {
		return "", &Failed{Cause: fmt.Sprintf("id %s %s", quote(key), fault), Fix: "give each row an id of its own, or leave out --id-field to number the rows"}
	}
	c.lines[key] = row.Line
	return strings.Clone(key), nil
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

func missingField(row Row, flag, name string) *Failed {
	var names []string
	for _, field := range row.Fields {
		names = append(names, field.Name)
	}
	return &Failed{
		Cause: fmt.Sprintf("no field %s (found %s)", quote(name), cmp.Or(quoteAll(names), "none")),
		Fix:   "add it to the row, or set " + flag + " to a field that every row has",
	}
}

// Spreadsheets put rows around their data that have no text: units under the
// header, and totals at the foot. A real row without text can look just like
// them, so one with an id of its own gets the benefit of the doubt, and every
// row that is left out is reported.

const digits = "0123456789"

var totalsLabels = []string{"total", "totals", "grand total", "sum", "summe"}

// decorationOf names what a row seems to be, or returns "" for data.
func (c *collection) decorationOf(row Row) string {
	if text, found := row.Get(c.opts.TextField); !found || text.Value != "" || text.JSON != "" {
		return ""
	}
	var values []string
	for _, field := range row.Fields {
		if field.Value != "" {
			values = append(values, strings.ToLower(field.Value))
		}
	}
	id, first := c.idOf(row), c.rows == 0
	hasFigures := slices.ContainsFunc(values, func(value string) bool { return strings.ContainsAny(value, digits) })
	if len(values) > 0 && slices.Contains(totalsLabels, strings.TrimSuffix(values[0], ":")) {
		// In the id column the label must stand out: beside figures, under ids that are no words.
		if id == "" || strings.EqualFold(id, values[0]) && hasFigures && !first && !c.wordIDs {
			return "totals"
		}
		return ""
	}
	const longestUnit = 12
	title, _ := row.Get(c.opts.TitleField)
	if first && row.Fields[0].Value == "" && title.Value == "" && !hasFigures && strings.Trim(id, "-") == "" &&
		!slices.ContainsFunc(values, func(value string) bool { return len(value) > longestUnit }) {
		return "units"
	}
	return ""
}

// idOf returns a row's id as it is written, or "".
func (c *collection) idOf(row Row) string {
	if c.opts.IDField == "" {
		return ""
	}
	id, _ := row.Get(c.opts.IDField)
	return id.Value
}
