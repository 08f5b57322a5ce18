package markup

import (
	"bytes"
	"cmp"
)

// XML reads a document of any vocabulary. Element edges separate words, but
// for the few names that commonly mark up part of one.
func XML(source []byte, check Check) (Page, error) {
	source, err := expandEntities(source)
	if err != nil {
		return Page{}, err
	}
	var (
		out           = builderFor(source)
		title         Span
		depth, hidden int
		inFeedText    bool
		embeddedErr   error
	)
	err = ScanXML(source, check, func(t Token) {
		if t.Kind == Text {
			switch {
			case hidden > 0:
			case inFeedText && bytes.IndexByte(t.Text, '<') >= 0 && embeddedErr == nil:
				var page Page
				page, embeddedErr = HTML(t.Text, check)
				out.WriteVerbatim(page.Text)
			default:
				out.Write(t.Text)
			}
			return
		}
		step := 1
		if t.Kind == End {
			step = -1
		}
		depth += step
		inFeedText = false
		switch t.Name {
		case "b", "i", "u", "em", "strong", "emphasis", "span", "hi", "sub", "bold", "italic":
			return
		case "script", "style", "nav":
			hidden = max(hidden+step, 0)
		case "description", "content", "encoded", "summary": // feeds carry escaped HTML in these
			inFeedText = t.Kind == Start
		case "title":
			if t.Kind == End {
				title.End(&out)
			} else if depth <= maxTitleDepth {
				title.Begin(&out)
			}
		}
		out.Break()
	})
	return Page{Title: title.Text, Text: out.Bytes()}, cmp.Or(err, embeddedErr)
}

// maxTitleDepth reaches the title of a TEI header; a deeper one names a part.
const maxTitleDepth = 5
