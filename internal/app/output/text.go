package output

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/termflow/termflow/internal/platform/display"
)

// Text writes a document's text. A file or a pipe gets it exactly. A terminal gets
// it with its control characters spelt out, its matches marked and its pages named.
type Text struct {
	out *bufio.Writer

	terminal           bool
	markStart, markEnd string
	midLine            bool
}

// NewText returns a writer of one text. Close it at the text's end.
func NewText(out io.Writer) *Text {
	file, ok := out.(*os.File)
	if ok && term.IsTerminal(int(file.Fd())) {
		return NewTerminalText(out, os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
	}
	return &Text{out: bufio.NewWriter(out)}
}

// NewTerminalText is NewText for a terminal, which shows matches in reverse video, or else in brackets.
func NewTerminalText(out io.Writer, video bool) *Text {
	t := &Text{out: bufio.NewWriter(out), terminal: true, markStart: "[", markEnd: "]"}
	if video {
		t.markStart, t.markEnd = "\x1b[7m", "\x1b[27m"
	}
	return t
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\f", "\n")

// Add writes some of the text. Like the other methods, it leaves any error for Flush and Close to report.
func (t *Text) Add(text string, match bool) {
	if text == "" {
		return
	}
	if t.terminal {
		text = display.VisibleLines(lineEnds.Replace(text))
	}
	if match {
		text = t.markStart + text + t.markEnd
	}
	t.write(text)
}

// BeginPage says that a page starts here.
func (t *Text) BeginPage(page int) {
	if t.terminal {
		t.endLine()
		t.write(fmt.Sprintf("── page %d ──\n", page))
	}
}

func (t *Text) endLine() {
	if t.terminal && t.midLine {
		t.write("\n")
	}
}

func (t *Text) write(text string) {
	_, _ = t.out.WriteString(text) // out keeps the error
	t.midLine = !strings.HasSuffix(text, "\n")
}

// Flush prints what has been added.
func (t *Text) Flush() error { return t.out.Flush() }

// Close prints what is left. It does not close the underlying writer.
func (t *Text) Close() error {
	t.endLine()
	return t.Flush()
}
