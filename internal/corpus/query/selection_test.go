package query

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/search"
)

func wantBadQuery(t *testing.T, err error, says string) {
	t.Helper()
	if _, bad := errors.AsType[*search.QueryError](err); !bad || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want a bad query with %q", err, says)
	}
}

func TestSelectionReadsTimesAsPeopleWriteThem(t *testing.T) {
	brief := func(at time.Time) string {
		return strings.TrimPrefix(strings.TrimSuffix(at.Format(time.RFC3339), "T00:00:00Z"), "0001-01-01")
	}
	for bounds, want := range map[string]string{
		"|": "|", " | ": "|", "2024|": "2024-01-01|", "|2024": "|2024-01-01", "2023|2024": "2023-01-01|2024-01-01",
		"March 2024|4.3.2024": "2024-03-01|2024-03-04", " 2024/03/04 |Mar 5, 2024": "2024-03-04|2024-03-05",

		"30d|NOW": "2024-05-02T12:00:00Z|2024-06-01T12:00:00Z", "2 Weeks ago|90m": "2024-05-18T12:00:00Z|2024-06-01T10:30:00Z",
		"1y|6 months": "2023-06-01T12:00:00Z|2023-12-01T12:00:00Z", "yesterday|Today": "2024-05-31|2024-06-01",
		"3 days|5 minutes ago": "2024-05-29T12:00:00Z|2024-06-01T11:55:00Z",

		"2024|2024": "2024-01-01|2025-01-01", "2024-01|Jan 2024": "2024-01-01|2024-02-01", "02/2024|2024年2月": "2024-02-01|2024-03-01",
		"2024-01-01|1 Jan 2024": "2024-01-01|2024-01-02", "20240301|20240301": "2024-03-01|2024-03-02",
		"today|today": "2024-06-01|2024-06-02", "9999|9999": "9999-01-01|",
	} {
		since, until, _ := strings.Cut(bounds, "|")
		selection, err := Filters{Bounds: Bounds{Since: since, Until: until}}.Select("", now)
		if got := brief(selection.Since) + "|" + brief(selection.Until); err != nil || got != want {
			t.Errorf("%s gives %s, %v; want %s", bounds, got, err, want)
		}
	}
}

func TestThroughKeepsItsWholePeriod(t *testing.T) {
	for through, want := range map[string]string{
		"20 Oct 1987": "1987-10-21T00:00:00Z", "1987-02": "1987-03-01T00:00:00Z", "1987": "1988-01-01T00:00:00Z",
		"yesterday": "2024-06-01T00:00:00Z", "1987-10-20T12:00:00Z": "1987-10-20T12:00:00.001Z", "9999": "0001-01-01T00:00:00Z",
	} {
		selection, err := Filters{Bounds: Bounds{Through: through}}.Select("", now)
		if got := selection.Until.Format(time.RFC3339Nano); err != nil || got != want {
			t.Errorf("through %s ends at %s, %v; want %s", through, got, err, want)
		}
	}
}

func TestBadFiltersAreExplained(t *testing.T) {
	for _, test := range []struct {
		filters Filters
		says    string
	}{
		{Filters{Bounds: Bounds{Since: "2024-03", Until: "2023"}}, "since (2024-03-01T00:00:00Z) must be before until (2023-01-01T00:00:00Z)"},
		{Filters{Bounds: Bounds{Since: "2024-03-01T00:00:00Z", Until: "2024-03-01T00:00:00Z"}}, "must be before"},
		{Filters{Bounds: Bounds{Since: "2024", Until: "0001-01-01"}}, "must be before"},
		{Filters{Bounds: Bounds{Since: "Tuesday"}}, "is not a time"},
		{Filters{Bounds: Bounds{Since: "9999y"}}, "is not a time"},
		{Filters{Bounds: Bounds{Until: "01/02/2024"}}, "day or its month first"},
		{Filters{Bounds: Bounds{Since: "2024-03-05", Through: "2024-03-04"}}, "must not be after through (2024-03-04T00:00:00Z)"},
		{Filters{Bounds: Bounds{Until: "2024", Through: "2025"}}, "both end the time"},
		{Filters{Metadata: []string{"Melville"}}, "NAME=VALUE"},
		{Filters{Metadata: []string{" =Melville"}}, "NAME=VALUE"},
	} {
		_, err := test.filters.Select("", now)
		wantBadQuery(t, err, test.says)
	}
}

func TestEmptyFiltersKeepEveryDocument(t *testing.T) {
	blank := []string{"", " "}
	got, err := Filters{Sources: blank, Metadata: blank, Keywords: blank, Language: "Auto", Type: " "}.Select("", now)
	if err != nil || len(got.Sources)+len(got.Metadata)+len(got.Keywords)+len(got.Language+got.Type) > 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestListingTellsKeywordFacetsFromFields(t *testing.T) {
	for facets, want := range map[string]search.Query{
		"":                         {},
		"25":                       {Facets: 25},
		"Keywords":                 {Facets: 10},
		"3,keyword type, ,type":    {Facets: 3, FacetFields: []string{"type"}},
		"metadata.keyword,author ": {FacetFields: []string{"metadata.keyword", "author"}},
	} {
		want.Sort = search.ByRelevance
		got, err := Listing{Facets: strings.Split(facets, " ")}.Query(search.Selection{}, 0, 0)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", facets, got, err)
		}
	}
	_, err := Filters{Matching: Matching{"closest"}}.Select("", now)
	wantBadQuery(t, err, "match must be all or best")
	_, err = Listing{Sort: "date"}.Query(search.Selection{}, 0, 0)
	wantBadQuery(t, err, "sort must be relevance or time")
}
