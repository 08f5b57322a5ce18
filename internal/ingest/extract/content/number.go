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

// onlyZeros matches a format that does nothing but pad a number, as in 007 and 1.50.
var onlyZeros = regexp.MustCompile(`^(0{1,30})(?:\.(0{1,30}))?$`)

// NumberFormat is what is kept of a cell's format. Its zero value is Excel's General.
type NumberFormat struct {
	kind NumberKind
	// The least number of digits before and after the point.
	digits, decimals int
}

// ParseFormat takes one of Excel's number formats: its code, or only the id of a built-in one.
func ParseFormat(id int, code string) NumberFormat {
	if code == "" && id == 2 {
		code = "0.00"
	}
	if zeros := onlyZeros.FindStringSubmatch(code); zeros != nil {
		return NumberFormat{digits: len(zeros[1]), decimals: len(zeros[2])}
	}
	return NumberFormat{kind: kindOfFormat(id, code)}
}

// Format is FormatNumber with the zeros that the cell shows. It never rounds to them.
func (f NumberFormat) Format(value float64, from1904 bool) string {
	return f.pad(FormatNumber(value, f.kind, from1904))
}

// FormatStored is Format for a number that a file holds as text. Programs write
// whole numbers, such as ids, with more digits than a float has, and those stay.
func (f NumberFormat) FormatStored(stored string, from1904 bool) (text string, isNumber bool) {
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return "", false
	}
	if f.kind == Plain && math.Abs(value) >= 1e15 && isDigits(strings.TrimPrefix(stored, "-")) {
		return f.pad(stored), true
	}
	return f.Format(value, from1904), true
}

func (f NumberFormat) pad(number string) string {
	unsigned := strings.TrimPrefix(number, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	if f.digits == 0 || !isDigits(whole) || !isDigits(fraction) {
		return number
	}
	sign := number[:len(number)-len(unsigned)]
	whole = strings.Repeat("0", max(f.digits-len(whole), 0)) + whole
	fraction += strings.Repeat("0", max(f.decimals-len(fraction), 0))
	return strings.TrimSuffix(sign+whole+"."+fraction, ".")
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

func kindOfFormat(id int, code string) NumberKind {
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
