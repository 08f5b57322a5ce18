package extract

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/termflow/termflow/internal/extract/charset"
)

// maxRowKeyLen keeps a document's id fit for a Kafka key and an index field.
const maxRowKeyLen = 512

// isCollection trusts the names of row formats. Under any other name the
// content must show rows that have the text field.
func isCollection(format textFormat, text []byte, textField string) bool {
	if format == formatCSV || format == formatJSONLines {
		return true
	}
	if format != formatPlain && format != formatJSON {
		return false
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
	opts  Options
	lines map[string]int // where each key was first seen
	times timeReader
}

// readCollection emits as it goes. It takes time in proportion to the file,
// most of it in emit, so the time limit does not apply.
func (j *job) readCollection(format textFormat, text []byte, emit emitFunc) error {
	rows, err := j.rowsOf(format, asString(text))
	if err != nil {
		return err
	}
	var (
		c      = collection{opts: j.opts, lines: map[string]int{}, times: timeReader{rows: rows, field: j.opts.TimeField}}
		bad    faults
		number int
	)
	for row := range rows {
		if err := j.ctx.Err(); err != nil {
			return fmt.Errorf("extract: %w", err)
		}
		if c.isDecoration(row, number == 0) {
			continue
		}
		number++
		doc, failed := c.document(row, number)
		if failed != nil {
			bad.add(row.where(), failed.Cause, failed.Fix)
		} else if err := emit(doc); err != nil {
			return err
		}
	}
	return bad.err()
}

func (j *job) rowsOf(format textFormat, text string) (rowSeq, error) {
	if startsLikeJSON(text) {
		return jsonRows(text), nil
	}
	t, failed := findTable(text, j.opts.TextField)
	if format == formatJSONLines && len(t.header) < 2 {
		return jsonRows(text), nil // its first line is bad
	}
	if failed != nil {
		failed.Fix = "set --text-field to one of its columns, or exclude the file"
		return nil, failed
	}
	// Rows may lack a title or a time, so only the header can show a misspelt name.
	for _, option := range [][2]string{{"--id-field", j.opts.IDField}, {"--title-field", j.opts.TitleField}, {"--time-field", j.opts.TimeField}} {
		flag, name := option[0], option[1]
		if name != "" && t.header != nil && !slices.ContainsFunc(t.header, func(column string) bool { return strings.EqualFold(column, name) }) {
			return nil, &Failed{
				Cause: fmt.Sprintf("line %d: no column is named %s (found %s)", t.line, quote(name), quoteAll(t.header)),
				Fix:   "set " + flag + " to one of its columns, or exclude the file",
			}
		}
	}
	return t.rows(), nil
}

// isDecoration spots the rows that spreadsheets put around their data, which
// have no text: units under the header and totals at the foot.
func (c *collection) isDecoration(row Row, first bool) bool {
	if text, found := row.Get(c.opts.TextField); !found || text.Value != "" || text.JSON != "" {
		return false
	}
	var values []string
	for _, field := range row.Fields {
		if field.Value != "" {
			values = append(values, strings.ToLower(field.Value))
		}
	}
	if len(values) > 0 && slices.Contains([]string{"total", "totals", "grand total", "sum", "summe"}, strings.TrimSuffix(values[0], ":")) {
		return true
	}
	title, _ := row.Get(c.opts.TitleField)
	return first && row.Fields[0].Value == "" && title.Value == "" && !slices.ContainsFunc(values, func(value string) bool {
		const longestUnit = 12
		return len(value) > longestUnit || strings.ContainsAny(value, "0123456789")
	})
}

func (c *collection) document(row Row, number int) (Document, *Failed) {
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
	doc := Document{Row: strconv.Itoa(number), Text: charset.Clean([]byte(text))}
	if c.opts.TitleField != "" {
		field, _ := row.Get(c.opts.TitleField)
		doc.Title, _ = textOf(field)
	}
	var failed *Failed
	if c.opts.TimeField != "" {
		if doc.Time, failed = c.times.of(row); failed != nil {
			return Document{}, failed
		}
	}
	if c.opts.IDField != "" {
		doc.Row, failed = c.key(row)
	}
	return doc, failed
}

// textOf joins a JSON array of paragraphs.
func textOf(field Field) (string, bool) {
	if !strings.HasPrefix(field.JSON, "[") {
		if strings.HasPrefix(field.JSON, "{") {
			return "", false
		}
		return field.Value, true
	}
	var paragraphs []string
	for _, item := range gjson.Parse(field.JSON).Array() {
		if item.Type == gjson.JSON {
			return "", false
		}
		paragraphs = append(paragraphs, item.String())
	}
	return strings.Join(paragraphs, "\n"), true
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
