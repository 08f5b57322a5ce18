package markup

import (
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// Text is body unless something shows that it is furniture. Readability's algorithm
// does the opposite and picks one subtree, which suits a news story but loses up to
// three tenths of a manual, and takes several times the time and memory.

// guess is one kind of evidence for furniture.
type guess struct {
	spans []content.Span
	// It is taken back if it leaves less than a tenth of the body, and fewer bytes than this.
	// One that is certain has 0, and takes footnotes too.
	minBody int
}

// asides decides what is furniture, once the whole page is known.
func (l *layout) asides(text []byte) []content.Span {
	l.endLine(text)
	l.endLinks()
	// The title is no furniture, but it does not make a body either.
	titles := merged([]content.Span{{End: l.begin}, l.titleSpan})
	whole := subtract([]content.Span{{End: len(text)}}, titles)
	kept := merged(slices.Concat(l.notes, titles))
	var asides []content.Span
	for _, g := range l.guesses(text) {
		if len(g.spans) == 0 {
			continue
		}
		spans := merged(g.spans)
		if g.minBody > 0 {
			spans = subtract(spans, kept)
		}
		more := merged(slices.Concat(asides, spans))
		before, after := size(trimmed(subtract(whole, asides), text)), size(trimmed(subtract(whole, more), text))
		if after >= g.minBody || after*10 >= before {
			asides = more
		}
	}
	return joined(trimmed(asides, text), text)
}

// guesses returns the surest first. A mail's quotes are no guess at all.
func (l *layout) guesses(text []byte) []guess {
	const (
		aWordOrTwo = 20
		aSentence  = 100
	)
	var (
		quotes, links  []content.Span
		marked, byName []region
	)
	for _, r := range l.regions {
		switch {
		case r.traits.has(quoted):
			quotes = append(quotes, r.Span)
		case r.traits == 0:
			links = append(links, r.Span)
		case l.wrapsContent(r), r.traits&furniture == header && l.isOwnHeader(r, text):
		case r.traits.has(landmark | unseen | header):
			marked = append(marked, r)
		default:
			byName = append(byName, r)
		}
	}
	guesses := []guess{{quotes, 0}}
	for _, regions := range [][]region{marked, byName} {
		// If one of them is the body after all, it is the longest, and the others still hold.
		slices.SortFunc(regions, func(a, b region) int { return a.prose - b.prose })
		spans := make([]content.Span, len(regions))
		for i, r := range regions {
			spans[i] = r.Span
		}
		longest := max(len(spans)-1, 0)
		guesses = append(guesses, guess{spans[:longest], aWordOrTwo}, guess{spans[longest:], aWordOrTwo})
	}
	return append(guesses, guess{l.outsideMain(len(text)), aSentence}, guess{links, aSentence})
}

// wrapsContent spots an element that is named after the furniture beside the
// content, or is hidden until the page has loaded, or lacks its end tag.
func (l *layout) wrapsContent(r region) bool {
	const (
		aParagraph = 200
		aStory     = 1000
	)
	holdsArticles := r.articles > 0 && r.articles == l.articles
	isCertain := r.traits.has(landmark|unseen|header) && !r.traits.has(unclosed)
	switch {
	case r.mains > 0:
		return true
	case r.prose*2 <= l.prose:
		return false
	case r.h1 > 0 || holdsArticles || r.traits.has(form) && l.mains+l.articles == 0:
		return r.prose > aParagraph || !isCertain
	}
	return !isCertain && r.prose > aStory && (r.Start >= l.main.Start && r.End <= l.main.End || l.mains+l.articles == 0 && r.prose*4 > l.prose*3)
}

// isOwnHeader tells the header of a lone text, which holds its title, from that of a site.
func (l *layout) isOwnHeader(r region, text []byte) bool {
	if r.h1 != 1 || l.h1 != 1 || r.prose == 0 {
		return false
	}
	if title := textOf(l.titleSpan, text); title != "" {
		headline := textOf(l.headlines[0], text)
		return strings.HasPrefix(title, headline) || strings.HasPrefix(headline, title)
	}
	return l.articles == 0
}

// outsideMain takes an article with most of the prose for the <main> that a page lacks.
func (l *layout) outsideMain(length int) []content.Span {
	main := l.main
	if l.mains == 0 {
		if l.longest.prose*2 <= l.prose || l.articles > 1 && l.longest.h1 == 0 {
			return nil
		}
		main = l.longest.Span
	}
	return []content.Span{{End: main.Start}, {Start: main.End, End: length}}
}
