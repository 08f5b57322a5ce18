package query

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/search"
)

var (
	now    = time.Date(2024, 6, 1, 12, 0, 0, 0, time.UTC)
	latest = time.Date(2024, 3, 20, 8, 30, 0, 5e8, time.UTC)
)

func TestPeriodGivesTheWindowThatPeopleExpect(t *testing.T) {
	for period, want := range map[Period]string{
		{}:                    "2024-03-13T08:30:01Z 2024-03-20T08:30:01Z",
		{Length: "24h"}:       "2024-03-19T08:30:01Z 2024-03-20T08:30:01Z",
		{Length: "2w"}:        "2024-03-06T08:30:01Z 2024-03-20T08:30:01Z",
		{Since: "2024-01"}:    "2024-01-01T00:00:00Z 2024-03-20T08:30:01Z",
		{Until: "2024-02-08"}: "2024-02-01T00:00:00Z 2024-02-08T00:00:00Z",
		{Until: "8 Feb 2024"}: "2024-02-01T00:00:00Z 2024-02-08T00:00:00Z",
		{Since: "3d"}:         "2024-05-29T12:00:00Z 2024-06-05T12:00:00Z",

		{Since: "2024-02-01", Length: "3d"}:                       "2024-02-01T00:00:00Z 2024-02-04T00:00:00Z",
		{Until: "now", Length: "1h"}:                              "2024-06-01T11:00:00Z 2024-06-01T12:00:00Z",
		{Since: "2024-02-01T10:00:00+02:00", Until: "2024-02-02"}: "2024-02-01T08:00:00Z 2024-02-02T00:00:00Z",
	} {
		window, err := period.window(now, latest)
		if got := window.From.Format(time.RFC3339Nano) + " " + window.To.Format(time.RFC3339Nano); err != nil || got != want {
			t.Errorf("%+v: %s, %v; want %s", period, got, err, want)
		}
	}
}

func TestBadPeriodIsExplained(t *testing.T) {
	for period, want := range map[Period]string{
		{Since: "last Tuesday"}: "is not a time",
		{Until: "2024-02-30"}:   "is not a time",
		{Until: "01/02/2024"}:   "day or its month first",
		{Length: "7"}:           "with its unit",
		{Length: "-1d"}:         "a second or more",
		{Length: "60000w"}:      "not a window's length",
		{Until: "0001-01-02"}:   "years 1 to 9999",

		{Since: "2024-02-02", Until: "2024-02-01"}:               "must start",
		{Since: "2024-02-01", Until: "2024-02-02", Length: "1d"}: "any two",
	} {
		_, err := period.window(now, latest)
		if _, bad := errors.AsType[*search.QueryError](err); !bad || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v; want %q", period, err, want)
		}
	}
}

func TestSeriesKeepsToTheCorpusAndHasTheWindowAsAStep(t *testing.T) {
	const day = 24 * time.Hour
	window := search.Window{From: now, To: now.Add(day)}
	for _, test := range []struct{ before, after, steps, position int }{
		{0, 0, 1, 0}, {3, 2, 6, 3}, {500, 0, 24, 23}, {500, 500, 24, 15},
	} {
		counts := search.Counts{Earliest: now.AddDate(0, 0, -test.before), Latest: now.AddDate(0, 0, test.after)}
		buckets, err := seriesAround(window, nil, counts).Buckets()
		if err != nil || len(buckets) != test.steps || buckets[test.position].Window != window {
			t.Errorf("%+v: %v, %v", test, buckets, err)
		}
	}
}
