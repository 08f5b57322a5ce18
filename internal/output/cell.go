package output

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Size is a cell that counts bytes: "1.5 MB" in a table and 1500000 in CSV.
type Size int64

// Bytes writes a size for people, in powers of 1000 as the size flags do.
func Bytes[N ~int | ~int64 | ~uint64](n N) string {
	if n < 0 {
		return "-" + humanize.Bytes(uint64(-n))
	}
	return humanize.Bytes(uint64(n))
}

// Count writes a number with thousands separators.
func Count[N ~int | ~int64 | ~uint64](n N) string { return humanize.Comma(int64(n)) }

// Plural writes a count and a noun whose plural ends in s: "1,200 documents".
func Plural[N ~int | ~int64 | ~uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

func readableCell(cell any) string {
	switch value := cell.(type) {
	case float64:
		return strconv.FormatFloat(value, 'f', 3, 64)
	case float32:
		return readableCell(float64(value))
	case Size:
		return Bytes(value)
	case time.Time:
		return exactCell(value.Truncate(time.Second))
	default:
		return exactCell(cell)
	}
}

func exactCell(cell any) string {
	switch value := cell.(type) {
	case nil:
		return ""
	case string:
		return value
	case []string:
		return strings.Join(value, ", ")
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case time.Time:
		if value.IsZero() {
			return ""
		}
		return value.UTC().Format(time.RFC3339Nano)
	default:
		return fmt.Sprint(cell)
	}
}
