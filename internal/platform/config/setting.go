package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// setting is one declared flag. It implements pflag.Value.
type setting struct {
	name     string
	tag      reflect.StructTag
	syntax   syntax
	field    reflect.Value
	min, max reflect.Value
	// given says that Set was called, after which a list grows.
	given bool
}

func declare(name string, tag reflect.StructTag, field reflect.Value) (*setting, error) {
	syntax, ok := syntaxes[field.Type()]
	if !ok || !field.CanSet() {
		return nil, fmt.Errorf("the field must be exported and of a supported type, not %s", field.Type())
	}
	s := &setting{name: name, tag: tag, syntax: syntax, field: field}
	for key, bound := range map[string]*reflect.Value{"min": &s.min, "max": &s.max} {
		text, ok := tag.Lookup(key)
		if !ok {
			continue
		}
		if !field.CanInt() && !field.CanFloat() {
			return nil, fmt.Errorf("%s needs a numeric field", key)
		}
		value, err := s.parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s %q: %w", key, text, err)
		}
		*bound = value
	}
	if text := tag.Get("default"); text != "" {
		if err := s.Set(text); err != nil {
			return nil, fmt.Errorf("default %q: %w", text, err)
		}
		s.given = false
	}
	return s, nil
}

func (s *setting) Type() string { return s.syntax.name }

func (s *setting) String() string {
	return strings.Join(stringsOf(s.field), ",")
}

func (s *setting) Set(text string) error {
	value, err := s.parse(text)
	if err != nil {
		return err
	}
	if s.min.IsValid() && less(value, s.min) || s.max.IsValid() && less(s.max, value) {
		return fmt.Errorf("use a value that is %s", describeRange(s.tag.Get("min"), s.tag.Get("max")))
	}
	if slices.ContainsFunc(stringsOf(value), s.refuses) {
		return fmt.Errorf("use one of %s", strings.Join(s.choices(), ", "))
	}
	if s.kind() == reflect.Slice && s.given {
		value = reflect.ValueOf(slices.Concat(stringsOf(s.field), stringsOf(value)))
	}
	s.field.Set(value)
	s.given = true
	return nil
}

func (s *setting) parse(text string) (reflect.Value, error) {
	if plain := strings.ToLower(strings.TrimSpace(text)); slices.Contains(s.choices(), plain) {
		text = plain
	}
	if s.syntax.advice != "" {
		text = strings.TrimSpace(text)
	}
	value, err := s.syntax.parse(text)
	if err != nil {
		return reflect.Value{}, errors.New(s.syntax.advice)
	}
	return reflect.ValueOf(value), nil
}

// refuses reports whether an item is none of the choices. A setting without a default may be put back to none.
func (s *setting) refuses(item string) bool {
	optional := item == "" && s.tag.Get("default") == ""
	return len(s.choices()) > 0 && !optional && !slices.Contains(s.choices(), item)
}

func (s *setting) choices() []string  { return splitList(s.tag.Get("enum")) }
func (s *setting) kind() reflect.Kind { return s.field.Kind() }
func (s *setting) secret() bool       { return s.field.Type() == reflect.TypeFor[Secret]() }

func less(a, b reflect.Value) bool {
	if a.CanInt() {
		return a.Int() < b.Int()
	}
	return a.Float() < b.Float()
}

func stringsOf(value reflect.Value) []string {
	if value.Kind() == reflect.Slice {
		list, _ := reflect.TypeAssert[[]string](value.Convert(reflect.TypeFor[[]string]()))
		return list
	}
	return []string{fmt.Sprint(value.Interface())}
}

func describeRange(lowest, highest string) string {
	switch {
	case lowest != "" && highest != "":
		return "between " + lowest + " and " + highest
	case lowest != "":
		return "at least " + lowest
	case highest != "":
		return "at most " + highest
	default:
		return ""
	}
}

// syntax is how values of one Go type are written.
type syntax struct {
	name   string
	advice string
	parse  func(text string) (any, error)
}

var syntaxes = map[reflect.Type]syntax{
	reflect.TypeFor[string]():        {"string", "", func(s string) (any, error) { return s, nil }},
	reflect.TypeFor[[]string]():      {"list", "", func(s string) (any, error) { return splitList(s), nil }},
	reflect.TypeFor[Assignments]():   {"list", "", func(s string) (any, error) { return splitAssignments(s), nil }},
	reflect.TypeFor[Repeated]():      {"string", "", func(s string) (any, error) { return Repeated{s}, nil }},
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

// Repeated is a list whose items may hold anything, so that the flag is given once for each.
type Repeated []string

// Assignments is a list of NAME=VALUE, whose values may hold commas.
type Assignments []string

// assignmentEdge matches a comma before the next name, and the quotes in which there is none.
var assignmentEdge = regexp.MustCompile(`'[^']*'|"[^"]*"|,\s*[\w./*+-]+=`)

func splitAssignments(text string) Assignments {
	var items Assignments
	start := 0
	for _, edge := range assignmentEdge.FindAllStringIndex(text, -1) {
		if text[edge[0]] == ',' {
			items = append(items, strings.TrimSpace(text[start:edge[0]]))
			start = edge[0] + 1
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
