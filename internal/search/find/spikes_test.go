package find

import (
	"testing"
	"time"
)

func TestTimelineTakesTheShortestStepsThatAreFewEnough(t *testing.T) {
	sunday := time.Date(2024, 3, 3, 0, 0, 0, 0, time.UTC)
	for _, test := range []struct {
		days, steps int
		length      time.Duration
	}{{0, 0, 0}, {3, 72, time.Hour}, {4, 4, day}, {400, 400, day}, {401, 59, 7 * day}, {5000, 359, 14 * day}} {
		var days []time.Time
		for i := range test.days {
			days = append(days, sunday.AddDate(0, 0, i))
		}
		steps := timeline(days)
		if len(steps) != test.steps {
			t.Errorf("%d days make %d steps, want %d", test.days, len(steps), test.steps)
		}
		for _, step := range steps {
			if step.Until.Sub(step.Since) != test.length || test.length > day && step.Since.Weekday() != time.Monday {
				t.Fatalf("%d days have a step from %v until %v", test.days, step.Since, step.Until)
			}
		}
	}
}
