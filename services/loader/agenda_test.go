package loader

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/source"
)

func scopeAt(name string) source.Source {
	scope, _ := source.Parse("/docs/" + name)
	return scope
}

// scansOf plays an event each period, and returns when the agenda has something due.
func scansOf(period, until time.Duration, event func(i int) source.Change) (at []time.Duration, scopes []source.Source) {
	a, start := newAgenda(longestWait), time.Unix(1e9, 0)
	for now := time.Duration(0); now < until+time.Minute; now += time.Millisecond {
		if now < until && now%period == 0 {
			a.note(event(int(now/period)), start.Add(now))
		}
		if due := a.take(start.Add(now)); due != nil {
			at, scopes = append(at, now), append(scopes, due...)
		}
	}
	return at, scopes
}

func TestWhenChangesAreScanned(t *testing.T) {
	const ms = time.Millisecond
	oneFile := func(int) source.Change { return source.Change{Scope: scopeAt("a")} }
	removals := func(i int) source.Change { return source.Change{Scope: scopeAt(fmt.Sprint(i)), Gone: true} }
	pdf := func(int) source.Change { return source.Change{Scope: scopeAt("a.PDF")} }
	vim := func(i int) source.Change { return source.Change{Scope: scopeAt("a"), Gone: i == 0} }
	var everySecond []time.Duration
	for second := range 20 {
		everySecond = append(everySecond, time.Duration(second)*time.Second+2*ms)
	}
	for name, c := range map[string]struct {
		period, until time.Duration
		event         func(int) source.Change
		want          []time.Duration
	}{
		"a save":                    {ms, ms, oneFile, []time.Duration{2 * ms}},
		"a save a second":           {time.Second, 20 * time.Second, oneFile, everySecond},
		"a copy":                    {ms, 500 * ms, oneFile, []time.Duration{501 * ms}},
		"a copy without a pause":    {ms, 3 * time.Second, oneFile, []time.Duration{2000 * ms, 3001 * ms}},
		"a download":                {100 * ms, time.Second, pdf, []time.Duration{1150 * ms}},
		"a log":                     {10 * ms, 5 * time.Second, oneFile, []time.Duration{2 * ms, 22 * ms, 62 * ms, 142 * ms, 302 * ms, 622 * ms, 1262 * ms, 2542 * ms, 4542 * ms, 6542 * ms}},
		"a file moved away and new": {10 * ms, 20 * ms, vim, []time.Duration{12 * ms}},
		"a folder being emptied":    {10 * ms, time.Second, removals, []time.Duration{1240 * ms}},
	} {
		if got, _ := scansOf(c.period, c.until, c.event); !slices.Equal(got, c.want) {
			t.Errorf("%s: scans at %v, want %v", name, got, c.want)
		}
	}
	if _, scopes := scansOf(ms, time.Second, removals); !slices.Equal(scopes, []source.Source{everything}) {
		t.Errorf("a thousand changes gave %d scopes, want one full scan", len(scopes))
	}
}
