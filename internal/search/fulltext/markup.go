package fulltext

import (
	"regexp"
	"strings"
)

// Plain text keeps signs that people typed for layout, and extraction leaves some in code and tables.
// In a snippet, which is one line, they are noise. Each pattern's groups are what goes.
var markup = []*regexp.Regexp{
	regexp.MustCompile("(`+)"),
	regexp.MustCompile(`\B([-=+*~#^|:]{3,})\B|\b(_{3,})\b`),              // a rule or an underline
	regexp.MustCompile(`(?m)^[ \t]*((?:#{1,2}|>+|\|)[ \t])|(\|)[ \t]*$`), // a heading, a quotation, a table's sides
	regexp.MustCompile(`\B(\*\*?)\pL[^*\n]*[\pL\pN.:!?](\*\*?)\B`),       // emphasis
}

// hidden takes the place of markup, so that marks keep their offsets. It is dropped in tidy.
const hidden = 0

func hideMarkup(passage string) string {
	if !strings.ContainsAny(passage, "`-=+*~_#^|>") {
		return passage
	}
	plain := []byte(passage)
	for _, pattern := range markup {
		for _, found := range pattern.FindAllStringSubmatchIndex(passage, -1) {
			for group := 2; group < len(found); group += 2 {
				for i := found[group]; i < found[group+1]; i++ {
					plain[i] = hidden
				}
			}
		}
	}
	return string(plain)
}
