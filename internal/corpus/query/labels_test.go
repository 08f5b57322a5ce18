package query

import (
	"slices"
	"strings"
	"testing"
)

func TestEachThemeHasALabelOfItsOwn(t *testing.T) {
	var found Themes
	for i, words := range []string{"oil gas crude opec", "oil gas crude texas", "oil gas crude texas", "why? wheat", "", ""} {
		found.Themes = append(found.Themes, Theme{Theme: (i + 1) % 6, Words: strings.Fields(words), IDs: []string{string(rune('a' + i))}})
	}
	labels := found.Labels()
	if want := []string{"oil, gas, crude", "oil, gas, crude, texas", "oil, gas, crude, texas, theme 3", "wheat", "theme 5", ""}; !slices.Equal(labels, want) {
		t.Fatalf("got %q, want %q", labels, want)
	}
	for i, label := range labels {
		if got := found.Members(label); !slices.Equal(got.IDs, found.Themes[i].IDs) || got.Notes != nil {
			t.Errorf("%q selects %+v", label, got)
		}
	}
	for label, want := range map[string]string{"Texas,OIL": "b", "opec, wheat, saudi": "d", "gold": ""} {
		if got := found.Members(label); strings.Join(got.IDs, "") != want || len(got.Notes) != 1 {
			t.Errorf("%q selects %+v, want %q and a note", label, got, want)
		}
	}
}
