package searchtest

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/search"
)

var longValue = strings.Repeat("long ", 8000)

func searches(f *fixture) {
	f.start()
	f.finds(search.Query{Selection: search.Selection{Text: "whale"}, Facets: 5})
	f.finds(search.Query{Facets: 5})
	counts, err := f.index.Counts(f.Context())
	f.must(err)
	f.equal("counts of nothing", counts, search.Counts{Languages: map[string]int64{}})

	moby := search.Header{
		ID: "sea/moby", Title: "Moby Dick", Language: "en", Time: time.Date(1851, 10, 18, 0, 0, 0, 0, time.UTC),
		Metadata: json.RawMessage(`{"author":"Melville","tags":["sea","epic"],"year":1851,"shelf":{"open":true},"a=b":"c"}`),
	}
	hunt := search.Header{
		ID: "sea/hunt", Title: "Notes", Language: "en", Time: time.Date(2020, 1, 2, 3, 4, 5, 6e6, time.UTC),
		Metadata: json.RawMessage(`{"author":"melville","tags":["sea"],"a":"b=c","note":"` + longValue + `"}`),
	}
	f.write(
		document(1, moby, "The white whale\n\n   swims. Whales, whales and more whales."),
		keywords(1, moby, keyword("whale", 2), keyword("white", 1)),
		document(1, hunt, "They were hunting a whale that was white, far from any harbor, for many long and bitter years."),
		keywords(1, hunt, keyword("hunt", 2), keyword("whale", 1)),
		document(1, english("land/hamlet"), "To be, or not to be: the prince’s question. Don’t ask."),
		document(1, english("land/markup"), `Run <script>alert("x")</script> &amp; <em>relax</em>`),
		document(1, search.Header{ID: "land/haus", Language: "de"}, "Die alten Häuser stehen am Fluss."),
		document(1, search.Header{ID: "land/eau", Language: "fr"}, "Les chevaux boivent de l’eau."),
		document(1, search.Header{ID: "land/tokyo", Language: "ja"}, "私は東京都に住んでいます。"),
		document(1, search.Header{ID: "land/raw"}, "Unstemmed whales"),
		document(1, english("sea/gone"), "A white whale"), keywords(1, english("sea/gone"), keyword("whale", 9)),
		deletion(2, search.KindDocuments, "sea/gone"), deletion(2, search.KindKeywords, "sea/gone"),
	)
	f.run("text", textMatches)
	f.run("filters", filters)
	f.run("odd queries", oddQueries)
	f.run("snippets", snippets)
	f.run("hits", func(f *fixture) {
		hits := f.search(search.Query{Selection: search.Selection{Text: "whale"}}).Hits
		f.equal("ranking", idsOf(hits), []string{"sea/moby", "sea/hunt"})
		f.equal("header", hits[0].Header, moby)
		f.equal("keywords", hits[0].Keywords, []search.Keyword{keyword("whale", 2), keyword("white", 1)})
		f.equal("scores fall", hits[0].Score > hits[1].Score && hits[1].Score > 0, true)
		f.alike("keywords before scoring", f.search(search.Query{Selection: search.Selection{Text: "prince"}}).Hits[0].Keywords, []search.Keyword{})
		f.alike("no hits", f.search(search.Query{Selection: search.Selection{Text: "narwhal"}}), search.Results{Hits: []search.Hit{}})
	})
	f.run("counts", func(f *fixture) {
		counts, err := f.index.Counts(f.Context())
		f.must(err)
		f.equal("counts", counts, search.Counts{
			Documents: 8, Keywords: 2, Earliest: moby.Time, Latest: hunt.Time,
			Languages: map[string]int64{"en": 4, "de": 1, "fr": 1, "ja": 1, "": 1},
		})
	})
	f.run("paging and facets", pagingAndFacets)
	f.run("names", names)
}

func textMatches(f *fixture) {
	for text, want := range map[string][]string{
		"WHALE":                {"sea/moby", "sea/hunt"},
		"whales":               {"sea/moby", "sea/hunt", "land/raw"},
		"hunted whales":        {"sea/hunt"},
		"whale prince":         nil,
		"what is the harbor":   {"sea/hunt"},
		`"white whales"`:       {"sea/moby"},
		`“white whale” swim`:   {"sea/moby"},
		`"white whale" harbor`: nil,
		`"whale white"`:        nil,
		`"whale swims whales"`: {"sea/moby"},
		`"to be or not to be"`: {"land/hamlet"},
		`"to be or to be"`:     nil,
		"or not":               {"land/hamlet"},
		"prince don't":         {"land/hamlet"},
		`"don't ask"`:          {"land/hamlet"},
		"haus":                 {"land/haus"},
		"cheval eau":           {"land/eau"},
		"東京":                   {"land/tokyo"},
		"京東":                   nil,
		"dick moby":            {"sea/moby"},
		`"moby dick"`:          {"sea/moby"},
		`"dick moby"`:          nil,
	} {
		f.finds(search.Query{Selection: search.Selection{Text: text}}, want...)
	}
}

