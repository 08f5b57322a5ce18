// Package searchtest is the contract that every search.Index must keep.
package searchtest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

// Backend is an index without epochs, and a way to sabotage it.
type Backend struct {
	search.Index

	// Lose deletes one index behind the back end's back.
	Lose func(epoch int, kind search.Kind) error
}

// Run holds a back end to the contract. Each call of open must give a new
// pipeline's index, and close it when the test ends.
func Run(t *testing.T, open func(*testing.T) Backend) {
	t.Helper()
	for _, part := range []struct {
		name string
		run  func(*fixture)
	}{
		{"epochs", epochs},
		{"lost index", lostIndex},
		{"writes", writes},
		{"search", searches},
		{"types and languages", choices},
		{"query language", queryLanguage},
		{"naive matcher", naiveMatcher},
		{"scripts and accents", scripts},
		{"best matches", bestMatches},
		{"facets", facets},
		{"reading", reading},
		{"parts", parts},
		{"long texts", longTexts},
		{"vectors", vectorQueries},
		{"trends", trends},
		{"comparisons", comparisons},
		{"timelines", timelines},
		{"marks", marks},
		{"true numbers", trueNumbers},
	} {
		t.Run(part.name, func(t *testing.T) { part.run(&fixture{T: t, index: open(t)}) })
	}
}

var stamp = search.Stamp{PipelineID: "pipeline-a", Settings: `{"analyzer":"standard"}`}

// fixture is a test and its index. Writes go to epoch 1 unless they say otherwise.
type fixture struct {
	*testing.T
	index Backend
}

func (f *fixture) run(name string, test func(*fixture)) {
	f.Run(name, func(t *testing.T) { test(&fixture{T: t, index: f.index}) })
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s:\n got %s\nwant %s", what, brief(got), brief(want))
	}
}

// alike is equal, but takes a nil list for an empty one.
func (f *fixture) alike(what string, got, want any) {
	f.Helper()
	f.equal(what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
}

func brief(value any) string { return fmt.Sprintf("%.2000s", fmt.Sprintf("%+v", value)) }

func (f *fixture) is(what string, err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Errorf("%s: got the error %v, want %q", what, err, want)
	}
}

func (f *fixture) refused(what string, err error) {
	f.Helper()
	if _, ok := errors.AsType[*search.QueryError](err); !ok {
		f.Errorf("%s: got %v, want a QueryError", what, err)
	}
}

func (f *fixture) start() {
	f.Helper()
	f.must(f.index.Prepare(f.Context(), 1, stamp))
	f.must(f.index.Activate(f.Context(), 1))
}

func (f *fixture) write(ops ...search.Op) {
	f.Helper()
	f.writeTo(1, ops...)
}

func (f *fixture) writeTo(epoch int, ops ...search.Op) {
	f.Helper()
	outcomes, err := f.index.Write(f.Context(), epoch, ops)
	f.must(err)
	f.equal("outcomes", outcomes, slices.Repeat([]search.Outcome{{State: search.Done}}, len(ops)))
	f.must(f.index.Refresh(f.Context(), epoch))
}

func (f *fixture) scan(kind search.Kind) map[string]search.Entry {
	f.Helper()
	entries := map[string]search.Entry{}
	f.must(f.index.Scan(f.Context(), 1, kind, func(entry search.Entry) error {
		if _, seen := entries[entry.ID]; seen {
			f.Errorf("Scan visited %s twice", entry.ID)
		}
		entries[entry.ID] = entry
		return nil
	}))
	return entries
}

func (f *fixture) search(q search.Query) search.Results {
	f.Helper()
	results, err := f.index.Search(f.Context(), q)
	f.must(err)
	return results
}

// finds checks the set of documents that a search matches.
func (f *fixture) finds(q search.Query, want ...string) {
	f.Helper()
	q.Limit = 100
	results := f.search(q)
	got := slices.Sorted(slices.Values(idsOf(results.Hits)))
	slices.Sort(want)
	if !slices.Equal(got, want) || results.Total != int64(len(want)) {
		f.Errorf("%+v found %d: %q, want %q", q, results.Total, got, want)
	}
}

func idsOf(hits []search.Hit) []string {
	var ids []string
	for _, hit := range hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

// marked shows a hit's snippets with their matches in brackets.
func marked(hit search.Hit) string {
	var b strings.Builder
	for i, snippet := range hit.Snippets {
		if i > 0 {
			b.WriteString(" | ")
		}
		for _, segment := range snippet {
			if segment.Match {
				segment.Text = "[" + segment.Text + "]"
			}
			b.WriteString(segment.Text)
		}
	}
	return b.String()
}

func english(id string) search.Header { return search.Header{ID: id, Language: "en"} }

func document(version int64, header search.Header, text string) search.Op {
	return search.Op{Version: version, Document: &search.Document{Header: header, Text: text}}
}

func keywords(version int64, header search.Header, list ...search.Keyword) search.Op {
	return search.Op{Version: version, Keywords: &search.Keywords{Header: header, N: 100, Keywords: list}}
}

// vector has each term as often as it is listed, and phrases apart. Like keyword, it makes words differ from terms.
func vector(version int64, header search.Header, terms ...string) search.Op {
	var lists [2][]nlp.Term
	places := map[string]int{}
	for _, term := range terms {
		list := &lists[frequency.UnitOf(term)]
		if _, seen := places[term]; !seen {
			places[term] = len(*list)
			*list = append(*list, nlp.Term{Term: term, Word: term + "s"})
		}
		(*list)[places[term]].Count++
	}
	// A phrase weighs less the more often it is listed, so that a ranking by counts shows.
	for i, phrase := range lists[frequency.Phrases] {
		lists[frequency.Phrases][i].Weight = float64(max(nlp.WeightScale/phrase.Count, 1)) / nlp.WeightScale
	}
	return search.Op{Version: version, Vector: search.NewVector(header, lists[frequency.Terms], lists[frequency.Phrases])}
}

// keyword makes the word differ from the term, so that mixing them up shows.
func keyword(term string, score float64) search.Keyword {
	return search.Keyword{Term: term, Word: term + "s", Count: 3, DF: 7, Score: score}
}

func deletion(version int64, kind search.Kind, id string) search.Op {
	return search.Op{Version: version, Delete: &search.Deletion{Kind: kind, ID: id}}
}
