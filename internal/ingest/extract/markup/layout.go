package markup

import (
	"bytes"
	"unicode"

	"golang.org/x/net/html/atom"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// layout notes where things stand in a page's text while it is written. Which of
// them are furniture shows only at the end: a "sidebar" may turn out to hold the article.
type layout struct {
	counts
	begin     int // of the page's own text, after its front matter
	titleSpan content.Span
	headlines []content.Span // the first few of <h1>
	main      content.Span   // from the first <main> to the last
	longest   region         // of the articles
	notes     []content.Span
	regions   []region

	line    line
	newLink bool // one has opened and has no text yet
	links   linkList
}

// counts measures a page so far, or one element of it.
type counts struct {
	prose               int // bytes of text outside links
	mains, articles, h1 int32
}

func (c counts) minus(earlier counts) counts {
	return counts{c.prose - earlier.prose, c.mains - earlier.mains, c.articles - earlier.articles, c.h1 - earlier.h1}
}

// region is a stretch of the text that may be furniture.
type region struct {
	content.Span
	counts
	traits traits // none for a list of links
}

// close notes an element that ends at an offset.
func (l *layout) close(e *element, end int) {
	if !e.own.has(furniture|caption|mainContent|article|notes) || e.start == end {
		return
	}
	r := region{content.Span{Start: e.start, End: end}, l.minus(e.since), e.own}
	switch {
	case e.tag == atom.Title && l.titleSpan.End == 0:
		l.titleSpan = r.Span
	case e.tag == atom.H1:
		const enough = 8
		l.h1++
		if len(l.headlines) < enough {
			l.headlines = append(l.headlines, r.Span)
		}
	case e.own.has(mainContent):
		if l.mains == 0 || r.Start < l.main.Start {
			l.main.Start = r.Start
		}
		l.main.End = end
		l.mains++
	case e.own.has(article):
		l.articles++
		if r.prose > l.longest.prose {
			l.longest = r
		}
	}
	switch {
	case e.own.has(notes) && !e.own.has(quoted) && len(l.notes) < maxRegions:
		l.notes = append(l.notes, r.Span)
	case e.own.has(furniture):
		l.add(r)
	}
}

// maxRegions bounds the memory that a page of nothing but furniture takes. What follows is body.
const maxRegions = 100_000

func (l *layout) add(r region) {
	if len(l.regions) < maxRegions {
		l.regions = append(l.regions, r)
	}
}

// line is the text since the last edge of a block or a cell.
type line struct {
	start         int
	prose, linked int // in bytes
	links         int
	traits        traits
}

// linkList is a run of lines that are nearly all links. It is how a page without
// landmarks shows its menus, tables of contents and related links.
type linkList struct {
	content.Span
	links int
}

// count takes a piece of text as it was written.
func (l *layout) count(text []byte, in traits) {
	if !bytes.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return // such as the bars between links
	}
	l.line.traits |= in
	if in.has(link | control) {
		l.line.linked += len(text)
		if l.newLink {
			l.line.links++
		}
		l.newLink = false
	} else {
		l.line.prose += len(text)
		l.prose += len(text)
	}
}

func (l *layout) endLine(text []byte) {
	const (
		maxLink    = 200 // a longer one lacks its end tag
		maxHeading = 40
		maxNotice  = 200
	)
	ended := l.line
	l.line = line{start: len(text)}
	span := content.Span{Start: ended.start, End: len(text)}
	switch {
	case ended.prose+ended.linked == 0:
	case ended.linked >= 3*ended.prose && ended.linked <= maxLink*max(ended.links, 1) && !ended.traits.has(preformatted|caption):
		if l.links.Start == l.links.End {
			l.links.Start = span.Start
		}
		l.links.End = span.End
		l.links.links += ended.links
	default:
		l.endLinks()
		if ended.traits.has(heading) && ended.prose < maxHeading { // such as "See also"
			l.links.Span = span
		}
		if ended.prose < maxNotice && !ended.traits.has(code|caption) && isNotice(text[span.Start:]) {
			l.add(region{Span: span})
		}
	}
}

func (l *layout) endLinks() {
	const minLinks = 3
	if l.links.links >= minLinks {
		l.add(region{Span: l.links.Span})
	}
	l.links = linkList{}
}

// isNotice spots a line of copyright, or the label of an advert.
func isNotice(line []byte) bool {
	rest, spelt := bytes.CutPrefix(bytes.TrimSpace(line), []byte("Copyright "))
	return is(rest, "advertisement") || hasPrefix(rest, "©") || spelt && (isDigit(rest[0]) || hasPrefix(rest, "(c)") || hasPrefix(rest, "(C)"))
}

// title is the page's <title>, or else its first <h1> that is no aside, or else its first.
func (l *layout) title(page content.Content) string {
	span := l.titleSpan
	if span.End == 0 && len(l.headlines) > 0 {
		span = l.headlines[0]
		if body := trimmed(subtract(merged(l.headlines), page.Asides), page.Text); len(body) > 0 {
			span = body[0]
		}
	}
	return textOf(span, page.Text)
}

func textOf(span content.Span, text []byte) string {
	return string(bytes.TrimSpace(text[span.Start:span.End]))
}
