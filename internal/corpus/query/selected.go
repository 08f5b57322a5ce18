package query

import (
	"context"

	"github.com/termflow/termflow/internal/search"
)

// Progress hears how many documents a slow step has been through.
type Progress func(step string, done, total int)

// passing returns a function to call before each item of a slow step. It reports progress, and fails once ctx has ended.
func (f *Finder) passing(ctx context.Context, step string) func(done, total int) error {
	const reportEvery = 500
	return func(done, total int) error {
		if f.Progress != nil && done > 0 && done%reportEvery == 0 {
			f.Progress(step, done, total)
		}
		return ctx.Err()
	}
}

// selected is a selection's documents, for the answers that read every one's vector.
type selected struct {
	search.Selected

	index  search.Reader
	finder *Finder
}

// selectAll lists a selection. If it is empty, its notes say so and what may be the cause.
func (f *Finder) selectAll(ctx context.Context, selection search.Selection) (*selected, error) {
	index, err := f.index(ctx)
	if err != nil {
		return nil, err
	}
	s := &selected{index: index, finder: f}
	s.Selected, err = index.Select(ctx, selection)
	if err != nil || len(s.IDs) > 0 {
		return s, err
	}
	notes, err := whyEmpty(ctx, index, selection)
	s.Notes = append(notes, s.Notes...)
	return s, err
}

func whyEmpty(ctx context.Context, index search.Reader, selection search.Selection) ([]string, error) {
	notes, err := unknownValues(ctx, index, selection)
	return append([]string{"No document is selected."}, notes...), err
}

// eachVector visits the vectors of some of the documents, in no set order. It passes over those that have gone.
func (s *selected) eachVector(ctx context.Context, step string, ids []string, visit func(*search.Vector) error) error {
	done, passing := 0, s.finder.passing(ctx, step)
	return s.index.Vectors(ctx, ids, func(vector *search.Vector) error {
		done++
		if err := passing(done, len(ids)); err != nil {
			return err
		}
		return visit(vector)
	})
}