func filters(f *fixture) {
	by := func(name, value string) []search.Field { return []search.Field{{Name: name, Value: value}} }
	for _, test := range []struct {
		filter search.Query
		want   []string
	}{
		{search.Query{Selection: search.Selection{Language: "en"}}, []string{"sea/moby", "sea/hunt"}},
		{search.Query{Selection: search.Selection{Language: "de"}}, nil},
		{search.Query{Selection: search.Selection{Sources: []string{"sea/m"}}}, []string{"sea/moby"}},
		{search.Query{Selection: search.Selection{Sources: []string{"sea/*"}}}, nil},
		{search.Query{Selection: search.Selection{Metadata: by("author", "Melville")}}, []string{"sea/moby", "sea/hunt"}},
		{search.Query{Selection: search.Selection{Metadata: by(" AUTHOR", "melville\u00a0")}}, []string{"sea/moby", "sea/hunt"}},
		{search.Query{Selection: search.Selection{Sources: []string{"sea/m", "sea/h", "sky"}}}, []string{"sea/moby", "sea/hunt"}},
		{search.Query{Selection: search.Selection{Since: time.Date(2020, 1, 2, 3, 4, 5, 6e6, time.UTC)}}, []string{"sea/hunt"}},
		{search.Query{Selection: search.Selection{Until: time.Date(2020, 1, 2, 3, 4, 5, 6e6, time.UTC)}}, []string{"sea/moby"}},
		{search.Query{Selection: search.Selection{Keywords: []string{"Hunting", "whales"}}}, []string{"sea/hunt"}},
		{search.Query{Selection: search.Selection{Metadata: by("tags", "sea")}}, []string{"sea/moby", "sea/hunt"}},
		{search.Query{Selection: search.Selection{Metadata: append(by("tags", "sea"), by("tags", "epic")...)}}, []string{"sea/moby"}},
		{search.Query{Selection: search.Selection{Metadata: append(by("year", "1851"), by("shelf.open", "true")...)}}, []string{"sea/moby"}},
		{search.Query{Selection: search.Selection{Metadata: by("a=b", "c")}}, []string{"sea/moby"}},
		{search.Query{Selection: search.Selection{Metadata: by("a", "b=c")}}, []string{"sea/hunt"}},
		{search.Query{Selection: search.Selection{Metadata: by("note", longValue)}}, []string{"sea/hunt"}},
		{search.Query{Selection: search.Selection{Metadata: by("unknown", "")}}, nil},
		{search.Query{Selection: search.Selection{Keywords: []string{"white"}}}, []string{"sea/moby"}},
		{search.Query{Selection: search.Selection{Keywords: []string{"whale", "hunt"}}}, []string{"sea/hunt"}},
		{search.Query{Selection: search.Selection{Keywords: []string{"whale"}, Sources: []string{"sea/h"}}}, []string{"sea/hunt"}},
		{search.Query{Selection: search.Selection{Keywords: []string{"harbor"}}}, nil},
		{search.Query{Selection: search.Selection{Keywords: []string{""}}}, nil},
		{search.Query{Selection: search.Selection{Keywords: []string{longValue}}}, nil},
		{search.Query{Selection: search.Selection{Language: longValue}}, nil},
		{search.Query{Selection: search.Selection{Sources: []string{longValue}}}, nil},
	} {
		for _, test.filter.Text = range []string{"whale", ""} {
			f.finds(test.filter, test.want...)
		}
	}
}

