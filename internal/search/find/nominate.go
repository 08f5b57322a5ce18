package find

import (
	"context"
	"maps"
	"slices"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/search"
)

// A group's commonest terms are its candidates for standing out. These bound them.
const (
	maxCandidates    = 10_000
	maxAllCandidates = 1_000_000
	// With n groups, n in rarestCandidate of a group's documents must hold a candidate: 1% at most, with MaxGroups.
	rarestCandidate = 100 * search.MaxGroups
)

var units = []frequency.Unit{frequency.Terms, frequency.Phrases}

// nominate gives the groups their sizes and their candidates, counted in the group and
// in the whole, and returns the whole's size. least says how many documents must hold one.
func (c *comparison) nominate(ctx context.Context, groups []*group, least func(standout.Sizes) int64) (corpus int64, err error) {
	whole := &group{node: All{}}
	sizes, err := c.count(ctx, append([]*group{whole}, groups...), 0, func(*group) []string { return nil })
	if err != nil {
		return 0, err
	}
	corpus = sizes[0].Documents
	for i, g := range groups {
		g.Documents = sizes[i+1].Documents
	}
	groups = slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return g.Documents == 0 || g.Documents >= corpus })
	candidates, err := c.commonest(ctx, groups, least)
	if err != nil || len(candidates) == 0 {
		return corpus, err
	}
	inWhole, err := c.count(ctx, []*group{whole}, 0, func(*group) []string { return candidates })
	if err != nil {
		return 0, err
	}
	for _, g := range groups {
		for i := range g.Terms {
			g.Terms[i].Corpus = inWhole[0].Terms[g.Terms[i].Term]
		}
	}
	return corpus, nil
}

// commonest gives each group its commonest words and phrases, and returns all of them once.
func (c *comparison) commonest(ctx context.Context, groups []*group, least func(standout.Sizes) int64) ([]string, error) {
	requests := make([]TermTally, len(groups))
	for i, g := range groups {
		floor := max(least(standout.Sizes{Documents: g.Documents}), g.Documents*int64(min(len(groups), search.MaxGroups))/rarestCandidate)
		requests[i] = TermTally{Node: g.node, Size: min(maxCandidates, maxAllCandidates/len(groups)), MinDocuments: floor}
	}
	all, calendar := map[string]bool{}, c.calendarTerms()
	for _, unit := range units {
		lists, err := c.terms.TallyTerms(ctx, unit, c.whole.node, requests)
		if err != nil {
			return nil, err
		}
		for i, g := range groups {
			for term, documents := range lists[i].Terms {
				// A key phrase of one word is counted among the words.
				if frequency.UnitOf(term) != unit || g.isPeriod() && calendar.holds(term) {
					continue
				}
				g.Terms = append(g.Terms, standout.Term{Term: term, Documents: documents})
				all[term] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(all)), nil
}

func (g *group) isPeriod() bool { return !g.Since.IsZero() || !g.Until.IsZero() }

// count counts each group's documents, and those that hold each of some words and phrases.
func (c *comparison) count(ctx context.Context, groups []*group, examples int, termsOf func(*group) []string) ([]Holders, error) {
	counts := make([]Holders, len(groups))
	for _, unit := range units {
		requests, needed := make([]TermTally, len(groups)), unit == frequency.Terms
		for i, g := range groups {
			only := slices.DeleteFunc(slices.Clone(termsOf(g)), func(term string) bool { return frequency.UnitOf(term) != unit })
			requests[i], needed = TermTally{Node: g.node, Only: only, Examples: examples}, needed || len(only) > 0
		}
		if !needed {
			continue
		}
		lists, err := c.terms.TallyTerms(ctx, unit, c.whole.node, requests)
		if err != nil {
			return nil, err
		}
		for i, list := range lists {
			counts[i].Add(list)
		}
	}
	return counts, nil
}
