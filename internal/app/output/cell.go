package output

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/platform/display"
)

// Size is a cell that counts bytes: "1.5 MB" in a table and 1500000 in CSV.
type Size int64

func readableCell(cell any) string {
	switch value := cell.(type) {
	case float64:
		return strconv.FormatFloat(value, 'f', 3, 64)
	case Size:
		return display.Bytes(value)
	case time.Time:
		return exactCell(value.Truncate(time.Second))
	default:
		return exactCell(cell)
	}
}

func exactCell(cell any) string {
	switch value := cell.(type) {
	case nil:
		return ""
	case string:
		return value
	case []string:
		return strings.Join(value, ", ")
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case time.Time:
		if value.IsZero() {
			return ""
		}
		return value.UTC().Format(time.RFC3339Nano)
	default:
		return fmt.Sprint(cell)
	}
}

var signedNumber = regexp.MustCompile(`^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// defuse makes a CSV cell inert: an apostrophe goes before whatever a
// spreadsheet would run as a formula. Tabs and line feeds stay.
func defuse(cell string) string {
	cell = display.VisibleLines(strings.ReplaceAll(cell, "\r\n", "\n"))
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(cell, unicode.IsSpace))
	if strings.ContainsRune("=+-@＝＋－＠", first) && !signedNumber.MatchString(cell) {
		return "'" + cell
	}
	return cell
}
