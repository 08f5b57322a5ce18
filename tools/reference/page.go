package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/platform/config"
)

const introduction = `# Settings

<!-- Generated from the declarations in the code by "make settings". -->

Every setting is a flag and an environment variable. The flag wins, and an empty variable counts as
unset. Below, a name such as ~status~ is a subcommand of ~termflow~, and one such as ~termflow-loader~
is a service. They also take ~--help~ for their common flags and ~--help-all~ for all of them,
and the five binaries take ~--version~.

| Kind of value | Written as |
|---|---|
| A switch | ~--phrases~, ~--phrases=false~, ~TERMFLOW_PHRASES=true~ |
| A list | The flag repeated, or the items separated by commas |
| A duration | ~500ms~, ~30s~, ~1h30m~, ~7d~ |
| A size | ~1000~, ~64KB~, ~256MiB~ |
| A secret | A variable, or a file named by the ~-file~ flag beside it; see [Security](security.md) |

`

// entry is one setting, with the commands that declare it in just this way.
type entry struct {
	setting  config.Setting
	commands []string
	// sections counts the commands that list it under each heading.
	sections map[string]int
}

// section is the heading that most of the commands use, if there is one.
func (e *entry) section() string {
	for name, count := range e.sections {
		if 2*count > len(e.commands) {
			return name
		}
	}
	return "Common"
}

// page has a heading for each section, and under it a table for each set of
// commands that share some settings.
func page(commands []*cobra.Command) string {
	var names []string
	for _, cmd := range commands {
		names = append(names, shortName(cmd))
	}
	var out strings.Builder
	out.WriteString(strings.ReplaceAll(introduction, "~", "`"))
	sections := groupBy(entries(commands), (*entry).section)
	writeIndex(&out, names, sections)
	for _, section := range sections {
		fmt.Fprintf(&out, "\n## %s\n", section[0].section())
		for _, shared := range groupBy(section, func(e *entry) string { return strings.Join(e.commands, ",") }) {
			fmt.Fprintf(&out, "\nFor %s:\n\n| Flag | Variable | Default | Meaning |\n|---|---|---|---|\n", audience(shared[0].commands, names))
			for _, e := range shared {
				out.WriteString(row(e.setting))
			}
		}
	}
	return out.String()
}

// row is a setting's line in a Markdown table.
func row(s config.Setting) string {
	code := func(text string) string {
		if text == "" {
			return ""
		}
		return "`" + strings.ReplaceAll(text, "|", `\|`) + "`"
	}
	prose := strings.NewReplacer("|", `\|`, "*", `\*`, "<", "&lt;", "\n", " ")
	return fmt.Sprintf("| %s | %s | %s | %s |\n", code(s.Usage()), code(s.Env), code(s.Default), prose.Replace(s.Meaning()))
}

func writeIndex(out *strings.Builder, names []string, sections [][]*entry) {
	out.WriteString("| Command | Takes settings from |\n|---|---|\n")
	for _, name := range names {
		var links []string
		for _, section := range sections {
			if title := section[0].section(); slices.ContainsFunc(section, func(e *entry) bool { return slices.Contains(e.commands, name) }) {
				links = append(links, fmt.Sprintf("[%s](#%s)", title, strings.ToLower(strings.ReplaceAll(title, " ", "-"))))
			}
		}
		fmt.Fprintf(out, "| `%s` | %s |\n", name, strings.Join(links, ", "))
	}
}

func describe(cmd *cobra.Command) []config.Section {
	return config.Describe(cmd.Flags(), cmd.InheritedFlags())
}

// entries lists each setting once.
func entries(commands []*cobra.Command) []*entry {
	var all []*entry
	for _, cmd := range commands {
		for _, section := range describe(cmd) {
			for _, setting := range section.Settings {
				i := slices.IndexFunc(all, func(e *entry) bool { return reflect.DeepEqual(e.setting, setting) })
				if i < 0 {
					i, all = len(all), append(all, &entry{setting: setting, sections: map[string]int{}})
				}
				all[i].sections[section.Name]++
				all[i].commands = append(all[i].commands, shortName(cmd))
			}
		}
	}
	return all
}

// groupBy keeps the order in which the keys first appear.
func groupBy(all []*entry, key func(*entry) string) [][]*entry {
	var groups [][]*entry
	for _, e := range all {
		i := slices.IndexFunc(groups, func(group []*entry) bool { return key(group[0]) == key(e) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], e)
	}
	return groups
}

// audience names some of all the commands, or the rest if that is shorter.
func audience(some, all []string) string {
	quote := func(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }
	rest := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
	switch {
	case len(rest) == 0:
		return "every command and service"
	case len(rest) < len(some):
		return "every command and service but " + quote(rest)
	default:
		return quote(some)
	}
}
