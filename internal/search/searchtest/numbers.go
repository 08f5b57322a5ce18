package searchtest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/search"
)

// oddMetadata has names and values that a filter, a facet's prefix or an engine could take for something else.
var oddMetadata = []map[string]any{
	{"Desk": "Trade", "a=b": "c=d", "x": "top", "metadata": map[string]any{"x": "nested"}},
	{"desk": []any{"TRADE ", "Straße", ""}, "a=b": 1.50, "x": nil, " ": "blank name", "x=y": "hidden by x"},
	{"desk": []any{"STRASSE", strings.Repeat("long ", 90), strings.Repeat("longer ", 900)}, "x": []any{true, `"\.*`}},
	{"desk": "tra\u200bde" + strings.Repeat(" ", 600), "type": "own"},
	nil,
}

var (
	oddFolders = []string{"s3://Firm/Tax/2023/", "s3://Firm/Tax/2024/", "s3://Firm/Tax/old/", "s3://Firm/tax/", "s3://Firm/Talks, 50%/", "s3://Firm/Law/", "s3://Firm/", ""}
	// Stemming the first three gives each other, and "gift" is a word of both languages.
	oddWords = strings.Fields("plan plans planning budget audit gift haus häuser salary invoice travel printer")
)

// oddCorpus has a document every four hours, more than search.FacetSample of them, and a flood on the eleventh day.
func oddCorpus() (ops []search.Op, ids []string) {
	random := rand.New(rand.NewPCG(19, 2))
	for n := range 260 {
		header := search.Header{
			ID:   fmt.Sprint(oddFolders[random.IntN(len(oddFolders))], n),
			Type: []string{"pdf", "txt", ""}[random.IntN(3)], Language: []string{"en", "en", "de", ""}[random.IntN(4)],
		}
		header.Metadata, _ = json.Marshal(oddMetadata[random.IntN(len(oddMetadata))]) // which are plain values
		if n%9 > 0 {
			header.Time = firstWeek.Add(time.Duration(n)*4*time.Hour + time.Duration(n%2)*time.Microsecond)
		}
		words := []string{"memo"}
		for _, i := range random.Perm(len(oddWords))[:3] {
			words = append(words, oddWords[i])
		}
		if 60 <= n && n < 78 {
			words = append(words, "flood", "river bank")
		}
		scored := keywords(1, header, keyword(words[1], 2), keyword(words[len(words)-2], 1))
		if n%4 == 0 { // a key phrase of one word, which is no keyword here
			scored.Keywords.Phrases = []search.Keyword{keyword(words[3], 1)}
		}
		ops, ids = append(ops, document(1, header, strings.Join(words, " ")), scored, vector(1, header, words...)), append(ids, header.ID)
	}
	return ops, ids
}

// trueNumbers chooses every count of every answer as the page does, and expects that many documents.
func trueNumbers(f *fixture) {
	f.start()
	ops, ids := oddCorpus()
	f.write(ops...)
	for _, kind := range search.Kinds() {
		f.write(deletion(2, kind, ids[61]))
	}
	for name, selection := range map[string]search.Selection{
		"everything":     {},
		"a common word":  {Text: "memo"},
		"typos":          {Text: "budgett flod", Match: search.MatchBest, Language: "en,de"},
		"a paragraph":    {Text: "which salary and travel invoice did the audit find in the flood", Match: search.MatchBest, Type: "pdf, txt"},
		"a phrase":       {Text: `"river bank" OR gift -printer`, Terms: []string{"memo"}},
		"a term":         {Terms: []string{"plan"}, Keywords: []string{"plans"}},
		"part of a name": {Sources: []string{"s3://Firm/Ta"}, Metadata: []search.Field{{Name: "desk", Value: "trade"}}},
		"three folders":  {Sources: []string{"s3://Firm/Tax/2023/", "s3://Firm/Tax/2024/", "s3://Firm/Tax/2024/1", "s3://Firm/Law/"}},
		"one file":       {Sources: []string{ids[100]}},
		"parts of days":  {Since: firstWeek.Add(10*day + 5*time.Hour), Until: firstWeek.Add(40*day + time.Millisecond)},
		"a list":         {Among: &search.Selected{IDs: ids[40:200]}},
	} {
		f.run(name, func(f *fixture) {
			c := clicks{f, selection}
			c.facets()
			c.timeline()
			c.comparisons()
			c.series()
		})
	}
	for _, term := range []string{"memo", "häuser", "river bank", "nowhere"} {
		holders, err := f.index.Nominate(f.Context(), search.Nomination{Unit: frequency.UnitOf(term), Terms: []search.WeightedTerm{{Term: term, Weight: 1}}, Limit: 1})
		f.must(err)
		f.leadsTo(holders.Total, withTerm(search.Selection{}, term))
	}
	f.leadsTo(0, search.Selection{Among: &search.Selected{}})
	f.leadsTo(17, search.Selection{Terms: []string{"flood", "river bank"}})
}

func (f *fixture) leadsTo(count int64, chosen search.Selection) {
	f.Helper()
	total := f.search(search.Query{Selection: chosen, Offset: search.MaxDepth - 1, Limit: 1}).Total // with no hit to fetch
	f.equal(fmt.Sprintf("the total of %.400s", brief(chosen)), total, count)
}

