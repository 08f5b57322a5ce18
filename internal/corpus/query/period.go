package query

import (
	"cmp"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/search"
)

// Period is a time window as a person gives it. Any two of its start, its end and its length
// fix it. What is left out makes it a week long, or ends it with the latest document.
type Period struct {
	Bounds
	Length string
}

func (p Period) window(now, latest time.Time) (search.Window, error) {
	from, to, boundsErr := p.parse(now)
	written := briefLength(cmp.Or(p.Length, "1w"))
	length, lengthErr := parseLength(written)
	if err := cmp.Or(boundsErr, lengthErr); err != nil {
		return search.Window{}, err
	}
	end := endAfter(cmp.Or(latest, now), written)
	switch starts, ends := !isBlank(p.Since), !isBlank(p.Until+p.Through); {
	case starts && ends && p.Length != "":
		return search.Window{}, search.BadQuery("the window's start, end and length are all given; any two of them fix it")
	case !starts && !ends:
		from, to = end.Add(-length), end
	case !starts:
		from = to.Add(-length)
	case !ends && p.Length == "" && end.After(from):
		to = end
	case !ends:
		to = from.Add(length)
	}
	window := search.Window{From: from, To: to}
	if to.Year() > lastYear {
		window.To = endOfTime
	}
	return window, window.Check()
}

// endAfter ends a window of days with the last one's midnight, so that its dates say exactly what it holds.
func endAfter(latest time.Time, length string) time.Time {
	if strings.HasSuffix(length, "d") || strings.HasSuffix(length, "w") {
		return dayOf(latest).end
	}
	return latest.UTC().Truncate(time.Second).Add(time.Second)
}

const lastYear = 9999

var endOfTime = time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC).Add(-time.Millisecond)
