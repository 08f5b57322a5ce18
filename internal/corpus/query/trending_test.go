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

// periodOf reads since|until|through|window.
func periodOf(text string) Period {
	parts := strings.Split(text, "|")
	return Period{Bounds{parts[0], parts[1], parts[2]}, parts[3]}
}

func TestPeriodGivesTheWindowThatPeopleExpect(t *testing.T) {
	for period, want := range map[string]string{
		"|||":             "2024-03-14T00:00:00Z 2024-03-21T00:00:00Z",
		"|||24h":          "2024-03-19T08:30:01Z 2024-03-20T08:30:01Z",
		"|||1d":           "2024-03-20T00:00:00Z 2024-03-21T00:00:00Z",
		"|||2 Weeks":      "2024-03-07T00:00:00Z 2024-03-21T00:00:00Z",
		"|||2w":           "2024-03-07T00:00:00Z 2024-03-21T00:00:00Z",
		"2024-01|||":      "2024-01-01T00:00:00Z 2024-03-21T00:00:00Z",
		"|2024-02-08||":   "2024-02-01T00:00:00Z 2024-02-08T00:00:00Z",
		"|8 Feb 2024||":   "2024-02-01T00:00:00Z 2024-02-08T00:00:00Z",
		"||7 Feb 2024|":   "2024-02-01T00:00:00Z 2024-02-08T00:00:00Z",
		"3d|||":           "2024-05-29T12:00:00Z 2024-06-05T12:00:00Z",
		"2024-02-01|||3d": "2024-02-01T00:00:00Z 2024-02-04T00:00:00Z",
		"|now||1h":        "2024-06-01T11:00:00Z 2024-06-01T12:00:00Z",

		"2024-02-01|2024-02-01||":                "2024-02-01T00:00:00Z 2024-02-02T00:00:00Z",
		"2024-02-01||2024-02-01|":                "2024-02-01T00:00:00Z 2024-02-02T00:00:00Z",
		"2024-02-01||9999|":                      "2024-02-01T00:00:00Z 9999-12-31T23:59:59.999Z",
		"2024-02-01T10:00:00+02:00|2024-02-02||": "2024-02-01T08:00:00Z 2024-02-02T00:00:00Z",
	} {
		window, err := periodOf(period).window(now, latest)
		if got := window.From.Format(time.RFC3339Nano) + " " + window.To.Format(time.RFC3339Nano); err != nil || got != want {
			t.Errorf("%+v: %s, %v; want %s", period, got, err, want)
		}
	}
}

func TestBadPeriodIsExplained(t *testing.T) {
	for period, want := range map[string]string{
		"last Tuesday|||": "is not a time",
		"|2024-02-30||":   "is not a time",
		"|01/02/2024||":   "day or its month first",
		"|||1 month":      "such as 24h, 30d or 2w",
		"|||7":            "with its unit",
		"|||-1d":          "a second or more",
		"|||60000w":       "not a window's length",
		"|0001-01-02||":   "years 1 to 9999",

		"2024-02-02|2024-02-01||":   "must be before",
		"2024-02-01|2024-02-02||1d": "any two",
		"2024-02-01||2024-02-02|1d": "any two",
	} {
		_, err := periodOf(period).window(now, latest)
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
