package query

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/dates"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/search"
)

// span is what a time as written stands for: a year, month or day, or an instant, which ends as it starts.
type span struct{ start, end time.Time }

func instant(at time.Time) span { return span{at, at} }
func dayOf(at time.Time) span {
	start := at.UTC().Truncate(24 * time.Hour)
	return span{start, start.AddDate(0, 0, 1)}
}

// parse reads the bounds. One that is not given is zero.
func (b Bounds) parse(now time.Time) (since, until time.Time, err error) {
	first, sinceErr := parseSpan(strings.TrimSpace(b.Since), now)
	next, untilErr := parseSpan(strings.TrimSpace(b.Until), now)
	last, throughErr := parseSpan(strings.TrimSpace(b.Through), now)
	if err := cmp.Or(sinceErr, untilErr, throughErr); err != nil {
		return since, until, err
	}
	since, until = first.start, next.start
	switch {
	case next != span{} && last != span{}:
		return since, until, search.BadQuery("until and through both end the time; give until for the first day left out, or through for the last one kept")
	case last != span{}:
		until = last.start.Add(max(last.end.Sub(last.start), time.Millisecond)) // an instant is itself kept too
		if !since.Before(until) {
			err = search.BadQuery("since (%s) must not be after through (%s); swap them, or move one", since.Format(time.RFC3339), last.start.Format(time.RFC3339))
		}
		return since, until, err
	case since.Equal(until):
		until = next.end // nobody asks for an empty range, so it means that period
	}
	if next != (span{}) && !since.Before(until) {
		err = search.BadQuery("since (%s) must be before until (%s), which is itself left out; swap them, or move one",
			since.Format(time.RFC3339), until.Format(time.RFC3339))
	}
	return since, until, err
}

func parseSpan(text string, now time.Time) (span, error) {
	if text == "" {
		return span{}, nil
	}
	plain := strings.Join(strings.Fields(strings.ToLower(text)), " ")
	switch plain {
	case "now":
		return instant(now.UTC().Truncate(time.Millisecond)), nil
	case "today":
		return dayOf(now), nil
	case "yesterday":
		return dayOf(now.Add(-24 * time.Hour)), nil
	}
	if at, ok := timeAgo(plain, now.UTC()); ok && dates.InRange(at) {
		return instant(at.Truncate(time.Second)), nil
	}
	at, err := dates.Parse(text)
	switch {
	case errors.Is(err, dates.ErrAmbiguous):
		return span{}, search.BadQuery("%q %v; write it like 2024-03-04", text, dates.ErrAmbiguous)
	case err != nil || plain == "":
		return span{}, search.BadQuery("%.60q is not a time; write 2024, 2024-03, 2024-03-04, 2024-03-04T12:00:00Z, or a time ago such as 30d", text)
	}
	return spanOf(at.Truncate(time.Millisecond), plain), nil
}

// dateParts matches the numbers and the month's name of a date.
var dateParts = regexp.MustCompile(`\d+|\pL{3,}`)

// spanOf tells by how much was written whether a time stands for its year, month or day.
func spanOf(at time.Time, written string) span {
	parts := dateParts.FindAllString(written, -1)
	switch {
	case strings.Contains(written, ":") || !at.Equal(dayOf(at).start):
		return instant(at)
	case len(written) == len("2006"):
		return span{at, at.AddDate(1, 0, 0)}
	case len(parts) == 2 && at.Day() == 1:
		return span{at, at.AddDate(0, 1, 0)}
	}
	return dayOf(at)
}

var countAndUnit = regexp.MustCompile(`^(\d{1,4}) ?(minute|min|hour|h|day|d|week|w|month|mo|year|y)s?$`)

// timeAgo reads 30d, "2 weeks" or "6 months ago". Months and years go by the calendar.
func timeAgo(text string, now time.Time) (time.Time, bool) {
	text = strings.TrimSuffix(text, " ago")
	if match := countAndUnit.FindStringSubmatch(text); match != nil {
		count, _ := strconv.Atoi(match[1]) // four digits always fit
		switch unit := match[2]; {
		case strings.HasPrefix(unit, "y"):
			return now.AddDate(-count, 0, 0), true
		case strings.HasPrefix(unit, "mo"):
			return now.AddDate(0, -count, 0), true
		}
	}
	ago, err := parseLength(briefLength(text))
	return now.Add(-ago), err == nil
}

// briefLength turns "2 Weeks" into 2w. Months and years have no one length, and stay as they are.
func briefLength(text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	if match := countAndUnit.FindStringSubmatch(text); match != nil && !strings.HasPrefix(match[2], "mo") && !strings.HasPrefix(match[2], "y") {
		return match[1] + match[2][:1]
	}
	return text
}

func parseLength(text string) (time.Duration, error) {
	duration := text
	if weeks, err := strconv.ParseUint(strings.TrimSuffix(text, "w"), 10, 16); err == nil && strings.HasSuffix(text, "w") {
		duration = strconv.FormatUint(7*weeks, 10) + "d"
	}
	length, err := config.ParseDuration(duration)
	if err != nil || length < time.Second {
		return 0, search.BadQuery("%q is not a window's length; write a second or more with its unit, such as 24h, 30d or 2w", text)
	}
	return length.Truncate(time.Millisecond), nil
}
