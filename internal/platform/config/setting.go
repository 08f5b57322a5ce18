package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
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
