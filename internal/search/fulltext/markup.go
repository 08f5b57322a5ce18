package fulltext

import (
	"regexp"
	"slices"
	"strings"
)

// Plain text keeps signs that people typed for layout, and extraction leaves some in code and tables.
// In a snippet, which is one line, they are noise. A pattern's groups are what goes. Patterns
// are slow, so each is tried only on a passage with one of its signs.
var markup = []struct {
	signs   []string
	pattern *regexp.Regexp
}{
	{[]string{"`"}, regexp.MustCompile("(`+)")},
	// A rule or an underline.
	{[]string{"--", "==", "**", "~~", "##", "^^", "___"}, regexp.MustCompile(`\B([-=+*~#^|:]{3,})\B|\b(_{3,})\b`)},
	// A heading, a quotation, or the sides of a table.
	{[]string{"# ", "> ", "|"}, regexp.MustCompile(`(?m)^[ \t]*((?:#{1,2}|>+|\|)[ \t])|(\|)[ \t]*$`)},
	// Emphasis.
	{[]string{" _", "“_", "\n_"}, regexp.MustCompile(`\b(_)\pL[^_\n]*[\pL.,!?](_)\b`)},
	{[]string{"*"}, regexp.MustCompile(`\B(\*\*?)\pL[^*\n]*[\pL\pN.:!?](\*\*?)\B`)},
}

// hideMarkup puts zero bytes in its place, so that marks keep their offsets until tidy drops those.
func hideMarkup(passage string) string {
	plain := []byte(passage)
	for _, kind := range markup {
		if !slices.ContainsFunc(kind.signs, func(sign string) bool { return strings.Contains(passage, sign) }) {
			continue
		}
		for _, found := range kind.pattern.FindAllStringSubmatchIndex(passage, -1) {
			for group := range slices.Chunk(found[2:], 2) {
				if group[0] >= 0 {
					clear(plain[group[0]:group[1]])
				}
			}
		}
	}
	return string(plain)
}
