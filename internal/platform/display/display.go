// Package display writes text and numbers for people, and keeps users' text from
// acting on a terminal.
package display

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"
)

// Visible spells out, as \n, \x1b or \u202e, whatever in text could move the
// cursor, recolour the terminal or reorder the line. The result is one line of
// valid UTF-8.
func Visible(text string) string {
	return replaceUnsafe(text, "", goEscape)
}

// VisibleJSON does the same for JSON text without changing its value. Encoders
// leave the C1 controls and the direction overrides as they are.
func VisibleJSON(json string) string {
	return replaceUnsafe(json, "\n", func(r rune, _ string) string { return fmt.Sprintf(`\u%04x`, r) })
}

// VisibleLines is Visible that leaves tabs and line feeds as they are.
func VisibleLines(text string) string { return replaceUnsafe(text, "\t\n", goEscape) }

func goEscape(_ rune, raw string) string {
	quoted := strconv.QuoteToASCII(raw)
	return quoted[1 : len(quoted)-1]
}

func replaceUnsafe(text, keep string, escape func(r rune, raw string) string) string {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(text); {
		if text[i] >= ' ' && text[i] <= '~' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError && size == 1 || actsOnTerminal(r) && !strings.ContainsRune(keep, r) {
			out.WriteString(text[copied:i])
			out.WriteString(escape(r, text[i:i+size]))
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// actsOnTerminal leaves the joiners and the plain direction marks alone, which
// Persian, Hebrew and emoji need.
func actsOnTerminal(r rune) bool {
	separatorOrOverride := r >= 0x2028 && r <= 0x202e
	isolate := r >= 0x2066 && r <= 0x2069
	return unicode.IsControl(r) || separatorOrOverride || isolate
}

// Truncate cuts text to at most columns terminal cells, between characters,
// and marks the cut with an ellipsis.
func Truncate(text string, columns int) string {
	used, keep := 0, 0
	for rest, state := text, -1; rest != ""; {
		var cells int
		_, rest, cells, state = uniseg.FirstGraphemeClusterInString(rest, state)
		used += cells
		switch {
		case used > columns:
			return text[:keep] + "…"
		case used < columns:
			keep = len(text) - len(rest)
		}
	}
	return text
}

// Width counts the terminal cells that text takes.
func Width(text string) int {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return uniseg.StringWidth(text)
		}
	}
	return len(text)
}

// Bytes writes a size for people, in powers of 1000 as the size flags do.
func Bytes[N ~int | ~int64 | ~uint64](n N) string {
	if n < 0 {
		return "-" + humanize.Bytes(uint64(-n))
	}
	return humanize.Bytes(uint64(n))
}

// Count writes a number with thousands separators.
func Count[N ~int | ~int64 | ~uint64](n N) string { return humanize.Comma(int64(n)) }

// Plural writes a count and a noun whose plural ends in s: "1,200 documents".
func Plural[N ~int | ~int64 | ~uint64](n N, noun string) string {
	return Counted(n, noun, noun+"s")
}

// Counted is Plural for a noun that takes more than an s.
func Counted[N ~int | ~int64 | ~uint64](n N, one, several string) string {
	if n == 1 {
		return "1 " + one
	}
	return Count(n) + " " + several
}

// ShellWord quotes a value, if it needs that to be typed into a shell.
func ShellWord(value string) string {
	if strings.ContainsAny(value, " \t'\"$`\\*?&;|<>()#~!") {
		return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return value
}
