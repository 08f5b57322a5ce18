package markup

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// merged sorts spans and unites those that overlap, in place. The functions below take such lists.
func merged(spans []content.Span) []content.Span {
	slices.SortFunc(spans, func(a, b content.Span) int { return a.Start - b.Start })
	out := spans[:0]
	for _, s := range spans {
		if last := len(out) - 1; last >= 0 && s.Start <= out[last].End {
			out[last].End = max(out[last].End, s.End)
		} else if s.Start < s.End {
			out = append(out, s)
		}
	}
	return out
}

func subtract(spans, holes []content.Span) (out []content.Span) {
	for _, s := range spans {
		for len(holes) > 0 && holes[0].Start < s.End {
			if holes[0].Start > s.Start {
				out = append(out, content.Span{Start: s.Start, End: holes[0].Start})
			}
			s.Start = max(s.Start, holes[0].End)
			if s.Start > s.End {
				break // the hole goes on into the next span
			}
			holes = holes[1:]
		}
		if s.Start < s.End {
			out = append(out, s)
		}
	}
	return out
}

// trimmed takes the white space off each span, in place.
func trimmed(spans []content.Span, text []byte) []content.Span {
	out := spans[:0]
	for _, s := range spans {
		s.Start = s.End - len(bytes.TrimLeftFunc(text[s.Start:s.End], unicode.IsSpace))
		s.End = s.Start + len(bytes.TrimRightFunc(text[s.Start:s.End], unicode.IsSpace))
		if s.Start < s.End {
			out = append(out, s)
		}
	}
	return out
}

// joined unites the spans that only white space separates, in place.
func joined(spans []content.Span, text []byte) []content.Span {
	for i := 1; i < len(spans); i++ {
		if len(bytes.TrimSpace(text[spans[i-1].End:spans[i].Start])) == 0 {
			spans[i-1].End = spans[i].Start
		}
	}
	return merged(spans)
}

func size(spans []content.Span) (n int) {
	for _, s := range spans {
		n += s.End - s.Start
	}
	return n
}
