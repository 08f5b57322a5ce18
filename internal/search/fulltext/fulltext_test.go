package fulltext_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

var analyzers fulltext.Analyzers

func marks(text string, clauses ...fulltext.Clause) []fulltext.Mark {
	return slices.Collect(analyzers.Matcher("en", clauses).Marks(text, analyzers.NewReader("en").Read(text).Layout))
}

func TestSpelling(t *testing.T) {
	for word, want := range map[string]string{
		"Dvořák": "dvorak", "e\u0301le\u0300ves": "eleves", "Straße": "strasse", "Łódź": "lodz", "Αθήνας": "αθηνασ", "İzmir": "izmir",
		"Ёлка": "елка", "мой": "мой", "Київ": "київ", "كَتَبَ": "كتب", "أحمد": "احمد", "が": "が", "हिंदी": "हिंदी", "\u0301": "\u0301",
	} {
		if got := fulltext.Spelling(word); got != want {
			t.Errorf("%s: got %s, want %s", word, got, want)
		}
	}
}

func TestMarks(t *testing.T) {
	const text = "Whales: a whale, a a a WHALE of v2.4.1 in os.path_name; 東京都の猫, ｶﾞｽ. Élèves"
	for clause, want := range map[fulltext.Clause]string{
		{Text: "whale"}:                           "Whales|whale|WHALE",
		{Text: "whale", Mode: fulltext.AsSpelt}:   "whale|WHALE",
		{Text: "whales", Mode: fulltext.AsPrefix}: "Whales",
		{Text: "ele", Mode: fulltext.AsPrefix}:    "Élèves",
		{Text: "a a whales"}:                      "a a WHALE",
		{Text: "a a"}:                             "a a|a a",
		{Text: "whale whale"}:                     "",
		{Text: "2.4"}:                             "2.4",
		{Text: "v2"}:                              "v2",
		{Text: "path.names"}:                      "path_name",
		{Text: "京都"}:                              "京都",
		{Text: "猫"}:                               "猫",
		{Text: "ガス"}:                              "ｶﾞｽ",
		{}:                                        "",
	} {
		var got []string
		for _, mark := range marks(text, clause) {
			got = append(got, text[mark.Start:mark.End])
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%+v: got %q, want %s", clause, got, want)
		}
	}
}

func TestMergedJoinsAPhraseWithItsWords(t *testing.T) {
	text := strings.Repeat("one two three, two. ", 20_000)
	found := marks(text, fulltext.Clause{Text: "one"}, fulltext.Clause{Text: "two"}, fulltext.Clause{Text: "one two three"})
	merged := slices.Collect(fulltext.Merged(slices.Values(found)))
	for i, mark := range merged {
		if got, want := text[mark.Start:mark.End], []string{"one two three", "two"}[i%2]; got != want {
			t.Fatalf("mark %d is %q, want %q", i, got, want)
		}
	}
	if len(merged) != 40_000 {
		t.Errorf("got %d marks", len(merged))
	}
}

func TestSnippetShowsTheFirstClauseBesideMostOthers(t *testing.T) {
	filler := strings.Repeat("filler ", 100)
	text := "dog and bird, dog and bird " + filler + "cat cat cat " + filler + "cat and dog " + filler
	found := marks(text, fulltext.Clause{Text: "cat"}, fulltext.Clause{Text: "dog"}, fulltext.Clause{Text: "bird"})
	snippets, shown, _ := fulltext.Snippets(text, slices.Values(found))
	if len(snippets) != 3 || !strings.Contains(snippets[0].String(), "filler cat and dog filler") || shown.Start != strings.Index(text, "cat and") ||
		snippets[1][1] != (search.Segment{Text: "cat cat cat", Match: true}) {
		t.Errorf("got %#v at %d", snippets, shown.Start)
	}
}

