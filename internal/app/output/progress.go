package output

import (
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"github.com/termflow/termflow/internal/platform/display"
)

const eraseLine = "\r\x1b[K"

// Progress is one line at the bottom of a terminal, redrawn in place. Anywhere
// else it draws nothing. It is safe for concurrent use.
type Progress struct {
	out io.Writer
	// columns is nil when out is not a terminal.
	columns func() int

	mu   sync.Mutex
	line string
}

// NewProgress returns a display on out, which is usually standard error.
func NewProgress(out io.Writer) *Progress {
	p := &Progress{out: out}
	file, ok := out.(*os.File)
	if ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.columns = func() int {
			if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 1 {
				return columns
			}
			return 80
		}
	}
	return p
}

// Enabled reports whether anything is drawn, so that callers can spare the work
// of finding out how far they are.
func (p *Progress) Enabled() bool { return p.columns != nil }

// Set replaces the line.
func (p *Progress) Set(line string) {
	if !p.Enabled() {
		return
	}
	// A line that wraps cannot be erased.
	line = display.Truncate(display.Visible(line), p.columns()-1)
	p.mu.Lock()
	defer p.mu.Unlock()
	if line != p.line {
		p.line = line
		p.draw(eraseLine + line)
	}
}

// Clear removes the line. Call it before printing results.
func (p *Progress) Clear() { p.Set("") }

// Write prints whole lines, such as logs, above the progress line.
func (p *Progress) Write(lines []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.line != "" {
		p.draw(eraseLine)
		defer p.draw(p.line)
	}
	return p.out.Write(lines)
}

// draw drops errors: lost progress is no reason to stop the work.
func (p *Progress) draw(text string) { _, _ = io.WriteString(p.out, text) }
