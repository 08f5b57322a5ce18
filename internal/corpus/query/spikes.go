package query

import (
	"context"

	"github.com/termflow/termflow/internal/search"
)

// Spikes finds the windows in which something happened among a selection's documents, strongest first.
func (f *Finder) Spikes(ctx context.Context, q TrendQuery) (search.Contrast, error) {
	if q.Period.Length != "" {
		return search.Contrast{}, search.BadQuery("spikes have windows of their own, so leave out the window's length; since and until limit where they are looked for")
	}
	index, err := f.index(ctx)
	if err != nil {
		return search.Contrast{}, err
	}
	contrast, err := compare(ctx, index, search.Comparison{Whole: q.Selection, Spikes: true, Limit: q.Limit})
	if err != nil || len(contrast.Groups) > 0 {
		return contrast, err
	}
	notes, err := whyNoSpikes(ctx, index, q.Selection, contrast.Corpus)
	contrast.Notes = append(notes, contrast.Notes...)
	return contrast, err
}

func whyNoSpikes(ctx context.Context, index search.Reader, selection search.Selection, dated int64) ([]string, error) {
	counts, err := index.Counts(ctx)
	switch {
	case err != nil:
		return nil, err
	case counts.Latest.IsZero():
		return []string{noTimes}, nil
	case dated == 0:
		return whyEmpty(ctx, index, selection)
	}
	return []string{"No term stands out in any window by more than chance would give.", timeSpan(counts)}, nil
}
