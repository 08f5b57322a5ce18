package fulltext_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

var analyzers fulltext.Analyzers

func TestStopWordsDependOnTheLanguage(t *testing.T) {
	q, err := analyzers.Parse(`the die - "to be" hard "open`)
	if want := (fulltext.Query{Words: []string{"the", "die", "hard"}, Phrases: []string{"to be", "open"}}); err != nil || !reflect.DeepEqual(q, want) {
		t.Fatalf("got %q, %v", q, err)
	}
	for language, want := range map[string]string{"en": "die hard", "de": "the hard", "": "the die hard"} {
		if got := strings.Join(analyzers.Required(q, language), " "); got != want {
			t.Errorf("%q: got %q, want %q", language, got, want)
		}
	}
}

func TestSnippetWithMostClausesComesFirst(t *testing.T) {
	filler := strings.Repeat("filler ", 100)
	text := "cat cat cat " + filler + "cat and dog " + filler
	both := strings.Index(text, "cat and")
	snippets := fulltext.Snippets(text, []fulltext.Mark{
		{Start: 0, End: 3}, {Start: 4, End: 7}, {Start: 8, End: 11}, {Start: both, End: both + 3}, {Start: both + 8, End: both + 11, Clause: 1},
	})
	if len(snippets) != 2 || !strings.Contains(snippets[0].String(), "filler cat and dog filler") ||
		snippets[1][0] != (search.Segment{Text: "cat cat cat", Match: true}) {
		t.Errorf("got %#v", snippets)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`a "b c" “d” -e* "`)
	f.Add(`"" ?`)
	f.Fuzz(func(t *testing.T, text string) {
		q, err := analyzers.Parse(text)
		if _, refused := errors.AsType[*search.QueryError](err); refused {
			return
		}
		if err != nil || len(analyzers.Required(q, "en"))+len(q.Phrases) == 0 {
			t.Errorf("%q asks for nothing: %v", text, err)
		}
	})
}

func FuzzSnippets(f *testing.F) {
	f.Add(strings.Repeat("東京都に住む", 60), uint8(7))
	f.Add(strings.Repeat("white \n whale, ", 60), uint8(1))
	f.Add("", uint8(0))
	f.Fuzz(func(t *testing.T, text string, every uint8) {
		text = strings.ToValidUTF8(text, "")
		var marks []fulltext.Mark
		for token := range analyzers.Tokens("en", text) {
			if token.Position%(int(every)+1) == 0 {
				marks = append(marks, fulltext.Mark{Start: token.Start, End: token.End})
			}
		}
		snippets := fulltext.Snippets(text, marks)
		if len(marks) > 0 && len(snippets) == 0 || len(snippets) > search.MaxSnippets {
			t.Fatalf("%d snippets for %d marks", len(snippets), len(marks))
		}
		spaced := strings.Join(strings.Fields(text), " ")
		for _, snippet := range snippets {
			if s := snippet.String(); !utf8.ValidString(s) || !strings.Contains(spaced, s) {
				t.Errorf("%q is not part of %q", s, spaced)
			}
		}
	})
}
