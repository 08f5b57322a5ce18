package searchtest

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/search"
)

// story is a document of a newsroom, whose desks each have words of their own.
type story struct {
	search.Header
	desks, terms []string
}

var desks = []string{"Sport", "Trade", "Arts"}

// newsroom has ten stories a day for sixty days. On three of them a flood is in half of the stories.
func newsroom() (stories []story) {
	random := rand.New(rand.NewPCG(3, 5))
	for n := range 600 {
		s := story{Header: english(fmt.Sprintf("s3://news/%d/%03d", n%2, n)), desks: []string{desks[n%3]}, terms: []string{"said"}}
		if n%10 == 0 {
			s.desks = append(s.desks, desks[(n+1)%3])
		}
		s.Time = firstWeek.Add(time.Duration(n) * day / 10)
		s.Metadata = fmt.Appendf(nil, `{"desk":["%s"]}`, strings.Join(s.desks, `","`))
		for range 6 {
			s.terms = append(s.terms, fmt.Sprint("w", random.IntN(200)), fmt.Sprint(strings.ToLower(s.desks[0]), random.IntN(20)))
		}
		if 200 <= n && n < 230 && random.IntN(2) == 0 {
			s.terms = append(s.terms, "flood", "river", "bank", "river bank", "monday")
		}
		s.terms = append(s.terms, fmt.Sprint("alone", n))
		stories = append(stories, s)
	}
	return stories
}

// recount is a Comparison's one group, worked out from the stories themselves.
func recount(stories []story, inWhole, inGroup func(story) bool, limit int) (sizes standout.Sizes, terms []standout.Term) {
	counts, uses := map[string]standout.Term{}, map[string]int64{}
	for _, s := range stories {
		if !inWhole(s) {
			continue
		}
		inside := int64(0)
		if inGroup(s) {
			inside = 1
		}
		sizes.Corpus, sizes.Documents = sizes.Corpus+1, sizes.Documents+inside
		for _, term := range s.terms {
			uses[term] += inside
		}
		for _, term := range slices.Compact(slices.Sorted(slices.Values(s.terms))) {
			counts[term] = standout.Term{Term: term, Word: term + "s", Documents: counts[term].Documents + inside, Corpus: counts[term].Corpus + 1}
		}
	}
	for _, term := range counts {
		if sizes.Documents <= search.SmallGroup {
			term.Uses = uses[term.Term]
		}
		terms = append(terms, term)
	}
	return sizes, sizes.Rank(terms, limit)
}

func (f *fixture) compare(q search.Comparison) search.Contrast {
	f.Helper()
	contrast, err := f.index.Compare(f.Context(), q)
	f.must(err)
	return contrast
}

func comparisons(f *fixture) {
	f.start()
	stories := newsroom()
	var ops []search.Op
	for _, s := range stories {
		ops = append(ops, vector(1, s.Header, "replaced", "flood"))
	}
	f.write(ops...)
	ops = nil
	for _, s := range stories {
		ops = append(ops, vector(2, s.Header, s.terms...), document(2, s.Header, strings.Join(s.terms, " ")), keywords(2, s.Header, keyword(s.terms[1], 1)))
	}
	f.write(ops...)
	f.run("a selection", func(f *fixture) { selectedGroups(f, stories) })
	f.run("a field", func(f *fixture) { fieldGroups(f, stories) })
	f.run("spikes", spikes)
	f.run("long documents", longDocuments)
}

func anyStory(story) bool        { return true }
func inFirstFolder(s story) bool { return strings.HasPrefix(s.ID, "s3://news/0/") }
func holding(term string) func(story) bool {
	return func(s story) bool { return slices.Contains(s.terms, term) }
}

func atDesk(desk string) func(story) bool {
	return func(s story) bool { return slices.Contains(s.desks, desk) }
}