func withTerm(s search.Selection, term string) search.Selection {
	s.Terms = append(slices.Clip(s.Terms), term)
	return s
}

func withTime(s search.Selection, since, until time.Time) search.Selection {
	s.Since, s.Until = since, until
	return s
}

// withValue replaces a selection's sources, type, language or time, and adds to its metadata.
func withValue(s search.Selection, field string, value search.FacetValue) search.Selection {
	switch field {
	case search.FacetType:
		s.Type = value.Value
	case search.FacetLanguage:
		s.Language = value.Value
	case search.FacetFolder:
		s.Sources = []string{value.Value}
	case search.FacetTime:
		s.Since, s.Until = value.Since, value.Until
	default: // as it is read from NAME=VALUE
		name, text, _ := strings.Cut(strings.TrimPrefix(field, search.MetadataPrefix)+"="+value.Value, "=")
		s.Metadata = append(slices.Clip(s.Metadata), search.Field{Name: name, Value: text})
	}
	return s
}

// clicks follows the counts of a selection's answers.
type clicks struct {
	*fixture
	selection search.Selection
}

func (c clicks) facets() {
	fields := []string{search.FacetType, search.FacetLanguage, search.FacetFolder, search.FacetTime, search.AllMetadata}
	c.equal("fields", len(c.countsAreTrue(search.Query{Selection: c.selection, Facets: 6, FacetFields: fields}).Fields), 9)
}

// countsAreTrue chooses every value of every facet.
func (f *fixture) countsAreTrue(q search.Query) search.Results {
	f.Helper()
	results := f.search(q)
	f.equal("there are keywords", len(results.Facets) > 0, true)
	for _, facet := range results.Facets {
		chosen := q.Selection
		chosen.Keywords = append(slices.Clip(chosen.Keywords), facet.Term)
		f.leadsTo(facet.Count, chosen)
	}
	for _, facet := range results.Fields {
		for _, value := range facet.Values {
			f.leadsTo(value.Count, withValue(q.Selection, facet.Field, value))
		}
	}
	return results
}

func (c clicks) timeline() {
	timeline, err := c.index.Timeline(c.Context(), c.selection)
	c.must(err)
	sum := timeline.Undated
	for i, bucket := range timeline.Buckets {
		sum += bucket.Documents
		if i%10 == 0 || i == len(timeline.Buckets)-1 { // the sum vouches for the others
			c.leadsTo(bucket.Documents, withTime(c.selection, bucket.Since, bucket.Until))
		}
	}
	c.leadsTo(sum, c.selection)
}

func (c clicks) comparisons() {
	const limit = 2
	c.contrast(search.Comparison{Group: c.selection, Limit: limit}, search.Selection{}, func(search.Group) search.Selection { return c.selection })
	for _, field := range []string{search.FacetFolder, search.FacetTime, "a=b"} {
		c.contrast(search.Comparison{Whole: c.selection, By: field, Limit: 1}, c.selection, func(g search.Group) search.Selection {
			return withValue(c.selection, field, search.FacetValue{Value: g.Name, Since: g.Since, Until: g.Until})
		})
	}
	inWindow := func(g search.Group) search.Selection { return withTime(c.selection, g.Since, g.Until) }
	always, week := withTime(c.selection, time.Time{}, time.Time{}), withTime(search.Selection{}, firstWeek.Add(7*day), firstWeek.Add(14*day))
	c.contrast(search.Comparison{Whole: always, Group: week, Limit: limit}, always, inWindow)
	dated := c.selection
	if dated.Since.IsZero() {
		dated.Since = firstWeek
	}
	c.contrast(search.Comparison{Whole: c.selection, Spikes: true, Limit: limit}, dated, inWindow)
}

func (c clicks) contrast(q search.Comparison, whole search.Selection, selectionOf func(search.Group) search.Selection) {
	contrast := c.compare(q)
	c.leadsTo(contrast.Corpus, whole)
	inWhole := map[string]standout.Term{}
	for _, group := range contrast.Groups {
		c.leadsTo(group.Documents, selectionOf(group))
		for _, term := range group.Terms {
			c.leadsTo(term.Documents, withTerm(selectionOf(group), term.Term))
			inWhole[term.Term] = term
		}
	}
	for _, term := range inWhole {
		c.leadsTo(term.Corpus, withTerm(whole, term.Term))
	}
}

func (c clicks) series() {
	q := search.SeriesQuery{
		Window: search.Window{From: firstWeek.Add(4 * day), To: firstWeek.Add(18 * day)}, Step: 7 * day,
		Selection: withTime(c.selection, time.Time{}, time.Time{}), Terms: []string{"gift", "river bank"},
	}
	buckets, err := c.index.Series(c.Context(), q)
	c.must(err)
	for _, bucket := range buckets {
		window := withTime(c.selection, bucket.From, bucket.To)
		c.leadsTo(bucket.Documents, window)
		for i, term := range q.Terms {
			c.leadsTo(bucket.Counts[i], withTerm(window, term))
		}
	}
}
