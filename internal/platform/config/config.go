// Package config turns tagged options structs into flags, TERMFLOW_*
// variables and help, so a setting is declared once:
//
//	type Options struct {
//		MaxSize config.Bytes `flag:"max-object-size" default:"256MB" min:"1" help:"Largest object to read."`
//	}
//
// The tags are flag, help, default, enum (a comma-separated list), min, max,
// short (one letter) and placeholder (the value's name in help). A field is a
// string, bool, int, float64, time.Duration, []string, Repeated, Assignments,
// Bytes or Secret. Nested and embedded structs are walked.
//
// A wrong declaration is a bug in the program, so it panics at start.
package config

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

const (
	sectionAnnotation  = "termflow-section"
	variableAnnotation = "termflow-from-variable"
)

// Bind declares a flag for every tagged field of the struct that options
// points to, lists it under section, and sets the field to its default.
func Bind(flags *pflag.FlagSet, section string, options any) {
	for _, s := range declarations(options) {
		flag := flags.VarPF(s, s.name, s.tag.Get("short"), s.tag.Get("help"))
		flag.Annotations = map[string][]string{sectionAnnotation: {section}}
		if s.kind() == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
		if s.secret() {
			file := flags.VarPF(&secretFile{secret: s, flag: flag}, s.name+fileSuffix, "", "Read --"+s.name+" from this file.")
			file.Annotations = maps.Clone(flag.Annotations)
		}
	}
}

// Defaults returns an options struct with every setting at its default.
func Defaults[T any]() T {
	var options T
	declarations(&options)
	return options
}

// AnyGiven reports whether a flag or its variable has set any setting of an options struct.
func AnyGiven[T any](flags *pflag.FlagSet) bool {
	return slices.ContainsFunc(declarations(new(T)), func(s *setting) bool { return flags.Changed(s.name) })
}

// EnvName returns the environment variable that stands for a flag.
func EnvName(flag string) string {
	return "TERMFLOW_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// ApplyEnv fills the flags that were not given from their variables and marks
// them as changed. Call it after parsing. An empty variable counts as unset,
// since that is what templates leave behind.
func ApplyEnv(flags *pflag.FlagSet) error {
	var pending []*pflag.Flag
	flags.VisitAll(func(flag *pflag.Flag) {
		if hasVariable(flag) && !given(flag) && os.Getenv(EnvName(flag.Name)) != "" {
			pending = append(pending, flag)
		}
	})
	for _, flag := range pending {
		variable := EnvName(flag.Name)
		text := os.Getenv(variable)
		if err := flag.Value.Set(text); err != nil {
			return fmt.Errorf("invalid value %q in %s: %w", text, variable, err)
		}
		flag.Changed = true
		_ = flags.SetAnnotation(flag.Name, variableAnnotation, []string{variable}) // fails only for an unknown flag
	}
	return checkSecrets(flags)
}

// FromVariable reports whether ApplyEnv gave a flag its value.
func FromVariable(flag *pflag.Flag) bool { return flag.Annotations[variableAnnotation] != nil }

// hasVariable leaves out the flags that replace a command instead of setting it
// up: a stray TERMFLOW_VERSION must not stop a service.
func hasVariable(flag *pflag.Flag) bool {
	return flag.Name != "help" && flag.Name != "help-all" && flag.Name != "version"
}

// given treats a secret and its file as one setting.
func given(flag *pflag.Flag) bool {
	if file, ok := flag.Value.(*secretFile); ok {
		return file.flag.Changed
	}
	return flag.Changed
}

// declarations reads the tags of *options and sets its defaults.
func declarations(options any) []*setting {
	pointer := reflect.ValueOf(options)
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		panic(fmt.Sprintf("config: options must be a pointer to a struct, not %T", options))
	}
	return walk(pointer.Elem())
}

func walk(options reflect.Value) []*setting {
	var settings []*setting
	for field, value := range options.Fields() {
		switch name := field.Tag.Get("flag"); {
		case name != "":
			s, err := declare(name, field.Tag, value)
			if err != nil {
				panic(fmt.Sprintf("config: --%s: %v", name, err))
			}
			settings = append(settings, s)
		case value.Kind() == reflect.Struct && (field.IsExported() || field.Anonymous):
			settings = append(settings, walk(value)...)
		}
	}
	return settings
}

// Arguments spells out the settings that differ from their defaults, in a form
// that parses back to the same values. Secrets are left out.
func Arguments(flags *pflag.FlagSet) []string {
	var args []string
	flags.VisitAll(func(flag *pflag.Flag) {
		s, ok := flag.Value.(*setting)
		if !ok || s.secret() || s.String() == flag.DefValue {
			return
		}
		for _, value := range stringsOf(s.field) {
			args = append(args, "--"+flag.Name+"="+value)
		}
	})
	return args
}
