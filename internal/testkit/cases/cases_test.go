package cases_test

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/testkit/cases"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

// expectation holds lists of words, separated by spaces.
type expectation struct {
	flags string
	// has and lacks are about the keywords of all the corpus's files but other.txt, and
	// leads about the first file's, which they must outscore or equal.
	has, lacks, leads string
	// finds gives the files that each query finds.
	finds map[string]string
	// times gives the time of each file or row that has one, to the precision shown.
	times map[string]string
	says  string
}

var expectations = map[string]expectation{
	"mail-stub-plain-part":     {has: "orchard plum picking saturday", lacks: "html capable reader"},
	"mail-no-closing-boundary": {has: "plumber friday spare valve"},
	"mail-bad-image-part":      {has: "plumber friday", lacks: "gateway"},
	"mail-date-est":            {times: map[string]string{"a.eml": "2024-03-06T03:00"}},
	"mail-flowed":              {has: "donaudampfschifffahrt", lacks: "donaudampf schifffahrt"},

	"docx-altchunk":   {has: "orchard yielded plums quinces"},
	"pdf-form-values": {finds: map[string]string{"beekeeper": "a.pdf"}},

	"pdf-tex-accents":      {has: "brücke prüfung réseau", lacks: "br ucke eseau"},
	"pdf-real-hyphen":      {has: "cost effective franco german", lacks: "costeffective francogerman"},
	"pdf-suspended-hyphen": {has: "garten", lacks: "gartenund"},
	"pdf-columns-rowwise":  {has: "ecosystem moraines", lacks: "eco system mothe raines"},
	"pdf-superscript":      {has: "treaty lisbon", lacks: "treaty1 lisbon2"},
	"html-adjacent-links":  {has: "gardening compost worms", lacks: "gardeningcompostworms"},

	"pdf-running-header": {leads: "bees hive honey"},
	"html-boilerplate":   {leads: "plums ripen late orchard", lacks: "cookies gossip newsletter privacy", finds: map[string]string{"gossip": "a.html", "cookies": "a.html"}},
	"mail-quoted":        {leads: "boiler plumber friday", lacks: "invoice wrote re", finds: map[string]string{"invoice": "a.eml"}},
	"notebook-base64":    {leads: "rainfall plot drought rain follows", lacks: "png markdown"},

	"cpp-csharp": {has: "c++ c# .net", finds: map[string]string{"C++": "cpp.txt", "C#": "cs.txt", "C": "c.txt", ".NET": "cs.txt"}},
	"covid-19":   {has: "covid-19 sars-cov-2 il-6 il-10 f-16 gpt-4", lacks: "covid il", finds: map[string]string{"F-16": "a.txt", "covid": "a.txt"}},
	"acronyms":   {leads: "who us it"},

	"mixed-language": {has: "museum türme towers", lacks: "die der das und ist sind für the and are"},
	"short-text":     {finds: map[string]string{"Rechnung": "a.txt b.txt c.txt"}},

	"declared-maccyrillic": {has: "январь москва библиотека"},
	"hungarian-latin2":     {says: "Guessed the encoding of 1 file"},
	"csv-dates": {
		flags: "--text-field text --id-field id --time-field date", says: "16 documents",
		times: rowsOn("2024-01-31", "1 2 3 4 5 6 7 8 9 10 11 12 13 14"),
	},
}

func rowsOn(day, keys string) map[string]string {
	times := map[string]string{}
	for key := range strings.FieldsSeq(keys) {
		times["a.csv#row="+key] = day
	}
	return times
}

type document struct {
	ID       string
	Time     time.Time
	Keywords []struct {
		Word  string
		Score float64
	}
}

func TestCases(t *testing.T) {
	folders, err := os.ReadDir("testdata")
	if want := len(expectations) + len(cases.Searches); err != nil || len(folders) != want {
		t.Fatalf("%d folders for %d expectations (%v)", len(folders), want, err)
	}
	for name, want := range expectations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := clitest.New(t)
			result := fixture.Do(append([]string{"run", filepath.Join("testdata", name), "--top", "0", "--format", "jsonl"}, strings.Fields(want.flags)...)...)
			if !strings.Contains(result.Stderr, want.says) {
				t.Errorf("it says %s", result.Stderr)
			}
			checkKeywords(t, clitest.Lines[document](t, result.Stdout), want)
			checkIndex(t, fixture, want)
		})
	}
}

func TestSearchCases(t *testing.T) {
	cases.RunSearches(t, func(t *testing.T) cases.Termflow {
		t.Helper()
		fixture := clitest.New(t)
		return func(args ...string) string { return fixture.Do(args...).Stdout }
	})
}

func checkKeywords(t *testing.T, documents []document, want expectation) {
	t.Helper()
	var words []string
	for _, doc := range documents {
		for _, keyword := range doc.Keywords {
			words = append(words, keyword.Word)
		}
	}
	for word := range strings.FieldsSeq(want.has + " " + want.leads) {
		if !slices.Contains(words, word) {
			t.Errorf("%s is not among %v", word, words)
		}
	}
	for word := range strings.FieldsSeq(want.lacks) {
		if slices.Contains(words, word) {
			t.Errorf("%s is a keyword", word)
		}
	}
	leaders, best := strings.Fields(want.leads), 0.0
	for _, keyword := range documents[0].Keywords {
		if !slices.Contains(leaders, keyword.Word) {
			best = max(best, keyword.Score)
		} else if keyword.Score < best {
			t.Errorf("%s does not lead in %v", keyword.Word, documents[0].Keywords)
		}
	}
}

func checkIndex(t *testing.T, fixture *clitest.Fixture, want expectation) {
	t.Helper()
	search := func(query string) map[string]time.Time {
		found := map[string]time.Time{}
		for _, hit := range clitest.Lines[document](t, fixture.Do("search", query, "--limit", "20", "--format", "jsonl").Stdout) {
			found[path.Base(hit.ID)] = hit.Time
		}
		return found
	}
	for query, files := range want.finds {
		if got := strings.Join(slices.Sorted(maps.Keys(search(query))), " "); got != files {
			t.Errorf("%s finds %q, want %q", query, got, files)
		}
	}
	if want.times == nil {
		return
	}
	all := search("")
	maps.DeleteFunc(all, func(_ string, at time.Time) bool { return at.IsZero() })
	if !maps.EqualFunc(all, want.times, func(at time.Time, prefix string) bool { return strings.HasPrefix(at.Format(time.RFC3339), prefix) }) {
		t.Errorf("the times are %v, want %v", all, want.times)
	}
}
