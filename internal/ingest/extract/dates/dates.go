// Package dates reads dates and times as people and programs write them.
//
// A value is taken apart into a clock, a zone, words and numbers, so one rule
// covers many layouts. go-dateparser takes 300 µs a date, or five minutes for a
// million rows, and adds 7 MB to the program. A time without a zone is UTC, and
// a zone's name has a fixed offset, so the result is the same on every machine.
package dates

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	// ErrAmbiguous reports a date such as 01/02/2024.
	ErrAmbiguous = errors.New("could have its day or its month first")
	// ErrPlaceholder reports what stands for no date, such as N/A or 0000-00-00.
	ErrPlaceholder = errors.New("stands for no date")

	errNoDate = errors.New("is not a date or time")
)

// Fix says how to write a date that is sure to be read.
const Fix = "write times like 2024-01-31 or 2024-01-31T09:30:00Z"

// maxLen is room for any date with a comment, and spares a misplaced text the work.
const maxLen = 256

// Parse reads a date or time that stands alone, with no others to tell its day
// from its month. The result is in UTC, and an empty value is the zero time.
func Parse(value string) (time.Time, error) {
	t, err := NewColumn(slices.Values([]string(nil))).Parse(value)
	if err != nil {
		return t, fmt.Errorf("%w; %s", err, Fix)
	}
	return t, nil
}

// Column reads dates that belong together, so that 13/02/2024 settles 01/02/2024.
type Column struct {
	values iter.Seq[string]
	proven Proof
}

// Proof holds the orders that a column's dates allow: of those with dots, and of the
// others. It lacks a kind of which no date has been ambiguous.
type Proof map[string]order

const (
	withDots    = "dots"
	withoutDots = "others"
)

// NewColumn takes all values of the column. It looks at them only once a date is ambiguous.
func NewColumn(values iter.Seq[string]) *Column {
	return &Column{values: values, proven: Proof{}}
}

// Parse is like the function Parse, but leaves Fix out of its errors.
func (c *Column) Parse(value string) (time.Time, error) {
	value = strings.TrimSpace(value)
	if t, ok := parseCommon(value); ok {
		return t, nil
	}
	if strings.LastIndexByte(value, '.') == len(value)-len(".2006") { // as common, in much of Europe
		if t, err := time.Parse("2.1.2006", value); err == nil && InRange(t) && c.order(true) == dayFirst {
			return t, nil
		}
	}
	t, err := c.parseWritten(value)
	if err != nil {
		return t, fmt.Errorf("%.60q %w", value, err)
	}
	return t, nil
}

func (c *Column) parseWritten(value string) (time.Time, error) {
	if isPlaceholder(value) {
		return time.Time{}, ErrPlaceholder
	}
	p, err := takeApart(value)
	if err != nil {
		return time.Time{}, err
	}
	times := p.times(anyOrder)
	if len(times) == 0 {
		return time.Time{}, errNoDate
	}
	if len(times) > 1 {
		times = p.times(c.order(p.dotted))
	}
	if len(times) != 1 {
		return time.Time{}, ErrAmbiguous
	}
	return times[0], nil
}

// Proof returns what Parse has had to find out so far.
func (c *Column) Proof() Proof { return c.proven }

// Continue makes the column the rest of one that had this proof. It reports
// false if its values change how the earlier ones are read.
func (c *Column) Continue(earlier Proof) bool {
	for kind, allowed := range earlier {
		dotted := kind == withDots
		c.proven[kind] = c.narrow(allowed, dotted)
		if c.order(dotted) != preferred(allowed, dotted) {
			return false
		}
	}
	return true
}

// order returns the readings that all of the column's dates allow.
func (c *Column) order(dotted bool) order {
	kind := withoutDots
	if dotted {
		kind = withDots
	}
	if _, known := c.proven[kind]; !known {
		c.proven[kind] = c.narrow(anyOrder, dotted)
	}
	return preferred(c.proven[kind], dotted)
}

// narrow leaves those of the orders that the values allow.
func (c *Column) narrow(allowed order, dotted bool) order {
	for value := range c.values {
		if p, err := takeApart(value); err == nil && p.dotted == dotted && p.isLocal() && p.orders() != 0 {
			allowed &= p.orders()
		}
		if allowed == 0 || dotted && allowed == dayFirst {
			break
		}
	}
	return allowed
}

// preferred puts the day first in dates with dots, unless the column proves otherwise.
func preferred(allowed order, dotted bool) order {
	if dotted && allowed != monthFirst {
		return dayFirst
	}
	return allowed
}

// parseCommon is the fast way for what programs write.
func parseCommon(value string) (time.Time, bool) {
	layout := time.RFC3339
	switch {
	case value == "":
		return time.Time{}, true
	case len(value) == len(time.DateOnly):
		layout = time.DateOnly
	case len(value) == len(time.DateTime):
		layout = time.DateTime
	}
	if t, err := time.Parse(layout, value); err == nil {
		return t.UTC(), InRange(t)
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil {
		return timeOfNumber(number)
	}
	return time.Time{}, false
}

// InRange reports whether a time lies in the years 1 to 9999, which can be stored.
func InRange(t time.Time) bool { return t.UTC().Year() >= 1 && t.UTC().Year() <= 9999 }

// timeOfNumber tells years, spreadsheet days, 20240131 and Unix times apart by size.
func timeOfNumber(number float64) (time.Time, bool) {
	const secondsPerDay = 24 * 60 * 60
	digits := strconv.FormatFloat(number, 'f', -1, 64)
	isRecent := strings.HasPrefix(digits, "19") || strings.HasPrefix(digits, "20")
	if n := len(digits); n == 4 || n == 8 || isRecent && (n == 12 || n == 14) {
		if t, err := time.Parse("20060102150405"[:n], digits); err == nil {
			return t, true
		}
	}
	if number >= 1e4 && number < 1e5 {
		return time.Date(1899, 12, 30, 0, 0, int(math.Round(number*secondsPerDay)), 0, time.UTC), true
	}
	for perSecond := 1.0; perSecond <= 1e9; perSecond *= 1000 {
		if seconds := number / perSecond; seconds >= 1e8 && seconds < 1e11 {
			return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC(), true
		}
	}
	return time.Time{}, false
}

var placeholders = []string{"n/a", "#n/a", "n.a.", "na", "<na>", "nan", "nat", "null", "nil", "none", `\n`, "unknown", "tbd", "n.d."}

func isPlaceholder(value string) bool {
	return strings.Trim(value, "0-–—?/.:+ TZ") == "" || slices.Contains(placeholders, strings.ToLower(value))
}
