package mail

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
)

// payload is a part's body without its transfer encoding. The decoders of
// go-message stop at the first fault; these lose only the faulty bytes.
type payload struct {
	data []byte
	// trailer is text that follows base64, such as a footer that a list has added.
	trailer []byte
	broken  bool
}

func (e entity) payload() payload {
	switch encoding, _ := e.field("Content-Transfer-Encoding"); encoding {
	case "base64":
		return decodeBase64(e.body, e.unclosed)
	case "quoted-printable":
		return payload{data: decodeQuotedPrintable(e.body)}
	}
	return payload{data: slices.Clip(e.body)}
}

// decodeQuotedPrintable keeps an equals sign that begins no escape.
func decodeQuotedPrintable(body []byte) []byte {
	data := make([]byte, 0, len(body))
	for {
		before, after, found := bytes.Cut(body, []byte("="))
		data = append(data, before...)
		if !found {
			return data
		}
		if decoded, err := hex.AppendDecode(data, after[:min(len(after), 2)]); err == nil {
			data, body = decoded, after[min(len(after), 2):]
		} else if next, soft := bytes.CutPrefix(bytes.TrimLeft(after, " \t\r"), []byte("\n")); soft {
			body = next
		} else {
			data, body = append(data, '='), after
		}
	}
}

func decodeBase64(body []byte, unclosed bool) payload {
	p := payload{data: make([]byte, 0, len(body)/4*3)}
	var (
		digits     []byte // fewer than four stay over from line to line
		offset     int
		textStart  = -1
		afterWhole bool // the line before was base64 without padding, so a short one may end it
	)
	for whole := range bytes.Lines(body) {
		offset += len(whole)
		line := bytes.TrimSpace(whole)
		if len(line) == 0 {
			afterWhole = false
			continue
		}
		if !isBase64(line, afterWhole, textStart >= 0) {
			if afterWhole = false; textStart < 0 {
				textStart = offset - len(whole)
			}
			continue
		}
		// A stray character in a line of the usual length has replaced a digit. In another, it was put in.
		replaced := len(line)%4 == 0 && (len(line)-countStrays(line))%4 != 0
		p.broken = p.broken || replaced || textStart >= 0 && len(p.data) > 0
		digits = appendDigits(digits, line, replaced)
		textStart, afterWhole = -1, line[len(line)-1] != '='
		ready := len(digits)
		if afterWhole {
			ready -= ready % 4
		}
		p.data, _ = appendBase64(p.data, digits[:ready])
		digits = append(digits[:0], digits[ready:]...)
	}
	var whole bool
	p.data, whole = appendBase64(p.data, digits)
	p.broken = p.broken || !whole || unclosed && len(digits) > 0
	if textStart >= 0 {
		p.trailer = slices.Clip(body[textStart:])
	}
	return p
}

// isBase64 tells encoded lines from text. A short word could be either, and goes by its neighbour.
func isBase64(line []byte, afterWhole, afterText bool) bool {
	const longerThanAWord = 16
	if strays := countStrays(line); strays > 0 {
		return strays*20 <= len(line) && !bytes.Contains(line, []byte("://"))
	}
	if len(bytes.Trim(line, "=")) == 0 {
		return len(line) <= 2 && afterWhole
	}
	return afterWhole || len(line) >= longerThanAWord || len(line)%4 == 0 && !afterText
}

func isStray(b byte) bool {
	return (b|0x20 < 'a' || b|0x20 > 'z') && (b < '/' || b > '9') && b != '+' && b != '='
}

func countStrays(line []byte) (n int) {
	for _, b := range line {
		if isStray(b) {
			n++
		}
	}
	return n
}

func appendDigits(digits, line []byte, replaceStrays bool) []byte {
	for _, b := range line {
		if !isStray(b) {
			digits = append(digits, b)
		} else if replaceStrays {
			digits = append(digits, 'g')
		}
	}
	return digits
}

// appendBase64 takes digits with padding anywhere, or with none.
func appendBase64(data, digits []byte) (_ []byte, whole bool) {
	whole = true
	for run := range bytes.SplitSeq(digits, []byte("=")) {
		var err error
		data, err = base64.RawStdEncoding.AppendDecode(data, run)
		whole = whole && err == nil
	}
	return data, whole
}

// unflow joins the lines that format=flowed has wrapped (RFC 3676).
func unflow(text []byte, deleteSpace bool) []byte {
	out := make([]byte, 0, len(text))
	flowing := -1 // the quote depth of the line that goes on
	for line := range bytes.Lines(text) {
		line = bytes.TrimSuffix(line, []byte("\n"))
		words := bytes.TrimLeft(line, ">")
		depth := len(line) - len(words)
		words = bytes.TrimPrefix(words, []byte(" "))
		signature := string(words) == "-- "
		if depth != flowing || signature {
			out = append(append(out, '\n'), line[:depth]...)
			if depth > 0 || bytes.HasPrefix(words, []byte(">")) { // without its stuffing, that would be a quote
				out = append(out, ' ')
			}
		}
		flowing = -1
		if bytes.HasSuffix(words, []byte(" ")) && !signature {
			flowing = depth
			if deleteSpace {
				words = words[:len(words)-1]
			}
		}
		out = append(out, words...)
	}
	return bytes.TrimPrefix(out, []byte("\n"))
}
