package content

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// NumberKind is what a spreadsheet's number format makes of a number.
type NumberKind uint8

// The kinds that change what a number says.
const (
	Plain NumberKind = iota
	Percent
	Date
	Elapsed
)

// notSymbols matches the parts of a format code that are printed as they are, and its colours and locales.
var notSymbols = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)`)

// elapsed matches hours, minutes or seconds that do not start again each day.
var elapsed = regexp.MustCompile(`(?i)\[(?:h+|m+|s+)\]`)

// KindOfFormat takes one of Excel's number formats: its code, or only the id of a built-in one.
func KindOfFormat(id int, code string) NumberKind {
	symbols := strings.ToLower(notSymbols.ReplaceAllString(code, ""))
	builtInDate := id >= 14 && id <= 22 || id >= 27 && id <= 36 || id >= 45 && id <= 47 || id >= 50 && id <= 58
	switch {
	case elapsed.MatchString(code), code == "" && id == 46:
		return Elapsed
	case strings.ContainsAny(symbols, "ymdhs"), code == "" && builtInDate:
		return Date
	case strings.Contains(symbols, "%"), code == "" && (id == 9 || id == 10):
		return Percent
	}
	return Plain
}

// FormatNumber writes a cell's number the same way in every locale: 1234.5, 12%,
// 2024-01-31, 2024-01-31 09:30:00 or 09:30:00. Old Macs count days from 1904.
func FormatNumber(value float64, kind NumberKind, from1904 bool) string {
	const (
		secondsPerDay = 24 * 60 * 60
		lastDay       = 2958465 // 9999-12-31
	)
	switch {
	case kind == Percent:
		return FormatNumber(value*100, Plain, false) + "%"
	case kind == Plain || !(value >= 0 && value <= lastDay):
		// Excel shows 15 digits, which hides the noise of binary fractions.
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64)
		if size := math.Abs(rounded); size >= 1e21 || size < 1e-9 {
			return strconv.FormatFloat(rounded, 'g', -1, 64)
		}
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	seconds := int64(math.Round(value * secondsPerDay))
	if kind == Elapsed {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	layout := time.DateTime
	if value < 1 {
		layout = time.TimeOnly
	} else if seconds%secondsPerDay == 0 {
		layout = time.DateOnly
	}
	return time.Unix(epoch.Unix()+seconds, 0).UTC().Format(layout)
}