func TestSnippetsHaveNoMarkup(t *testing.T) {
	for text, want := range map[string]string{
		"Cats\n====\n\n## A **cat**, *one dog* _and_ ``cat_food``": "Cats A cat, one dog and cat_food",
		"+---+---+\n| cat | 2 |\n|:--|--:|\n> so\n____\n":          "cat | 2 so",
		"cat a*b*c | 2 ** 8 --all C++ __init__ x---y <b>":          "cat a*b*c | 2 ** 8 --all C++ __init__ x---y <b>",
		"# No match\n---\nat all":                                  "No match at all",
	} {
		snippets, _, _ := fulltext.Snippets(text, slices.Values(marks(text, fulltext.Clause{Text: "cat"})))
		if got := snippets[0].String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSkimmingMissesNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	words := strings.Fields("dying dies skies sky possibility possible relational relate happy Happiness the of a v2 os.path l'eau eaux café COVID-19 C++")
	for range 300 {
		var text strings.Builder
		for range 150 {
			text.WriteString(words[random.IntN(len(words))] + []string{" ", "\n", " -- ", strings.Repeat(" xx", 120) + " ", strings.Repeat(" =", 200)}[random.IntN(5)])
		}
		language, first := []string{"en", "fr"}[random.IntN(2)], words[random.IntN(len(words))]
		matcher := analyzers.Matcher(language, []fulltext.Clause{{Text: first + " " + words[random.IntN(len(words))]}, {Text: words[random.IntN(len(words))]}})
		want := slices.Collect(matcher.Marks(text.String(), analyzers.NewReader(language).Read(text.String()).Layout))
		if got := slices.Collect(matcher.Marks(text.String(), nil)); !slices.Equal(got, want) {
			t.Fatalf("%s in %s: got %v, want %v", first, language, got, want)
		}
	}
}

func FuzzSnippets(f *testing.F) {
	f.Add(strings.Repeat("東京都に住む", 60), "京都")
	f.Add(strings.Repeat("white \n whale, ", 60), "whale white")
	f.Add("a.b_ _c v1 .NET C++ IL-6 ภาษาไทย", "c")
	f.Add("", "")
	f.Fuzz(func(t *testing.T, text, words string) {
		text, words = strings.ToValidUTF8(text, ""), strings.ToValidUTF8(words, "")
		found := marks(text, fulltext.Clause{Text: words}, fulltext.Clause{Text: "a", Mode: fulltext.AsPrefix})
		matcher := analyzers.Matcher("en", []fulltext.Clause{{Text: words}, {Text: "a", Mode: fulltext.AsPrefix}})
		if direct := slices.Collect(matcher.Marks(text, nil)); !slices.Equal(direct, found) {
			t.Errorf("the marks are %v without a layout, and %v with it", direct, found)
		}
		snippets, _, _ := fulltext.Snippets(text, slices.Values(found))
		if len(found) > 0 && len(snippets) == 0 || len(snippets) > search.MaxSnippets {
			t.Fatalf("%d snippets for %d marks", len(snippets), len(found))
		}
		for _, snippet := range snippets {
			if !utf8.ValidString(snippet.String()) {
				t.Errorf("%q is cut within a character", snippet)
			}
		}
		// Any text is a phrase of itself.
		if analyzers.NewReader("en").Read(text).Length > 0 && len(marks(text, fulltext.Clause{Text: text, Mode: fulltext.AsSpelt})) != 1 {
			t.Errorf("%q is not found in itself", text)
		}
	})
}

func FuzzDamagedLayout(f *testing.F) {
	const text = "The white whale, é.x 東京"
	f.Add([]byte(analyzers.NewReader("en").Read(text).Layout))
	matcher := analyzers.Matcher("en", []fulltext.Clause{{Text: "white whale"}, {Text: "t", Mode: fulltext.AsPrefix}})
	f.Fuzz(func(t *testing.T, layout []byte) {
		for mark := range matcher.Marks(text, layout) {
			if mark.Start < 0 || mark.Start >= mark.End || mark.End > len(text) {
				t.Fatalf("%v is not in the text", mark)
			}
		}
	})
}
