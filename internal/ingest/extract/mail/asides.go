package mail

import (
	"bytes"
	"slices"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// line is a line that is not blank. At the end of the text, it is empty.
type line struct {
	start, end int
	text       []byte // trimmed, and without the quote marks of a forward
	quoted     bool
}

// asideFinder walks down a body. Rules look ahead by a fixed number of lines or bytes.
type asideFinder struct {
	text   []byte
	marked []content.Span // the asides of HTML that have not been passed
	found  []content.Span

	said       int  // letters outside asides so far
	hasQuotes  bool // a quote or a thread has become an aside
	forward    bool
	quoteDepth int // of the forwarded text, whose marks do not count
}

// findAsides adds quotes, signatures and footers to the asides that a body has.
func findAsides(b content.Content, subject string, check content.Check) ([]content.Span, error) {
	f := asideFinder{text: b.Text, marked: b.Asides, forward: forwardSubject().MatchString(subject)}
	err := f.walk(check)
	if err == nil && f.said == 0 && f.hasQuotes && !f.forward { // it is a forward in all but name
		f = asideFinder{text: b.Text, marked: b.Asides, forward: true}
		err = f.walk(check)
	}
	return f.found, err
}

func (f *asideFinder) walk(check content.Check) error {
	for l := f.lineAt(0); l.start < len(f.text); {
		if err := check(); err != nil {
			return err
		}
		end := f.quoteEnd(l)
		if end == 0 {
			end = max(f.signatureEnd(l), f.footerEnd(l))
		}
		if end > 0 {
			f.add(l.start, end)
		} else {
			end = l.end
			f.keepMarked(l)
		}
		l = f.lineAt(end)
	}
	return nil
}

// lineAt returns the first line from an offset on.
func (f *asideFinder) lineAt(offset int) line {
	for whole := range bytes.Lines(f.text[offset:]) {
		text := whole
		for depth := 0; depth < f.quoteDepth && bytes.HasPrefix(text, []byte(">")); depth++ {
			text = bytes.TrimPrefix(text[1:], []byte(" "))
		}
		if trimmed := bytes.TrimSpace(text); len(trimmed) > 0 {
			// Mailboxes put the mark before any line that begins with "From ".
			quoted := text[0] == '>' && !bytes.HasPrefix(text, []byte(">From "))
			return line{start: offset, end: offset + len(bytes.TrimSuffix(whole, []byte("\n"))), text: trimmed, quoted: quoted}
		}
		offset += len(whole)
	}
	return line{start: len(f.text), end: len(f.text)}
}

func (f *asideFinder) after(l line) line { return f.lineAt(l.end) }

// add joins an aside to the one before, if only white space is between them.
func (f *asideFinder) add(start, end int) {
	if last := len(f.found) - 1; last >= 0 && len(bytes.TrimSpace(f.text[f.found[last].End:start])) == 0 {
		f.found[last].End = end
		return
	}
	f.found = append(f.found, content.Span{Start: start, End: end})
}

// keepMarked keeps the asides that HTML has in a line, and counts the rest as said.
func (f *asideFinder) keepMarked(l line) {
	from := l.start
	for f.isMarked(from, l.end) {
		start, end := max(f.marked[0].Start, from), min(f.marked[0].End, l.end)
		f.said += countLetters(f.text[from:start])
		f.add(start, end)
		from = end
	}
	f.said += countLetters(f.text[from:l.end])
}

// isMarked reports whether HTML has an aside in a stretch. It drops those before it, so offsets must not go back.
func (f *asideFinder) isMarked(start, end int) bool {
	for len(f.marked) > 0 && f.marked[0].End <= start {
		f.marked = f.marked[1:]
	}
	return len(f.marked) > 0 && start < end && f.marked[0].Start < end
}

// quoteEnd returns the end of the quoted text that begins at l, or 0.
func (f *asideFinder) quoteEnd(l line) int {
	end, sure := f.introductionEnd(l)
	first := l
	if end > 0 {
		first = f.lineAt(end)
	}
	marked := end > 0 && slices.ContainsFunc(f.marked[:min(len(f.marked), 3)], func(s content.Span) bool {
		return s.Start <= first.start && first.start < s.End
	})
	if !sure && !first.quoted && !marked {
		return 0
	}
	f.forward = f.forward || !f.hasQuotes && isForwardMark(bytes.TrimLeft(l.text, "> "))
	// A forward is sent for what it forwards, so only its header is an aside.
	if f.forward && f.saysLittle(l) && f.quoteDepth < maxDepth {
		f.marked = nil // the rules for lines find the forwarded message's own asides
		if first.quoted {
			f.quoteDepth++
		}
		if end == 0 {
			return f.quoteEnd(f.lineAt(l.start))
		}
		return end
	}
	f.hasQuotes = true
	if first.quoted || marked { // the quote shows its own end, and answers may stand inside it
		return max(end, l.end)
	}
	return len(f.text)
}

// saysLittle reports whether the text before l is two sentences at most, or a few more before a long forward.
func (f *asideFinder) saysLittle(l line) bool {
	return f.said < min(max((len(f.text)-l.start)/10, 200), 500)
}

// introductionEnd returns the end of the lines from l on that introduce an earlier
// message, or 0. They are sure if they need no quote after them to be believed.
func (f *asideFinder) introductionEnd(l line) (end int, sure bool) {
	switch {
	case l.quoted:
		return 0, false
	case isForwardMark(l.text), isOriginalMark(l.text):
		return max(l.end, f.headerBlockEnd(f.after(l))), true
	case isRule(l.text):
		l = f.after(l)
		end = f.headerBlockEnd(l)
		return end, end > 0
	}
	if end = f.headerBlockEnd(l); end > 0 {
		return end, true
	}
	return f.attributionEnd(l)
}

// headerBlockEnd finds the lines From, Sent, To and Subject, which may be wrapped.
func (f *asideFinder) headerBlockEnd(l line) (end int) {
	const longest, longestWrap = 24, 6
	var seen label
	for n, wrapped := 0, 0; n < longest && wrapped <= longestWrap; n, l = n+1, f.after(l) {
		found := labelOf(l.text)
		if found == 0 && n == 0 || seen&found&^toLabel != 0 {
			break
		}
		wrapped++
		if found != 0 {
			seen, end, wrapped = seen|found, l.end, 0
		} else if seen&subjectLabel != 0 && seen&dateLabel != 0 && !bytes.Contains(l.text, []byte("@")) {
			break
		}
	}
	// A journey too has a From, a To and a Date.
	if seen&fromLabel == 0 || seen&subjectLabel == 0 || seen&(dateLabel|toLabel) == 0 {
		return 0
	}
	return end
}

// attributionEnd finds "On Monday, Bo wrote:". Only one that begins with a date may be wrapped.
func (f *asideFinder) attributionEnd(l line) (end int, sure bool) {
	const longest, mostLines = 300, 3
	dated := len(l.text) <= longest && datedStart().Match(l.text)
	var joined []byte
	for range mostLines {
		if len(joined)+len(l.text) > longest {
			break
		}
		joined = append(append(joined, ' '), l.text...)
		if bytes.HasSuffix(joined, []byte(":")) || bytes.HasSuffix(joined, []byte("：")) {
			if !attribution().Match(joined) {
				break
			}
			return l.end, dated && clockOrAddress().Match(joined)
		}
		if l = f.after(l); !dated || l.quoted || len(l.text) > longest || datedStart().Match(l.text) && !clockFirst().Match(l.text) {
			break
		}
	}
	return 0, false
}

// signatureEnd returns the end of the signature that begins at l, or 0.
func (f *asideFinder) signatureEnd(l line) int {
	if len(l.text) <= 80 && sentFrom().Match(l.text) {
		return l.end
	}
	if string(l.text) != "--" {
		return 0
	}
	// Without its space, which HTML loses, the mark may also part two sections.
	if bytes.HasSuffix(f.text[:l.end], []byte(" ")) {
		return f.tailEnd(l, 25, 3000)
	}
	return f.tailEnd(l, 10, 500)
}

// tailEnd returns the end of what follows l up to a quote or the end of the text, or 0 if that is too long.
func (f *asideFinder) tailEnd(l line, mostLines, mostBytes int) int {
	for start := l.start; mostLines >= 0 && l.end-start <= mostBytes; mostLines-- {
		next := f.after(l)
		if end, _ := f.introductionEnd(next); end > 0 || next.quoted || next.text == nil {
			return l.end
		}
		l = next
	}
	return 0
}

// footerEnd returns the end of the list's footer or the disclaimer that begins at l, or 0.
func (f *asideFinder) footerEnd(l line) int {
	const longest, opening = 2500, 200
	if isRule(l.text) {
		if end := f.tailEnd(l, 6, 600); end > 0 && listFooter().Match(f.text[l.start:end]) {
			return end
		}
		return 0
	}
	if !noticeStart().Match(l.text[:min(len(l.text), 100)]) {
		return 0
	}
	paragraph, _, found := bytes.Cut(f.text[l.start:min(l.start+longest, len(f.text))], []byte("\n\n"))
	if !found && l.start+longest < len(f.text) || countNoticePhrases(paragraph) < 2 {
		return 0
	}
	if countNoticePhrases(paragraph[:min(len(paragraph), opening)]) == 0 { // the notice begins further down
		return 0
	}
	return l.start + len(paragraph)
}
