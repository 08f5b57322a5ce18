package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	hamba "github.com/hamba/avro/v2"
)

const (
	deepestNesting = 100
	// Nulls and empty records take no bytes, so the data's size does not bound their number.
	valuesPerByte, freeValues = 16, 1 << 16
)

// Value is what a field holds. Both parts are zero for a null.
type Value struct {
	// Text is a string, bytes, a symbol or a number. An array's items are joined by line feeds.
	Text []byte
	// Time is set for the date and timestamp types.
	Time time.Time
	// Nested means that the field holds a record or a map.
	Nested bool
}

// Fields reads Avro data with the schema that wrote it, so any version of a
// schema reads. It returns the values at some dotted paths, which may go by
// aliases; "" is the whole datum. A path that the data lacks has no entry.
//
// It walks the data itself because it must be safe on data of another schema,
// and say so: the library's generic decoder allocates whatever a length claims
// and ignores bytes that are left over.
func Fields(schema hamba.Schema, data []byte, paths ...string) (map[string]Value, error) {
	w := newWalker(data)
	w.walk(schema, wants(paths), 0)
	if w.err == nil && len(w.data) > 0 {
		w.err = fmt.Errorf("%d bytes are left over", len(w.data))
	}
	return w.found, w.err
}

// want is a path, and the part of it that lies below the current value.
type want struct{ path, rest string }

func wants(paths []string) []want {
	wanted := make([]want, len(paths))
	for i, path := range paths {
		wanted[i] = want{path, path}
	}
	return wanted
}

// below returns the wants that lead into a field with one of these names.
func below(wanted []want, name string, aliases ...string) []want {
	var inner []want
	for _, w := range wanted {
		first, rest, _ := strings.Cut(w.rest, ".")
		if w.rest != "" && (first == name || slices.Contains(aliases, first)) {
			inner = append(inner, want{w.path, rest})
		}
	}
	return inner
}

// walker stops consuming at its first error.
type walker struct {
	data   []byte
	budget int
	found  map[string]Value
	err    error
}

func newWalker(data []byte) *walker {
	return &walker{data: data, budget: valuesPerByte*len(data) + freeValues, found: map[string]Value{}}
}

func (w *walker) fail(reason string) {
	if w.err == nil {
		w.err, w.data = errors.New(reason), nil
	}
}

// enter reports whether one more value may be read.
func (w *walker) enter(depth int) bool {
	w.budget--
	if w.budget < 0 || depth > deepestNesting {
		w.fail("it nests or repeats values beyond the limit")
	}
	return w.err == nil
}

func (w *walker) walk(schema hamba.Schema, wanted []want, depth int) {
	if !w.enter(depth) {
		return
	}
	switch schema := schema.(type) {
	case *hamba.RefSchema:
		w.walk(schema.Schema(), wanted, depth)
	case *hamba.UnionSchema:
		if branch, ok := w.index(len(schema.Types())); ok {
			w.walk(schema.Types()[branch], wanted, depth)
		}
	case *hamba.RecordSchema:
		w.keep(wanted, Value{Nested: true})
		for _, field := range schema.Fields() {
			w.walk(field.Type(), below(wanted, field.Name(), field.Aliases()...), depth+1)
		}
	case *hamba.MapSchema:
		w.keep(wanted, Value{Nested: true})
		w.blocks(func() { w.walk(schema.Values(), below(wanted, string(w.take(w.long()))), depth+1) })
	case *hamba.ArraySchema:
		w.keep(wanted, Value{})
		w.blocks(func() { w.walk(schema.Items(), wanted, depth+1) })
	default:
		w.keep(wanted, w.scalar(schema))
	}
}

func (w *walker) scalar(schema hamba.Schema) Value {
	switch schema := schema.(type) {
	case *hamba.EnumSchema:
		if symbol, ok := w.index(len(schema.Symbols())); ok {
			return Value{Text: []byte(schema.Symbols()[symbol])}
		}
	case *hamba.FixedSchema:
		return Value{Text: w.take(int64(schema.Size()))}
	case *hamba.PrimitiveSchema:
		return w.primitive(schema)
	}
	return Value{}
}