func selectedGroups(f *fixture, stories []story) {
	tests := []struct {
		selection search.Selection
		holds     func(story) bool
	}{
		{search.Selection{Text: "flood"}, holding("flood")},
		{search.Selection{Text: "said -w7"}, func(s story) bool { return !holding("w7")(s) }},
		{search.Selection{Text: "nowhere"}, holding("nowhere")},
		{search.Selection{Keywords: []string{stories[0].terms[1]}}, func(s story) bool { return s.terms[1] == stories[0].terms[1] }},
		{search.Selection{Sources: []string{"s3://news/0/"}}, inFirstFolder},
		{search.Selection{Metadata: []search.Field{{Name: "Desk", Value: "arts"}}}, atDesk("Arts")},
		{search.Selection{}, anyStory},
	}
	for _, group := range tests {
		var ids []string
		for _, s := range stories {
			if group.holds(s) {
				ids = append(ids, s.ID)
			}
		}
		selected, err := f.index.Select(f.Context(), group.selection)
		f.must(err)
		f.alike(fmt.Sprintf("the ids of %+v", group.selection), selected.IDs, slices.Sorted(slices.Values(ids)))
		for _, whole := range tests {
			got := f.compare(search.Comparison{Whole: whole.selection, Group: group.selection, Limit: 7})
			sizes, terms := recount(stories, whole.holds, group.holds, 7)
			want := search.Contrast{Corpus: sizes.Corpus, Groups: []search.Group{{Documents: sizes.Documents, Terms: terms}}}
			f.alike(fmt.Sprintf("%+v within %+v", group.selection, whole.selection), got, want)
		}
	}
}

func fieldGroups(f *fixture, stories []story) {
	byDesk := f.compare(search.Comparison{Whole: search.Selection{Sources: []string{"s3://news/0/"}}, By: "DESK"})
	f.equal("desks", len(byDesk.Groups), len(desks))
	for _, got := range byDesk.Groups {
		sizes, terms := recount(stories, inFirstFolder, atDesk(got.Name), search.DefaultLimit)
		f.alike("a desk", got, search.Group{Name: got.Name, Documents: sizes.Documents, Terms: terms})
		f.equal("a desk's best word is its own", strings.HasPrefix(got.Terms[0].Term, strings.ToLower(got.Name)), true)
	}
	sizes, terms := recount(stories, anyStory, inFirstFolder, 3)
	f.alike("a folder", f.compare(search.Comparison{By: search.FacetFolder, Limit: 3}).Groups[0], search.Group{Name: "s3://news/0/", Documents: sizes.Documents, Terms: terms})
	for _, q := range []search.Comparison{{By: "nothing"}, {By: search.FacetKeyword}, {Limit: search.MaxGroupTerms + 1}} {
		_, err := f.index.Compare(f.Context(), q)
		f.refused(fmt.Sprintf("%+v", q), err)
	}
}

func spikes(f *fixture) {
	// Documents without a time do not count, and a stray one does not coarsen the timeline.
	stray := english("stray")
	stray.Time = firstWeek.AddDate(-60, 0, 0)
	f.write(vector(3, english("undated"), "flood"), vector(3, stray, "said"))
	got := f.compare(search.Comparison{Spikes: true})
	if len(got.Groups) != 1 || got.Corpus != 601 {
		f.Fatalf("want one spike among 601 documents, got %+v", got)
	}
	flood := got.Groups[0]
	f.alike("the flood's days", []any{flood.Since, flood.Until, flood.Documents}, []any{firstWeek.Add(20 * day), firstWeek.Add(23 * day), 30})
	var words []string
	for _, term := range flood.Terms {
		words = append(words, term.Word)
	}
	f.equal("its words, without a weekday or the parts of a phrase", words, []string{"floods", "river banks"})
	f.alike("spikes after it", f.compare(search.Comparison{Whole: search.Selection{Since: flood.Until}, Spikes: true}).Groups, []search.Group{})
}

// longDocuments has groups whose own word comes after a hundred commoner ones, and a first group that has few.
// Another word has the same holders, which use it less.
func longDocuments(f *fixture) {
	const shelves, books, commonWords = 30, 3, 100
	var common []string
	for i := range commonWords {
		common = append(common, fmt.Sprint("common", i))
	}
	var ops []search.Op
	for n := range shelves * books {
		terms := slices.Clone(common)
		if n < books {
			terms = terms[:1]
		}
		if n%books > 0 {
			terms = append(terms, fmt.Sprint("aside", n/books), fmt.Sprint("own", n/books), fmt.Sprint("own", n/books))
		}
		ops = append(ops, vector(4, english(fmt.Sprintf("s3://library/%d/%d", n/books, n)), terms...))
	}
	f.write(ops...)
	got := f.compare(search.Comparison{Whole: search.Selection{Sources: []string{"s3://library/"}}, By: search.FacetFolder})
	f.equal("shelves", len(got.Groups), shelves)
	for _, shelf := range got.Groups {
		if len(shelf.Terms) == 0 || shelf.Terms[0].Word != "own"+path.Base(shelf.Name)+"s" {
			f.Fatalf("%s has %+v", shelf.Name, shelf.Terms)
		}
	}
}
