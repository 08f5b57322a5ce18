package rows

import "strings"

// Layout is what it takes to read the lines that are added to a text.
type Layout struct {
	// Separator and Header are unset for JSON Lines.
	Separator rune
	Header    []string
	// LastLine is the line on which the text ends.
	LastLine int

	unsettled bool
}

func layoutOf(text string, firstLine int) *Layout {
	return &Layout{LastLine: firstLine + strings.Count(text, "\n")}
}

// Settled reports, once all rows have been read, that no further line can change them, the
// header or the separator. It is false for a nil Layout.
func (l *Layout) Settled() bool { return l != nil && !l.unsettled }

// Continue returns the rows of what was added to a settled text, at a line's start or end.
// It reports false if they cannot be read without that text.
func (l *Layout) Continue(added string) (Table, bool) {
	if l.Header == nil {
		// One comma may stand between two rows, and the text may have ended with it.
		return jsonLines(added, l.LastLine), !strings.HasPrefix(SkipJSONFiller(added), ",")
	}
	next := layoutOf(added, l.LastLine)
	next.Separator, next.Header = l.Separator, l.Header
	rows := rowsUnder(record{cells: l.Header}, next.csvReader(added, l.LastLine).records)
	return Table{Rows: rows, Header: l.Header, Layout: next}, true
}
