package markup

import "bytes"

const (
	// minRun is the shortest stretch of ASCII without a space that is looked at.
	minRun = 40
	// minWidth is the shortest line of a wrapped blob.
	minWidth = 60
	// minBase64 and minHex are the shortest blobs. People search for digests,
	// and the longest of those has 128 digits.
	minBase64 = 64
	minHex    = 129
)

// DropBlobs replaces each encoded blob with a space, in place: base64, in one run
// or in wrapped lines, data: URIs, uuencode and long runs of hexadecimal digits.
// A text without any is not written to.
func DropBlobs(text []byte) []byte {
	d := blobDropper{text: text}
	for at := 0; ; {
		start, end := nextLongRun(text, at)
		if start == end {
			break
		}
		at = d.run(start, end)
	}
	if d.read == 0 {
		return text
	}
	return append(text[:d.written], text[d.read:]...)
}

// nextLongRun finds minRun or more visible ASCII characters in a row. It looks at
// the far end of each window first: in prose a space is near, and the next window starts there.
func nextLongRun(text []byte, from int) (start, end int) {
	for start = from; start+minRun <= len(text); {
		i := start + minRun
		for i > start && isVisibleASCII(text[i-1]) {
			i--
		}
		if i == start {
			return start, skipWhile(text, start+minRun, isVisibleASCII)
		}
		start = i
	}
	return 0, 0
}

// blobDropper closes the gaps as it goes: text[:written] is what is left of text[:read].
type blobDropper struct {
	text          []byte
	written, read int
}

func (d *blobDropper) drop(start, end int) {
	d.written += copy(d.text[d.written:], d.text[d.read:start])
	d.text[d.written] = ' '
	d.written++
	d.read = end
}

// run drops the blobs that begin in a long run, and returns where to go on.
func (d *blobDropper) run(at, end int) int {
	if start, stop := uuencoded(d.text[d.read:], at-d.read); start < stop {
		d.drop(d.read+start, d.read+stop)
		return max(d.read, end)
	}
	inURL := false
	for at < end {
		if c := d.text[at]; !isBase64(c) {
			switch c {
			case ':':
				inURL = inURL || hasPrefix(d.text[at:], "://")
			case '"', '\'', '<', '>', ')':
				inURL = false
			}
			at++
			continue
		}
		start := at
		if hasPrefix(d.text[at:], "n") && at > d.read && d.text[at-1] == '\\' {
			start++ // a line break inside a string
		}
		at = skipWhile(d.text, start, isBase64)
		switch uri := dataURIStart(d.text[d.read:start]); {
		case uri >= 0:
			at = measureBlock(d.text, start).end
			d.drop(d.read+uri, at)
		case at-start >= minWidth && !inURL:
			b := measureBlock(d.text, start)
			if b.isBlob(d.text[start:b.end]) {
				d.drop(start, b.end)
			}
			at = b.end
		}
	}
	return at
}

// dataURIStart returns where "data:TYPE;base64," begins if text ends with it, or else -1.
func dataURIStart(text []byte) int {
	const longestHeader = 150
	if !bytes.HasSuffix(text, []byte(";base64,")) {
		return -1
	}
	from := max(len(text)-longestHeader, 0)
	i := bytes.LastIndex(text[from:], []byte("data:"))
	if i < 0 || skipWhile(text, from+i, isVisibleASCII) < len(text) {
		return -1
	}
	return from + i
}

// uuencoded returns the lines of uuencode around an offset. Each begins with a
// character that gives its length, which is M for a full one.
func uuencoded(text []byte, at int) (start, end int) {
	const fullWidth = 61
	isFull := func(at int) bool { return hasPrefix(text[at:], "M") && uuLine(text[at:]) > 0 }
	start = nearLineStart(text, at)
	// Sequences of amino acids begin with M too, but have only letters.
	if start < 0 || !isFull(start) || skipWhile(text[:start+fullWidth], start, isUpper) == start+fullWidth {
		return 0, 0
	}
	for start > 0 {
		previous := nearLineStart(text, start-1)
		if previous < 0 || !isFull(previous) {
			break
		}
		start = previous
	}
	for end = start; isFull(end); {
		end += uuLine(text[end:])
	}
	end += uuLine(text[end:])
	if end == start+uuLine(text[start:]) { // one line may be chance
		return 0, 0
	}
	return start, end - 1
}

// nearLineStart returns where the line around an offset begins, or -1 if that is far.
func nearLineStart(text []byte, at int) int {
	const far = 80
	from := max(at-far, 0)
	i := bytes.LastIndexByte(text[from:at], '\n')
	if i < 0 && from > 0 {
		return -1
	}
	return from + i + 1
}

// uuLine returns the length of a leading line of uuencode with its line break, or else 0.
func uuLine(text []byte) int {
	if len(text) == 0 || text[0] <= ' ' || text[0] > 'M' {
		return 0
	}
	width := 1 + (int(text[0]-' ')+2)/3*4
	if width >= len(text) || skipWhile(text[:width], 0, func(c byte) bool { return c >= ' ' && c <= '`' }) < width {
		return 0
	}
	if end := skipWhile(text, width, isBlank); hasPrefix(text[end:], "\n") {
		return end + 1
	}
	return 0
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

func isVisibleASCII(c byte) bool { return c-'!' <= '~'-'!' }
