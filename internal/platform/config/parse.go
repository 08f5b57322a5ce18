package config

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// syntax is how values of one Go type are written.
type syntax struct {
	name   string
	advice string
	parse  func(text string) (any, error)
}

var syntaxes = map[reflect.Type]syntax{
	reflect.TypeFor[string]():        {"string", "", func(s string) (any, error) { return s, nil }},
	reflect.TypeFor[[]string]():      {"list", "", func(s string) (any, error) { return splitList(s), nil }},
	reflect.TypeFor[Secret]():        {"secret", "", func(s string) (any, error) { return NewSecret(s), nil }},
	reflect.TypeFor[bool]():          {"bool", "use true or false", parseBool},
	reflect.TypeFor[int]():           {"int", "use a whole number", func(s string) (any, error) { return strconv.Atoi(s) }},
	reflect.TypeFor[float64]():       {"number", "use a number such as 0.5", parseFloat},
	reflect.TypeFor[Bytes]():         {"size", sizeAdvice, func(s string) (any, error) { return ParseBytes(s) }},
	reflect.TypeFor[time.Duration](): {"duration", "use a duration with a unit, such as 500ms, 30s, 5m or 7d", func(s string) (any, error) { return ParseDuration(s) }},
}

// splitList splits at commas outside braces, so that a glob such as
// *.{md,txt} stays one item.
func splitList(text string) []string {
	var items []string
	depth, start := 0, 0
	for i, c := range text {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			items = append(items, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	items = append(items, strings.TrimSpace(text[start:]))
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

func parseBool(text string) (any, error) {
	switch strings.ToLower(text) {
	case "yes", "on":
		return true, nil
	case "no", "off":
		return false, nil
	default:
		return strconv.ParseBool(text)
	}
}

func parseFloat(text string) (any, error) {
	value, err := strconv.ParseFloat(text, 64)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil, strconv.ErrRange
	}
	return value, err
}

// ParseDuration adds days to Go's units, for retention and grace periods.
func ParseDuration(text string) (time.Duration, error) {
	days, ok := strings.CutSuffix(text, "d")
	if !ok {
		return time.ParseDuration(text)
	}
	count, err := strconv.ParseFloat(days, 64)
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(strconv.FormatFloat(count*24, 'f', -1, 64) + "h")
}

// Bytes is a size, written as 256MB (powers of 1000), 1MiB (powers of 1024)
// or a plain number.
type Bytes int64

const sizeAdvice = "use a size such as 256MB, 1MiB or 4096"

// ParseBytes reads a size. It refuses commas: 1,5MB is 1.5 MB to some people
// and 15 MB to others.
func ParseBytes(text string) (Bytes, error) {
	if size, err := strconv.ParseInt(text, 10, 64); err == nil && size >= 0 {
		return Bytes(size), nil
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, fmt.Errorf("%q is not a size: %s", text, sizeAdvice)
	}
	return Bytes(size), nil
}

// String uses the largest unit that is exact, so it parses to the same size.
func (b Bytes) String() string {
	units := []struct {
		name string
		size Bytes
	}{{"GiB", 1 << 30}, {"GB", 1e9}, {"MiB", 1 << 20}, {"MB", 1e6}, {"KiB", 1 << 10}, {"KB", 1e3}}
	for _, unit := range units {
		if b != 0 && b%unit.size == 0 {
			return strconv.FormatInt(int64(b/unit.size), 10) + unit.name
		}
	}
	return strconv.FormatInt(int64(b), 10) + "B"
}
