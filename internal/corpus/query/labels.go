package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/search"
)

// A theme's number moves with the corpus, so one is asked for by a label: its first few words.
const (
	labelWords     = 3
	labelSeparator = ", "
)

// Labels names each theme by as many words as tell it from those before it. Theme 0 has the empty label, and none has a "?".
func (t Themes) Labels() []string {
	var labels []string
	for _, theme := range t.Themes {
		words := slices.DeleteFunc(slices.Clone(theme.Words), func(word string) bool { return strings.Contains(word, "?") })
		n := min(labelWords, len(words))
		if theme.Theme != 0 { // should the words not suffice
			words = append(words, fmt.Sprint("theme ", theme.Theme))
		}
		for n < len(words) && (n == 0 || slices.Contains(labels, strings.Join(words[:n], labelSeparator))) {
			n++
		}
		labels = append(labels, strings.Join(words[:n], labelSeparator))
	}
	return labels
}

// Members returns the documents of the theme with a label, or else of the one that has most of its words.
func (t Themes) Members(label string) *search.Selected {
	labels := t.Labels()
	if i := slices.Index(labels, label); i >= 0 {
		return &search.Selected{IDs: t.Themes[i].IDs}
	}
	best, most := 0, 0
	for i, theme := range t.Themes {
		if shared := theme.overlap(label); shared > most {
			best, most = i, shared
		}
	}
	switch {
	case most > 0:
		return &search.Selected{IDs: t.Themes[best].IDs, Notes: []string{fmt.Sprintf("No theme is called %.200q now; the closest is %q.", label, labels[best])}}
	case label == "":
		return &search.Selected{Notes: []string{"No document is without a theme now."}}
	}
	return &search.Selected{Notes: []string{fmt.Sprintf("No theme has any of the words %.200q now; themes change with the corpus, so choose one again.", label)}}
}

// overlap counts the label's words that the theme has. Among equals, it is higher the earlier they come in the theme.
func (t Theme) overlap(label string) (shared int) {
	const perWord = 1000
	for word := range strings.SplitSeq(label, ",") {
		word = search.Fold(word)
		if place := slices.IndexFunc(t.Words, func(own string) bool { return search.Fold(own) == word }); place >= 0 {
			shared += perWord - place
		}
	}
	return shared
}
