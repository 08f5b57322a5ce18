package config

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// splitList splits at commas outside braces, so that a glob such as
// *.{md,txt} stays one item.
func splitList(text string) []string {
	depth := 0
	var items []string
	add := func(item string) {
		if trimmed := strings.TrimSpace(item); trimmed != "" {
			items = append(items, trimmed)
		}
	}
	start := 0
	for i, c := range text {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			add(text[start:i])
			start = i + 1
		}
	}
	add(text[start:])
	return items
}

func parseBool(text string) (any, error) {
	switch strings.ToLower(text) {
	case "yes", "on":
		return true, nil
	case "no", "off":
		return false, nil
	default:
		return strconv.ParseBool(text)
	}
}

func parseFloat(text string) (any, error) {
	value, err := strconv.ParseFloat(text, 64)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil, strconv.ErrRange
	}
	return value, err
}

func parseDuration(text string) (any, error) { return ParseDuration(text) }

// ParseDuration adds days to Go's units, for retention and grace periods.
func ParseDuration(text string) (time.Duration, error) {
	days, ok := strings.CutSuffix(text, "d")
	if !ok {
		return time.ParseDuration(text)
	}
	count, err := strconv.ParseFloat(days, 64)
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(strconv.FormatFloat(count*24, 'f', -1, 64) + "h")
}
