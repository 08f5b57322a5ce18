// Package content holds what the readers of all formats agree on: the content
// that they return, the builder that makes it, and the host that limits them.
package content

import (
	"slices"
	"time"
)

// Content is what a reader finds in a file.
type Content struct {
	Properties

	// Text is valid UTF-8.
	Text []byte
	// Asides are the parts of Text that can be searched and read, but give no
	// keywords, such as a running header. They are in order and do not overlap.
	Asides []Span
	// Pages holds the offset in Text of each page, slide or sheet, if the format has any.
	Pages []int
}

// Properties is what a file says about itself. Any of it may be missing.
type Properties struct {
	Title  string
	Author string
	Time   time.Time
	// From, To and Cc are a mail's addresses, in lower case and without names.
	From   string
	To, Cc []string
}

// Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// Edit rewrites the text in place, and moves the asides and pages with it. It calls
// edit for each stretch between two of their edges; edit must not return more bytes.
func (c *Content) Edit(edit func([]byte) []byte) {
	var edges []*int
	for i := range c.Asides {
		edges = append(edges, &c.Asides[i].Start, &c.Asides[i].End)
	}
	for i := range c.Pages {
		edges = append(edges, &c.Pages[i])
	}
	if edges == nil {
		c.Text = edit(c.Text)
		return
	}
	slices.SortFunc(edges, func(a, b *int) int { return *a - *b })
	edited, from := c.Text[:0], 0
	for _, edge := range edges {
		edited = append(edited, edit(c.Text[from:*edge])...)
		from, *edge = *edge, len(edited)
	}
	edited = append(edited, edit(c.Text[from:])...)
	c.Text = edited
	c.Asides = slices.DeleteFunc(c.Asides, func(s Span) bool { return s.Start == s.End })
}

// Body returns the stretches of the text that are no asides.
func (c *Content) Body() [][]byte {
	stretches, from := make([][]byte, 0, len(c.Asides)+1), 0
	for _, aside := range c.Asides {
		stretches, from = append(stretches, c.Text[from:aside.Start]), aside.End
	}
	return append(stretches, c.Text[from:])
}
