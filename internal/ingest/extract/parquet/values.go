package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

const (
	secondsPerDay = 24 * 60 * 60
	// INT96, the timestamp of Spark and Impala, counts Julian days.
	julianDayOf1970 = 2440588
)

func logicalType(column *pq.Column) format.LogicalTypeValue {
	if logical := column.Type().LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func is[T format.LogicalTypeValue](column *pq.Column) bool {
	_, ok := logicalType(column).(T)
	return ok
}

func isText(column *pq.Column) bool {
	return is[*format.StringType](column) || is[*format.EnumType](column) || is[*format.JsonType](column) ||
		logicalType(column) == nil && column.Type().Kind() == pq.ByteArray
}

// textOf takes bytes of no stated kind for text if they look like it, since older writers mark no strings.
func textOf(column *pq.Column, value pq.Value) string {
	if value.IsNull() {
		return ""
	}
	text := value.ByteArray()
	if logicalType(column) == nil && (!utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0) {
		return ""
	}
	return strings.ToValidUTF8(string(text), "\uFFFD")
}

// appendScalar appends a value as JSON, or null for one that has no such form.
func appendScalar(out []byte, column *pq.Column, value pq.Value) []byte {
	if value.IsNull() {
		return append(out, "null"...)
	}
	switch logical := logicalType(column).(type) {
	case nil, *format.StringType, *format.EnumType:
		return appendPlain(out, column, value)
	case *format.JsonType:
		if text := textOf(column, value); json.Valid([]byte(text)) {
			return append(out, strings.TrimSpace(text)...)
		}
		return appendPlain(out, column, value)
	case *format.IntType:
		switch {
		case logical.IsSigned:
			return strconv.AppendInt(out, integer(value), 10)
		case value.Kind() == pq.Int32:
			return strconv.AppendUint(out, uint64(value.Uint32()), 10)
		}
		return strconv.AppendUint(out, value.Uint64(), 10)
	case *format.DecimalType:
		if value.Kind() == pq.Int32 || value.Kind() == pq.Int64 {
			return rows.AppendDecimal(out, binary.BigEndian.AppendUint64(nil, uint64(integer(value))), int(logical.Scale))
		}
		return rows.AppendDecimal(out, value.ByteArray(), int(logical.Scale))
	case *format.DateType:
		return appendTime(out, time.Unix(integer(value)*secondsPerDay, 0), time.DateOnly)
	case *format.TimestampType:
		return appendTime(out, since1970(integer(value), logical.Unit), time.RFC3339Nano)
	case *format.TimeType:
		return appendTime(out, since1970(integer(value), logical.Unit), "15:04:05.999999999")
	case *format.UUIDType:
		id := value.ByteArray()
		return fmt.Appendf(out, `"%x-%x-%x-%x-%x"`, id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	}
	return append(out, "null"...)
}

func appendPlain(out []byte, column *pq.Column, value pq.Value) []byte {
	switch value.Kind() {
	case pq.Boolean:
		return strconv.AppendBool(out, value.Boolean())
	case pq.Int32, pq.Int64:
		return strconv.AppendInt(out, integer(value), 10)
	case pq.Int96:
		words := value.Int96()
		return appendTime(out, time.Unix((int64(words[2])-julianDayOf1970)*secondsPerDay, words.Int64()), time.RFC3339Nano)
	case pq.Float:
		return rows.AppendFloat(out, float64(value.Float()), 32)
	case pq.Double:
		return rows.AppendFloat(out, value.Double(), 64)
	default:
		return rows.AppendString(out, textOf(column, value))
	}
}

func integer(value pq.Value) int64 {
	if value.Kind() == pq.Int32 {
		return int64(value.Int32())
	}
	return value.Int64()
}

func since1970(count int64, unit format.TimeUnit) time.Time {
	step := time.Millisecond
	if unit.Value != nil {
		step = unit.Value.Duration()
	}
	perSecond := int64(time.Second / step)
	return time.Unix(count/perSecond, count%perSecond*int64(step))
}

func appendTime(out []byte, t time.Time, layout string) []byte {
	return append(t.UTC().AppendFormat(append(out, '"'), layout), '"')
}
