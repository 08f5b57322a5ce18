package query

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/dates"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/search"
)

func parseTime(text string, now time.Time) (time.Time, error) {
	switch text {
	case "":
		return time.Time{}, nil
	case "now":
		return now.UTC().Truncate(time.Millisecond), nil
	}
	if ago, err := parseLength(text); err == nil {
		return now.Add(-ago).UTC().Truncate(time.Second), nil
	}
	at, err := dates.Parse(text)
	switch {
	case errors.Is(err, dates.ErrAmbiguous):
		return time.Time{}, search.BadQuery("%q %v; write it like 2024-03-04", text, dates.ErrAmbiguous)
	case err != nil || strings.TrimSpace(text) == "":
		return time.Time{}, search.BadQuery("%q is not a time; write 2024-03-04, 2024-03-04T12:00:00Z, or a time ago such as 30d", text)
	}
	return at.Truncate(time.Millisecond), nil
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
