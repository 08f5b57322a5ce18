package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// otherSection holds the flags that were not declared through Bind.
const otherSection = "Other"

// Section is a group of settings, as named in Bind.
type Section struct {
	Name     string
	Settings []Setting
}

// Setting describes one flag. It never holds a value that a user gave.
type Setting struct {
	Flag        string // without dashes
	Short       string
	Env         string // empty for --help, --help-all and --version
	Placeholder string // the value's name; empty for a switch
	Default     string
	Help        string
	Choices     []string
	Min, Max    string
	Secret      bool
}

// Describe lists the visible flags by section, in the order of declaration.
// A flag that is in several sets is listed once.
func Describe(sets ...*pflag.FlagSet) []Section {
	var sections []Section
	var other []Setting
	seen := map[string]bool{}
	for _, flags := range sets {
		sorted := flags.SortFlags
		flags.SortFlags = false
		flags.VisitAll(func(flag *pflag.Flag) {
			if flag.Hidden || seen[flag.Name] {
				return
			}
			seen[flag.Name] = true
			names := flag.Annotations[sectionAnnotation]
			if len(names) == 0 {
				other = append(other, describe(flag))
				return
			}
			i := slices.IndexFunc(sections, func(s Section) bool { return s.Name == names[0] })
			if i < 0 {
				i = len(sections)
				sections = append(sections, Section{Name: names[0]})
			}
			sections[i].Settings = append(sections[i].Settings, describe(flag))
		})
		flags.SortFlags = sorted
	}
	if len(other) > 0 {
		sections = append(sections, Section{Name: otherSection, Settings: other})
	}
	return sections
}

func describe(flag *pflag.Flag) Setting {
	d := Setting{Flag: flag.Name, Short: flag.Shorthand, Help: flag.Usage, Placeholder: strings.ToUpper(flag.Value.Type())}
	if hasVariable(flag) {
		d.Env = EnvName(flag.Name)
	}
	if !slices.Contains([]string{"false", "0", "0s", "0B", "[]"}, flag.DefValue) {
		d.Default = flag.DefValue
	}
	if s, ok := flag.Value.(*setting); ok {
		d.Placeholder = cmp.Or(s.tag.Get("placeholder"), d.Placeholder)
		d.Default = cmp.Or(s.tag.Get("default"), d.Default)
		d.Choices, d.Min, d.Max, d.Secret = s.choices(), s.tag.Get("min"), s.tag.Get("max"), s.secret()
	}
	if flag.NoOptDefVal != "" {
		d.Placeholder = ""
	}
	return d
}

// Usage is the flag as it is typed.
func (s Setting) Usage() string {
	usage := strings.TrimSpace("--" + s.Flag + " " + s.Placeholder)
	if s.Short != "" {
		return "-" + s.Short + ", " + usage
	}
	return usage
}

// Meaning is the help text, followed by the values allowed.
func (s Setting) Meaning() string {
	text := sentence(s.Help)
	if len(s.Choices) > 0 {
		text += " One of: " + strings.Join(s.Choices, ", ") + "."
	}
	return strings.TrimSpace(text + " " + sentence(describeRange(s.Min, s.Max)))
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	if first := text[0]; 'a' <= first && first <= 'z' {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// Help lays the sections out for a terminal of 100 columns.
func Help(sections []Section) string {
	const column, width = 34, 100
	var out strings.Builder
	for i, section := range sections {
		if i > 0 {
			out.WriteByte('\n')
		}
		out.WriteString(section.Name + ":\n")
		for _, s := range section.Settings {
			words := strings.Fields(s.Meaning())
			if s.Default != "" {
				words = append(words, "(default "+s.Default+")")
			}
			line := "  " + s.Usage() + " "
			for j, word := range words {
				if j == 0 && len(line) >= column || j > 0 && len(line)+len(word) >= width {
					out.WriteString(strings.TrimRight(line, " ") + "\n")
					line = ""
				}
				line = fmt.Sprintf("%-*s %s", column-1, line, word)
			}
			out.WriteString(line + "\n")
		}
	}
	return out.String()
}