func oddQueries(f *fixture) {
	for text, want := range map[string][]string{
		`"white whale`:                     {"sea/moby"},
		`swims"`:                           {"sea/moby"},
		`+swims --white ! && "" (whale*)~`: {"sea/moby"},
		"swims || harbor":                  nil,
		"swims AND NOT white":              {"sea/moby"},
		"wha* wh?le /wh.*/":                nil,
		"_id:sea text.en:whale":            nil,
		`{"match_all":{}}`:                 nil,
		"swims\x00 \xff":                   {"sea/moby"},
		"   ":                              {"sea/moby", "sea/hunt"},
		strings.Repeat("swims ", 48):       {"sea/moby"},
	} {
		f.finds(search.Query{Selection: search.Selection{Text: text}}, want...)
	}
	var words []string
	for i := range 48 {
		words = append(words, fmt.Sprint("word", i))
	}
	f.finds(search.Query{Selection: search.Selection{Text: strings.Join(words, " "), Metadata: make([]search.Field, search.MaxFilters)}})
	for _, q := range []search.Query{
		text(`"`), text("*"), text(strings.Repeat("x", 2000)), text(`?! "" \`), text(strings.Repeat("whale ", 49)), text(strings.Repeat("x ", search.MaxQueryBytes)),
		{Selection: search.Selection{Match: "most"}}, {Sort: "size"}, {FacetFields: []string{"colour"}},
		{Limit: -1}, {Limit: 1001}, {Offset: -1}, {Offset: 9991}, {Offset: math.MaxInt}, {Facets: 101}, {Selection: search.Selection{Keywords: make([]string, 33)}},
	} {
		_, err := f.index.Search(f.Context(), q)
		f.refused(brief(q), err)
	}
}

func text(words string) search.Query { return search.Query{Selection: search.Selection{Text: words}} }

func snippets(f *fixture) {
	for text, want := range map[string]string{
		`"white whale"`:     "The [white whale] swims.",
		`the "white whale"`: "The [white whale] swims.",
		"the swimming":      "The white whale [swims].",
		"hunt harbors":      "They were [hunting] a whale that was white, far from any [harbor], for many",
		"alert":             `<script>[alert]("x")</script> &amp; <em>relax</em>`,
		"haus":              "Die alten [Häuser] stehen",
		"東京都":               "私は[東京都]に",
		"moby":              "The white whale swims.",
		`"or not to be"`:    "To be, [or not to be]: the",
	} {
		f.shows(text, want)
	}
}

// shows checks that a search has one hit, with want in its marked snippets.
func (f *fixture) shows(text, want string) {
	f.Helper()
	var got []string
	for _, hit := range f.search(search.Query{Selection: search.Selection{Text: text}}).Hits {
		got = append(got, marked(hit))
	}
	if len(got) != 1 || !strings.Contains(got[0], want) {
		f.Errorf("%s: got %q, want one hit with %s", text, got, want)
	}
}

func pagingAndFacets(f *fixture) {
	const total = search.FacetSample + 30
	var ops []search.Op
	var ids []string
	for i := range total {
		ids = append(ids, fmt.Sprintf("page/%03d", i))
		list := []search.Keyword{keyword(fmt.Sprint("own", i), 2), {Term: "all", Word: fmt.Sprint("spelling", i), Score: 1}}
		if i%2 == 1 {
			list = append(list, keyword("odd", 0))
		}
		ops = append(ops, document(1, english(ids[i]), "identical"), keywords(1, english(ids[i]), list...))
	}
	slices.Reverse(ops)
	f.write(ops...)

	for _, text := range []string{"identical", ""} {
		q := search.Query{Selection: search.Selection{Text: text, Sources: []string{"page/"}}, Limit: 100, Facets: 3}
		var got []string
		for ; q.Offset < 400; q.Offset += q.Limit {
			results := f.search(q)
			got = append(got, idsOf(results.Hits)...)
			f.equal("total and facet base", []int64{results.Total, results.FacetBase}, []int64{total, total})
			f.equal("facets", results.Facets, []search.Facet{
				{Term: "all", Word: "spelling0", Count: total}, {Term: "odd", Word: "odds", Count: total / 2}, {Term: "own0", Word: "own0s", Count: 1},
			})
		}
		f.equal("pages", got, ids)
	}
	f.equal("the default page", len(f.search(search.Query{Selection: search.Selection{Text: "identical"}}).Hits), search.DefaultLimit)
}

func names(f *fixture) {
	for id, text := range map[string]string{
		"cpp":   "We hire C++ developers who know Notepad++.",
		"cs":    "We hire C# developers for .NET work.",
		"c":     "Vitamin C is in the fruit that the net holds, say CI and CII.",
		"covid": "The WHO says that COVID-19 raises IL\u20116 levels in F-16 pilots.",
		"il":    "The level of IL-2 was measured in 6 patients with covid.",
	} {
		f.write(document(1, search.Header{ID: "names/" + id, Language: "en"}, text))
	}
	f.write(document(1, search.Header{ID: "names/title", Title: "F# and GPT-4", Language: "de"}, "Wir suchen Leute für C++17."))
	for text, want := range map[string]string{
		"C++": "cpp title", "c#": "cs", "C": "c", "F#": "title", `"hire C++ developers"`: "cpp", "C++ developer": "cpp",
		".NET": "cs", "net": "c cs", `"for .net work"`: "cs", "notepad": "cpp", "Notepad++": "cpp",
		"COVID-19": "covid", "f-16": "covid", "IL-6": "covid", "(IL-2/IL-6)": "", "gpt-4": "title", "the IL-2 patient": "il",
		"covid": "covid il", "covid 19": "covid", `"that covid 19 raises"`: "covid", `"COVID-19 raises"`: "covid",
		"who": "covid cpp", "WHO": "covid cpp", "WHO patients": "il",
	} {
		var ids []string
		for id := range strings.FieldsSeq(want) {
			ids = append(ids, "names/"+id)
		}
		f.finds(search.Query{Selection: search.Selection{Text: text, Sources: []string{"names/"}}}, ids...)
	}
	for text, want := range map[string]string{
		"C++ know": "hire [C++] developers", "C# .NET": "hire [C#] developers for [.NET] work", "C++ Leute": "für [C++]17",
	} {
		f.shows(text, want)
	}
}
