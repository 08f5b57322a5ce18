// Package dates reads dates and times as people and programs write them.
package dates

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"time"
)

// Dates are read by time.Parse over a table of layouts. go-dateparser takes
// 300 µs a date, or five minutes for a million rows, and adds 7 MB to the program.
// A time without a zone is UTC, so the result is the same on every machine.

// ErrAmbiguous reports a date such as 01/02/2024.
var ErrAmbiguous = errors.New("could have its day or its month first")

// Fix says how to write a date that is sure to be read.
const Fix = "write times like 2024-01-31 or 2024-01-31T09:30:00Z"

// Order is a set of ways to read 01/02/2024.
type Order uint8

const (
	dayFirst Order = 1 << iota
	monthFirst
	eitherFirst = dayFirst | monthFirst
)

// Parse reads a date or time that stands alone, with no other rows to tell
// its day from its month. An empty value is the zero time.
func Parse(value string) (time.Time, error) {
	t, err := ParseAmong(strings.TrimSpace(value), func() Order { return eitherFirst })
	if err != nil {
		return t, fmt.Errorf("%w; %s", err, Fix)
	}
	return t, nil
}

// ParseAmong asks for the order of the file's other dates only if it matters.
func ParseAmong(value string, fileOrder func() Order) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	if t, ok := parseTime(value); ok {
		return t, nil
	}
	asDayFirst, asMonthFirst, order := parseLocalDate(value)
	switch {
	case order == 0:
		return time.Time{}, fmt.Errorf("%s is not a date or time", quote(value))
	case asDayFirst.Equal(asMonthFirst):
		return asDayFirst, nil
	case order == eitherFirst:
		order = fileOrder()
	}
	switch order {
	case dayFirst:
		return asDayFirst, nil
	case monthFirst:
		return asMonthFirst, nil
	default:
		return time.Time{}, fmt.Errorf("date %s %w", quote(value), ErrAmbiguous)
	}
}

// OrderOf returns the readings that all dates in a field allow.
func OrderOf(values iter.Seq[string]) Order {
	allowed := eitherFirst
	for value := range values {
		if _, _, order := parseLocalDate(value); order != 0 {
			allowed &= order
		}
	}
	return allowed
}

// parseTime reads the spellings that can mean only one thing.
func parseTime(value string) (time.Time, bool) {
	if t, err := time.Parse(time.RFC3339, value); err == nil {
		return t.UTC(), true
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil {
		return timeOfNumber(value, number)
	}
	return parseWithClock(value, "2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06",
		"Jan 2, 2006", "January 2, 2006", "Mon, 2 Jan 2006", "2006-01")
}

// parseLocalDate reads a date such as 01/02/2024 both ways, and says which are possible.
func parseLocalDate(value string) (asDayFirst, asMonthFirst time.Time, orders Order) {
	asDayFirst, ok := parseWithClock(value, "2/1/2006", "2-1-2006", "2/1/06")
	if ok {
		orders |= dayFirst
	}
	asMonthFirst, ok = parseWithClock(value, "1/2/2006", "1-2-2006", "1/2/06")
	if ok {
		orders |= monthFirst
	}
	return asDayFirst, asMonthFirst, orders
}

// parseWithClock reads a date in one of the layouts, then any time of day and
// offset. Zone names other than UTC and GMT are ambiguous, and refused.
func parseWithClock(value string, dateLayouts ...string) (time.Time, bool) {
	date, clock := value, ""
	if colon := strings.IndexByte(value, ':'); colon > 0 {
		if cut := strings.LastIndexAny(value[:colon], " T"); cut > 0 {
			date, clock = strings.TrimRight(value[:cut], ", "), strings.ToUpper(strings.ReplaceAll(value[cut+1:], " ", ""))
			clock = strings.TrimSuffix(strings.TrimSuffix(clock, "UTC"), "GMT")
		}
	}
	for _, layout := range dateLayouts {
		day, err := time.Parse(layout, date)
		if err != nil {
			continue
		}
		if clock == "" {
			return day, true
		}
		for _, layout := range []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
				if t, err := time.Parse(time.DateOnly+" "+layout+zone, day.Format(time.DateOnly)+" "+clock); err == nil {
					return t.UTC(), true
				}
			}
		}
	}
	return time.Time{}, false
}

// timeOfNumber tells years, spreadsheet days, 20240131 and Unix times apart by size.
func timeOfNumber(value string, number float64) (time.Time, bool) {
	const secondsPerDay = 24 * 60 * 60
	switch {
	case len(value) == len("2006") && number >= 1000, len(value) == len("20060102") && number >= 1e7:
		t, err := time.Parse("20060102"[:len(value)], value)
		return t, err == nil
	case number >= 1e4 && number < 1e5:
		return time.Date(1899, 12, 30, 0, 0, int(math.Round(number*secondsPerDay)), 0, time.UTC), true
	}
	for perSecond := 1.0; perSecond <= 1e9; perSecond *= 1000 {
		if seconds := number / perSecond; seconds >= 1e8 && seconds < 1e11 {
			return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC(), true
		}
	}
	return time.Time{}, false
}

// quote shows a value from the user's file, short and safe for a terminal.
func quote(value string) string { return fmt.Sprintf("%.60q", value) }