// keep adds a value to the paths that end at it.
func (w *walker) keep(wanted []want, value Value) {
	for _, want := range wanted {
		if want.rest != "" {
			continue
		}
		joined := value
		if held := w.found[want.path]; len(held.Text) > 0 {
			joined.Text = append(append(held.Text, '\n'), value.Text...)
		}
		w.found[want.path] = joined
	}
}

func (w *walker) primitive(schema *hamba.PrimitiveSchema) Value {
	const floatBytes, doubleBytes = 4, 8
	switch schema.Type() { //nolint:exhaustive // the other types are not primitive
	case hamba.String, hamba.Bytes:
		return Value{Text: w.take(w.long())}
	case hamba.Boolean:
		return Value{Text: strconv.AppendBool(nil, slices.Equal(w.take(1), []byte{1}))}
	case hamba.Int, hamba.Long:
		return integer(w.long(), schema.Logical())
	case hamba.Float:
		if bits := w.take(floatBytes); w.err == nil {
			return decimal(float64(math.Float32frombits(binary.LittleEndian.Uint32(bits))))
		}
	case hamba.Double:
		if bits := w.take(doubleBytes); w.err == nil {
			return decimal(math.Float64frombits(binary.LittleEndian.Uint64(bits)))
		}
	}
	return Value{}
}

func decimal(number float64) Value { return Value{Text: strconv.AppendFloat(nil, number, 'f', -1, 64)} }

func integer(number int64, logical hamba.LogicalSchema) Value {
	const secondsPerDay = 24 * 60 * 60
	value := Value{Text: strconv.AppendInt(nil, number, 10)}
	if logical == nil {
		return value
	}
	switch logical.Type() { //nolint:exhaustive // the other types are not points in time
	case hamba.Date:
		value.Time = time.Unix(number*secondsPerDay, 0)
	case hamba.TimestampMillis, hamba.LocalTimestampMillis:
		value.Time = time.UnixMilli(number)
	case hamba.TimestampMicros, hamba.LocalTimestampMicros:
		value.Time = time.UnixMicro(number)
	}
	return value
}

// blocks reads the items of an array or a map.
func (w *walker) blocks(item func()) {
	for count := w.long(); count != 0 && w.err == nil; count = w.long() {
		if count < 0 { // then the block's size in bytes follows
			count = -count
			w.long()
		}
		for ; count > 0 && w.err == nil; count-- {
			item()
		}
	}
}

func (w *walker) index(choices int) (int64, bool) {
	index := w.long()
	if index < 0 || index >= int64(choices) {
		w.fail("it picks a union's branch or an enum's symbol that does not exist")
	}
	return index, w.err == nil
}

func (w *walker) long() int64 {
	number, size := binary.Varint(w.data)
	if size <= 0 {
		w.fail("it ends early")
		return 0
	}
	w.data = w.data[size:]
	return number
}

// take returns the next bytes without room to append, since they are the caller's.
func (w *walker) take(size int64) []byte {
	if size < 0 || size > int64(len(w.data)) {
		w.fail("it ends early")
		return nil
	}
	taken := w.data[:size:size]
	w.data = w.data[size:]
	return taken
}

// The Confluent wire format is a zero byte, the schema's id and the Avro data.
const (
	magicByte  = 0
	headerSize = 5
)

// Split takes the wire format apart. It reports whether the value can be in it.
func Split(value []byte) (id uint32, data []byte, ok bool) {
	if len(value) < headerSize || value[0] != magicByte {
		return 0, nil, false
	}
	return binary.BigEndian.Uint32(value[1:]), value[headerSize:], true
}

// Marshal writes a value in the wire format.
func Marshal(id uint32, schema hamba.Schema, value any) ([]byte, error) {
	data, err := hamba.Marshal(schema, value)
	return append(binary.BigEndian.AppendUint32([]byte{magicByte}, id), data...), err
}
