package query

import (
	"context"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/search"
)

// Distinctive finds the terms that set a selection apart from the rest of the corpus. Given
// a field, it sets each of the field's values apart from the rest of the selection.
func (f *Finder) Distinctive(ctx context.Context, selection search.Selection, field string, limit int) (search.Contrast, error) {
	q := search.Comparison{Group: selection, Limit: limit}
	if field = strings.TrimSpace(field); field != "" {
		q = search.Comparison{Whole: selection, By: field, Limit: limit}
	}
	if field == "" && selection.IsEverything() {
		return search.Contrast{}, search.BadQuery("there is nothing to set apart from the rest; give a query, a filter, or a field to group by, such as folder")
	}
	index, err := f.index(ctx)
	if err != nil {
		return search.Contrast{}, err
	}
	contrast, err := compare(ctx, index, q)
	if err != nil || slices.ContainsFunc(contrast.Groups, func(g search.Group) bool { return len(g.Terms) > 0 }) {
		return contrast, err
	}
	notes, err := whyNothingDiffers(ctx, index, selection, contrast)
	contrast.Notes = append(notes, contrast.Notes...)
	return contrast, err
}

func compare(ctx context.Context, index search.Reader, q search.Comparison) (search.Contrast, error) {
	contrast, err := index.Compare(ctx, q)
	contrast.Groups = listed(contrast.Groups)
	for i, group := range contrast.Groups {
		contrast.Groups[i].Terms = listed(group.Terms)
	}
	return contrast, err
}

func whyNothingDiffers(ctx context.Context, index search.Reader, selection search.Selection, contrast search.Contrast) ([]string, error) {
	switch groups := contrast.Groups; {
	case contrast.Corpus == 0 || len(groups) == 1 && groups[0].Documents == 0:
		return whyEmpty(ctx, index, selection)
	case len(groups) == 0:
		return []string{"No selected document has a value in this field."}, nil
	case groups[0].Documents == contrast.Corpus && groups[0].Name == "":
		return []string{"Every document is selected, so there is no rest to differ from."}, nil
	case groups[0].Documents == contrast.Corpus:
		return []string{"Every selected document has the same value, so there is no rest to differ from."}, nil
	}
	return []string{"No term that documents share is commoner there than in the rest."}, nil
}
