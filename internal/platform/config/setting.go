package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// setting is one declared flag. It implements pflag.Value.
type setting struct {
	name   string
	tag    reflect.StructTag
	syntax syntax
	// fields are all the struct fields that the flag fills.
	fields   []reflect.Value
	min, max reflect.Value
	// given says that Set was called, after which a list grows.
	given bool
}

// syntax is how values of one Go type are written.
type syntax struct {
	name   string
	advice string
	parse  func(text string) (any, error)
}

func syntaxOf(t reflect.Type) (syntax, bool) {
	switch t {
	case reflect.TypeFor[Secret]():
		return syntax{"secret", "", func(s string) (any, error) { return NewSecret(s), nil }}, true
	case reflect.TypeFor[Bytes]():
		return syntax{"size", sizeAdvice, func(s string) (any, error) { return ParseBytes(s) }}, true
	case reflect.TypeFor[time.Duration]():
		return syntax{"duration", "use a duration with a unit, such as 500ms, 30s, 5m or 7d", parseDuration}, true
	case reflect.TypeFor[[]string]():
		return syntax{"list", "", func(s string) (any, error) { return splitList(s), nil }}, true
	}
	switch t.Kind() {
	case reflect.String:
		return syntax{"string", "", func(s string) (any, error) { return s, nil }}, true
	case reflect.Bool:
		return syntax{"bool", "use true or false", parseBool}, true
	case reflect.Int, reflect.Int64:
		return syntax{"int", "use a whole number", func(s string) (any, error) { return strconv.ParseInt(s, 10, t.Bits()) }}, true
	case reflect.Float64:
		return syntax{"number", "use a number such as 0.5", parseFloat}, true
	default:
		return syntax{}, false
	}
}

func declare(name string, tag reflect.StructTag, field reflect.Value) (*setting, error) {
	syntax, ok := syntaxOf(field.Type())
	if !ok || !field.CanSet() {
		return nil, fmt.Errorf("the field must be exported and of a supported type, not %s", field.Type())
	}
	s := &setting{name: name, tag: tag, syntax: syntax, fields: []reflect.Value{field}}
	for key, bound := range map[string]*reflect.Value{"min": &s.min, "max": &s.max} {
		text, ok := tag.Lookup(key)
		if !ok {
			continue
		}
		if !field.CanInt() && !field.CanFloat() {
			return nil, fmt.Errorf("%s needs a numeric field", key)
		}
		var err error
		if *bound, err = s.parse(text); err != nil {
			return nil, fmt.Errorf("%s %q: %w", key, text, err)
		}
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
	return strings.Join(stringsOf(s.fields[0]), ",")
}

func (s *setting) Set(text string) error {
	value, err := s.parse(text)
	if err != nil {
		return err
	}
	if err := cmp.Or(s.checkRange(value), s.checkChoices(value)); err != nil {
		return err
	}
	if s.kind() == reflect.Slice && s.given {
		value = reflect.ValueOf(slices.Concat(stringsOf(s.fields[0]), stringsOf(value)))
	}
	s.store(value)
	s.given = true
	return nil
}

func (s *setting) store(value reflect.Value) {
	for _, field := range s.fields {
		field.Set(value)
	}
}

func (s *setting) parse(text string) (reflect.Value, error) {
	if s.syntax.advice != "" {
		text = strings.TrimSpace(text)
	}
	value, err := s.syntax.parse(text)
	if err != nil {
		return reflect.Value{}, errors.New(s.syntax.advice)
	}
	return reflect.ValueOf(value).Convert(s.fields[0].Type()), nil
}

func (s *setting) checkRange(value reflect.Value) error {
	if s.min.IsValid() && less(value, s.min) || s.max.IsValid() && less(s.max, value) {
		return fmt.Errorf("use a value that is %s", describeRange(s.tag.Get("min"), s.tag.Get("max")))
	}
	return nil
}

func (s *setting) checkChoices(value reflect.Value) error {
	choices := s.choices()
	if len(choices) == 0 {
		return nil
	}
	for _, item := range stringsOf(value) {
		// A setting without a default may be put back to none.
		optional := item == "" && s.tag.Get("default") == ""
		if !optional && !slices.Contains(choices, item) {
			return fmt.Errorf("use one of %s", strings.Join(choices, ", "))
		}
	}
	return nil
}

func (s *setting) choices() []string  { return splitList(s.tag.Get("enum")) }
func (s *setting) kind() reflect.Kind { return s.fields[0].Kind() }
func (s *setting) secret() bool       { return s.fields[0].Type() == reflect.TypeFor[Secret]() }

func (s *setting) agreesWith(other *setting) bool {
	for _, key := range []string{"default", "enum", "min", "max"} {
		if s.tag.Get(key) != other.tag.Get(key) {
			return false
		}
	}
	return s.fields[0].Type() == other.fields[0].Type()
}

func less(a, b reflect.Value) bool {
	if a.CanInt() {
		return a.Int() < b.Int()
	}
	return a.Float() < b.Float()
}

func stringsOf(value reflect.Value) []string {
	if list, ok := value.Interface().([]string); ok {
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
