package nlp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/pkg/nlp"
)

func checkTerms(t *testing.T, options nlp.Options, cases map[string]string) {
	t.Helper()
	analyzer := newAnalyzer(t, options)
	for text, want := range cases {
		if got := describe(analyzer.Analyze([]byte(text), "").Terms); got != want {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestNamesWithSigns(t *testing.T) {
	checkTerms(t, nlp.Options{Language: "en"}, map[string]string{
		"C++, c++ and C/C++17 (or c++).":       "c++*4",
		"C#, F# and c#'s C#9":                  "c#*3 | f#",
		".NET, C#/.Net, “.NET’s” and C#.NET":   ".net*4 | c#*2",
		"ASP.NET and the net":                  "asp.net | net",
		"Notepad++ g++ libstdc++":              "notepad++ | g++ | libstdc++",
		"使用C++和.NET":                           "使用 | c++ | 和 | .net",
		"i++ a+b count++ abc++ page#top c#top": "count | abc | page | top*2",
		"for (c = 0; c < n; c++) a[c++]; c++;": "",
		"f(x).net ...net sum.net":              "net*2 | sum.net",
	})
}

func TestNamesWithNumbers(t *testing.T) {
	checkTerms(t, nlp.Options{Language: "en"}, map[string]string{
		"COVID-19 covid-19 Covid\u201119 COVID\u201019 COVID–19 COVID-19’s": "covid-19*6",
		"SARS-CoV-2 sars-cov-2 anti-SARS-CoV-2":                             "sars-cov-2*3 | anti",
		"IL-6/IL-10, il-6-induced":                                          "il-6*2 | il-10 | induc/induced",
		"F-16 f-16 F-16s B-2 MiG-29 Ту-154":                                 "f-16*3 | b-2 | mig-29 | ту-154",
		"GPT-4. GPT-4o's GPT-3.5 post-GPT-4":                                "gpt-4*2 | gpt-4o | gpt-3.5 | post",
		"ISO-8859-1 RFC-2045 cve-2021-44228":                                "iso-8859-1 | rfc-2045 | cve-2021-44228",
		"pp. 12-15, S12-19, 1986-87, 2024-01-31":                            "pp | s12",
		"12-Okt-20 Jan-24 IMG-2024-01-31 summer-2020":                       "okt | jan | img | summer",
		"mid-2020 MID-1987 mid-30s top-10 early-19th":                       "mid*3 | 30s | top | earli/early | 19th",
		"well-known n-1 N-1 x-2 a 3-for-2 split, London–3":                  "well | known | split | london",
		"https://example.org/covid-19":                                      "",
	})
	checkTerms(t, nlp.Options{Language: "tr"}, map[string]string{"COVID-19 COVİD-19 covid-19": "covid-19*3"})
}

func TestAcronymsThatLookLikeStopWords(t *testing.T) {
	checkTerms(t, nlp.Options{Language: "en"}, map[string]string{
		"The WHO and the US fund IT. Tell us who did it.": "who | us | fund | it | tell",
		"WHO’s plan for US IT jobs":                       "who | plan | us | it | job/jobs",
		"UK, US, EU, WHO":                                 "uk | us | eu | who",
		"US":                                              "us",
		"a CAN bus that you CAN use at 10 AM":             "can | bus | use",
		"in the OR with leukaemia (ALL)":                  "or | leukaemia | all",
		"WHO SAYS IT IS LATE\nUS staff left":              "say/says | late | us | staff | left",
		"HELP US!":                                        "help",
		"so please DO IT today":                           "pleas/please | today",
		"he cried GIVE US MORE TIME twice":                "cri/cried | give | time | twice",
		"You MUST NOT run it, AND IT'S ALL yours":         "run",
		"select x AS y FROM t WHERE a OR NOT b IN (1)":    "select",
	})
	checkTerms(t, nlp.Options{Language: "de"}, map[string]string{"Er sprach mit dem MIT, UND ging": "sprach | mit | ging"})
	checkTerms(t, nlp.Options{Language: "en", StopWords: []string{"it", "C#", "covid-19"}}, map[string]string{"the IT in the US, C#, COVID-19": "us"})
}

func TestNamesAreKeptAtAnyPlaceInALongText(t *testing.T) {
	analyzer := newAnalyzer(t, nlp.Options{Language: "en"})
	for padding := 500; padding < 520; padding++ {
		text := strings.Repeat("the ", padding) + "SARS-CoV-2. WHO SAYS SO. " + strings.Repeat("the ", 20)
		if got := describe(analyzer.Analyze([]byte(text), "").Terms); got != "sars-cov-2 | say/says" {
			t.Errorf("after %d words: got %s", padding, got)
		}
	}
}

func TestSearchTokensTakeNamesApart(t *testing.T) {
	const text = "C++ on .NET, F\u201116 jets, F-16"
	var got []string
	for token := range newAnalyzer(t, nlp.Options{}).SearchTokens([]byte(text), "en") {
		got = append(got, fmt.Sprintf("%s=%s:%d", text[token.Start:token.End], token.Term, token.Kind))
	}
	want := []string{"C++=c++:0", "on=on:1", ".NET=.net:0", "NET=net:2", "F=f:2", "16=16:2", "jets=jet:0", "F=f:2", "16=16:2", "=f-16:0"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestStopWordFileCanListSharpNames(t *testing.T) {
	words, err := nlp.ParseStopWords([]byte("C#, F# # languages\nabc# note"))
	if want := []string{"C#", "F#", "abc"}; err != nil || !slices.Equal(words, want) {
		t.Errorf("got %q, %v", words, err)
	}
}
