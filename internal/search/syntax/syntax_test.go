package syntax_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/search/syntax"
)

func isField(name string) bool { return name == "title" || name == "std" }

// outline shows groups in parentheses, and each atom's field, text and form.
func outline(q syntax.Query) string {
	show := func(atoms []syntax.Atom) string {
		var list []string
		for _, atom := range atoms {
			list = append(list, strings.TrimPrefix(atom.Field+"→", "→")+fmt.Sprintf([]string{"%s", "<%s>", "%s…"}[atom.Form], atom.Text))
		}
		return strings.Join(list, "|")
	}
	var text strings.Builder
	for _, group := range q.Wanted {
		text.WriteString("(" + show(group) + ")")
	}
	return strings.TrimSuffix(text.String()+" not "+show(q.Excluded), " not ")
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "",
		"connect -upgrade":                "(connect) not upgrade",
		"a OR b c OR d OR e":              "(a|b)(c|d|e)",
		"a or b":                          "(a)(or)(b)",
		"Portland OR":                     "(Portland)(OR)",
		"OR a":                            "(OR)(a)",
		"a OR -b c":                       "(a)(OR)(c) not b",
		`a "OR" b`:                        "(a)(<OR>)(b)",
		`“white whale” OR «moby» -"a b"`:  "(<white whale>|<moby>) not <a b>",
		`"open to the end`:                "(<open to the end>)",
		`5" nail`:                         "(5)(< nail>)",
		`"new"-ish`:                       "(<new>)(-ish)",
		"print* -draft* title:rep*":       "(print…)(title→rep…) not draft…",
		"*bold* a*b int** *":              "(*bold*)(a*b)(int**)",
		`title:"moby dick" -title:notes`:  "(title→<moby dick>) not title→notes",
		"title: dick":                     "(title:)(dick)",
		"note:this https://a.example/b":   "(note:this)(https://a.example/b)",
		"std::vector std:c++17":           "(std::vector)(std→c++17)",
		"--force-with-lease C++ a - b -.": "(--force-with-lease)(C++)(a)(b)",
		"a\u00a0-b":                       "(a) not b",
		`?! "" \`:                         "",
	} {
		if got := outline(syntax.Parse(text, isField)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestProseHasInstructionsOnlyAtItsEnds(t *testing.T) {
	for text, want := range map[string]string{
		"-a title:b it returns -1 for title:c here -d title:e": "(title→b)(it)(returns)(1)(for)(title c)(here)(title→e) not a|d",
		"-a title:b -c": "(title→b) not a|c",
	} {
		if got := outline(syntax.ParseProse(text, isField)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`a "b c" OR “d” -e* title:f -std:"g h" "`)
	f.Add(`"" ? OR OR -`)
	f.Fuzz(func(t *testing.T, text string) {
		q := syntax.Parse(text, isField)
		for _, atom := range slices.Concat(append(q.Wanted, q.Excluded)...) {
			if !strings.Contains(text, atom.Text) || atom.Field != "" && !isField(atom.Field) {
				t.Errorf("%q does not hold %+v", text, atom)
			}
		}
		if spaced := syntax.Parse(" \t"+text, isField); !reflect.DeepEqual(spaced, q) {
			t.Errorf("%q is %s, but %s after spaces", text, outline(q), outline(spaced))
		}
	})
}
