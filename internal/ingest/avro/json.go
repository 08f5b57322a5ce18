package avro

import (
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	hamba "github.com/hamba/avro/v2"

	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

// JSON writes data that Fields has accepted as plain JSON, from which to pick
// metadata. A field that one of the paths reaches by an alias goes by that
// alias. An array that is too long to be metadata is cut, but stays too long.
func JSON(schema hamba.Schema, data []byte, paths ...string) ([]byte, error) {
	w := &jsonWriter{walker: newWalker(data)}
	w.value(schema, wants(paths), 0)
	return w.out, w.err
}

type jsonWriter struct {
	*walker
	out []byte
}

func (w *jsonWriter) value(schema hamba.Schema, wanted []want, depth int) {
	if !w.enter(depth) {
		return
	}
	switch schema := schema.(type) {
	case *hamba.RefSchema:
		w.value(schema.Schema(), wanted, depth)
	case *hamba.UnionSchema:
		if branch, ok := w.index(len(schema.Types())); ok {
			w.value(schema.Types()[branch], wanted, depth)
		}
	case *hamba.RecordSchema:
		w.out = append(w.out, '{')
		for _, field := range schema.Fields() {
			name := field.Name()
			if i := slices.IndexFunc(field.Aliases(), func(alias string) bool { return below(wanted, alias) != nil }); i >= 0 {
				name = field.Aliases()[i]
			}
			w.member(name, field.Type(), wanted, depth)
		}
		w.close('}')
	case *hamba.MapSchema:
		w.out = append(w.out, '{')
		w.blocks(func() { w.member(string(w.take(w.long())), schema.Values(), wanted, depth) })
		w.close('}')
	case *hamba.ArraySchema:
		start := len(w.out)
		w.out = append(w.out, '[')
		w.blocks(func() {
			if len(w.out)-start > rows.MaxMetadataBytes {
				w.walk(schema.Items(), nil, depth+1)
				return
			}
			w.value(schema.Items(), wanted, depth+1)
			w.out = append(w.out, ',')
		})
		w.close(']')
	default:
		w.out = appendScalar(w.out, schema, w.scalar(schema))
	}
}

func (w *jsonWriter) member(name string, schema hamba.Schema, wanted []want, depth int) {
	w.out = append(rows.AppendString(w.out, name), ':')
	w.value(schema, below(wanted, name), depth+1)
	w.out = append(w.out, ',')
}

// close takes the place of the last comma.
func (w *jsonWriter) close(bracket byte) {
	if last := len(w.out) - 1; w.out[last] == ',' {
		w.out = w.out[:last]
	}
	w.out = append(w.out, bracket)
}

func appendScalar(out []byte, schema hamba.Schema, value Value) []byte {
	var logical hamba.LogicalSchema
	if typed, ok := schema.(hamba.LogicalTypeSchema); ok {
		logical = typed.Logical()
	}
	if decimal, ok := logical.(*hamba.DecimalLogicalSchema); ok {
		return rows.AppendDecimal(out, value.Text, decimal.Scale())
	}
	switch kind, text := schema.Type(), string(value.Text); {
	case logical != nil && logical.Type() == hamba.Date:
		return rows.AppendString(out, value.Time.UTC().Format(time.DateOnly))
	case !value.Time.IsZero():
		return rows.AppendString(out, value.Time.UTC().Format(time.RFC3339Nano))
	case kind == hamba.Boolean, kind == hamba.Int, kind == hamba.Long:
		return append(out, text...)
	case kind == hamba.Float, kind == hamba.Double:
		number, _ := strconv.ParseFloat(text, 64)
		if kind == hamba.Float {
			return rows.AppendFloat(out, number, 32)
		}
		return rows.AppendFloat(out, number, 64)
	case kind == hamba.Null, kind != hamba.String && !utf8.ValidString(text):
		return append(out, "null"...)
	default:
		return rows.AppendString(out, text)
	}
}
