package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/ranking/themes"
	"github.com/termflow/termflow/internal/search"
)

// ThemeQuery asks for the themes of a selection.
type ThemeQuery struct {
	Selection search.Selection
	// Count is 0 to have it chosen.
	Count int
}

// Themes is a selection in groups, largest first. Their sizes add up to Documents.
type Themes struct {
	Documents int `json:"documents"`
	// Sample is how many documents the themes were found in and are described by.
	Sample int      `json:"sample"`
	Themes []Theme  `json:"themes"`
	Notes  []string `json:"notes"`
	// Stale is set by the API, on an answer from before the corpus last changed.
	Stale bool `json:"stale,omitempty"`
}

// Theme is one group. They are numbered from 1. The documents that fit none, if there are any, come last as theme 0.
type Theme struct {
	Theme    int               `json:"theme"`
	Size     int               `json:"size"`
	Words    []string          `json:"words"`
	Examples []themes.Document `json:"examples"`
	// Filter selects its documents in the API, which sets it.
	Filter string   `json:"filter"`
	IDs    []string `json:"ids,omitempty"`
}

// Themes finds the themes of a sample of the selection, and assigns the other documents to them. It reads each vector once.
func (f *Finder) Themes(ctx context.Context, q ThemeQuery, reserve Reserve) (Themes, error) {
	if q.Count < 0 || q.Count > themes.MaxCount {
		return Themes{}, search.BadQuery("the count of themes is %d; give 1 to %d, or leave it out to have it chosen", q.Count, themes.MaxCount)
	}
	if err := f.reserveThemes(ctx, q.Selection, reserve); err != nil {
		return Themes{}, err
	}
	s, err := f.selectAll(ctx, q.Selection)
	if err != nil {
		return Themes{}, err
	}
	sample, rest := themes.Split(s.IDs)
	model, err := s.fitThemes(ctx, sample, q.Count)
	if err != nil {
		return Themes{}, err
	}
	places, err := s.assignThemes(ctx, model, rest)
	if err != nil {
		return Themes{}, err
	}
	answer := Themes{Documents: len(s.IDs), Sample: len(sample), Themes: numbered(model, s.IDs, places)}
	answer.Notes = listed(append(s.Notes, answer.shortfalls(len(model.Themes), q.Count)...))
	return answer, nil
}

// reserveThemes counts the selection without listing it, so that a request holds nothing while it waits.
func (f *Finder) reserveThemes(ctx context.Context, selection search.Selection, reserve Reserve) error {
	const idBytes = 400 // in the lists, and in the reply
	index, err := f.index(ctx)
	if err != nil {
		return err
	}
	results, err := index.Search(ctx, search.Query{Selection: selection, Limit: 1})
	if err != nil {
		return err
	}
	return reserve(ctx, themes.Cost(int(results.Total))+idBytes*results.Total)
}

func (s *selected) fitThemes(ctx context.Context, ids []string, count int) (*themes.Model, error) {
	var sample themes.Sample
	err := s.eachVector(ctx, "finding themes", ids, func(v *search.Vector) error {
		sample.Add(themes.Document{ID: v.ID, Title: v.Title}, v.Terms, v.Phrases)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return sample.Fit(ctx, count)
}

// assignThemes returns the place in the model of each selected document's theme. One that has no vector has themes.None.
func (s *selected) assignThemes(ctx context.Context, model *themes.Model, rest []string) ([]int, error) {
	places := slices.Repeat([]int{themes.None}, len(s.IDs))
	assign := func(id string, place int) {
		if i, found := slices.BinarySearch(s.IDs, id); found {
			places[i] = place
		}
	}
	for place, theme := range model.Themes {
		for _, id := range theme.IDs {
			assign(id, place)
		}
	}
	return places, s.eachVector(ctx, "assigning documents", rest, func(v *search.Vector) error {
		assign(v.ID, model.Assign(v.Terms))
		return nil
	})
}

func numbered(model *themes.Model, ids []string, places []int) []Theme {
	members := map[int][]string{}
	for i, place := range places {
		members[place] = append(members[place], ids[i])
	}
	all := []Theme{}
	for place, theme := range model.Themes {
		all = append(all, Theme{Size: len(members[place]), Words: theme.Words, Examples: theme.Examples, IDs: members[place]})
	}
	slices.SortFunc(all, func(a, b Theme) int {
		return cmp.Or(cmp.Compare(b.Size, a.Size), slices.Compare(a.Words, b.Words), slices.Compare(a.IDs, b.IDs))
	})
	for i := range all {
		all[i].Theme = i + 1
	}
	if others := members[themes.None]; len(others) > 0 {
		all = append(all, Theme{Size: len(others), Words: []string{}, Examples: []themes.Document{}, IDs: others})
	}
	return all
}

func (t Themes) shortfalls(found, wanted int) (notes []string) {
	if 0 < found && found < wanted {
		notes = append(notes, fmt.Sprintf("Too few documents differ to make %d themes.", wanted))
	}
	if len(t.Themes) > found {
		notes = append(notes, fmt.Sprintf("Theme 0 holds %s with no word of any theme.", display.Plural(int64(t.Themes[found].Size), "document")))
	}
	return notes
}
