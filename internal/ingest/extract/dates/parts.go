package dates

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// order is a set of ways to read 01-02-03.
type order uint8

const (
	dayFirst order = 1 << iota
	monthFirst
	yearFirst
	anyOrder = dayFirst | monthFirst | yearFirst
)

// parts is what a value says, before its numbers are given their meaning.
type parts struct {
	numbers []string      // of the date, as written
	month   time.Month    // if it is named
	clock   time.Duration // since midnight, in UTC
	// What stands between the numbers.
	dotted, dashed bool
}

// isLocal reports whether the order of the numbers depends on the writer's country.
func (p parts) isLocal() bool { return p.month == 0 && len(p.numbers) == 3 && len(p.numbers[0]) <= 2 }

// times lists the different times that the parts can mean in these orders.
func (p parts) times(orders order) []time.Time {
	var times []time.Time
	for o := dayFirst; o <= yearFirst; o <<= 1 {
		if t, ok := p.in(o); ok && orders&o != 0 && !slices.ContainsFunc(times, t.Equal) {
			times = append(times, t)
		}
	}
	return times
}

// orders returns those in which the parts are a date.
func (p parts) orders() (orders order) {
	for o := dayFirst; o <= yearFirst; o <<= 1 {
		if _, ok := p.in(o); ok {
			orders |= o
		}
	}
	return orders
}

// in reads the parts in one order, which only matters to a local date.
func (p parts) in(o order) (time.Time, bool) {
	n, named := p.numbers, strconv.Itoa(int(p.month))
	switch {
	case p.isLocal() && o == dayFirst:
		return p.on(n[2], n[1], n[0])
	case p.isLocal() && o == monthFirst:
		return p.on(n[2], n[0], n[1])
	case p.isLocal() && p.dashed, p.month == 0 && len(n) == 3 && len(n[0]) == 4:
		return p.on(n[0], n[1], n[2])
	case p.month != 0 && len(n) == 2 && len(n[0]) == 4:
		return p.on(n[0], named, n[1])
	case p.month != 0 && len(n) == 2:
		return p.on(n[1], named, n[0])
	case p.month != 0 && len(n) == 1 && len(n[0]) == 4:
		return p.on(n[0], named, "1")
	case p.month == 0 && len(n) == 2 && len(n[0]) == 4:
		return p.on(n[0], n[1], "1")
	case p.month == 0 && len(n) == 2 && len(n[1]) == 4:
		return p.on(n[1], n[0], "1")
	}
	return time.Time{}, false
}

// on returns the time on a day, if there is such a day. Short years are read as in RFC 5322.
func (p parts) on(year, month, day string) (time.Time, bool) {
	y, m, d := number(year), time.Month(number(month)), number(day)
	switch {
	case len(year) == 2 && y < 50:
		y += 2000
	case len(year) == 2, len(year) == 3 && p.month != 0 && y < 200:
		y += 1900
	case len(year) != 4:
		return time.Time{}, false
	}
	midnight := time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
	t := midnight.Add(p.clock)
	return t, len(month) <= 2 && len(day) <= 2 && midnight.Month() == m && midnight.Day() == d && InRange(t)
}

// takeApart cuts the clock and the offset out of a value. The rest must be numbers and known words.
func takeApart(value string) (parts, error) {
	if len(value) > maxLen {
		return parts{}, errNoDate
	}
	text, comment := cutComments(normalise(value))
	text, clock, hasClock := cutClock(text)
	text, offset, hasOffset := cutOffset(text)
	if clock < 0 || offset.Abs() > maxOffset {
		return parts{}, errNoDate
	}
	var (
		p               parts
		monthWord, zone string
	)
	for _, token := range tokens(text) {
		switch kind := vocabulary()[token]; {
		case isDigit(token[0]):
			p.numbers = append(p.numbers, token)
		case isZone(token):
			zone = token
		case kind.month != 0 && (p.month == 0 || vocabulary()[monthWord].filler): // "mar" is a Tuesday too
			p.month, monthWord = kind.month, token
		case kind.filler:
		case hasOffset && kind.month == 0 && len(token) <= len("ACWST"): // the offset's name
		case hasClock && len(token) == 1 && token != "p": // a military zone, which RFC 5322 reads as UTC
		default:
			return parts{}, errNoDate
		}
	}
	if zone = cmp.Or(zone, comment); !hasOffset && isZone(zone) {
		var err error
		if offset, err = offsetOf(zone); err != nil {
			return parts{}, err
		}
	}
	p.clock = clock - offset
	p.dotted, p.dashed = strings.Count(text, ".") >= 2 && !strings.ContainsAny(text, "/-"), strings.Count(text, "-") >= 2
	return p, nil
}

// number reads digits, and no digits as 0.
func number(digits string) int {
	n, _ := strconv.Atoi(cmp.Or(digits, "0"))
	return n
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
