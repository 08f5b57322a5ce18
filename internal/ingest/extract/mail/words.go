package mail

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"
)

var encodedWord = lazy(`=\?([^?*\s]*)[^?\s]*\?([bBqQ])\?([^?]*)\?=`)

// headerText decodes the words of RFC 2047. Unlike mime.WordDecoder, it takes
// characters that are split between words, and base64 without its padding.
func (r *reader) headerText(value, charset string) string {
	var (
		text, pending  []byte
		pendingCharset string
		from           int
	)
	add := func(data []byte, charset string) {
		// Each word of ISO-2022-JP is whole, and its escapes must not meet.
		if !strings.EqualFold(charset, pendingCharset) || bytes.HasPrefix(data, []byte("\x1b")) {
			decoded, _ := r.decode(pending, pendingCharset)
			text, pending = append(text, decoded...), nil
		}
		pending, pendingCharset = append(pending, data...), charset
	}
	for _, at := range encodedWord().FindAllStringSubmatchIndex(value, -1) {
		if between := value[from:at[0]]; strings.TrimSpace(between) != "" {
			add([]byte(between), charset)
		}
		data := []byte(value[at[6]:at[7]])
		if strings.EqualFold(value[at[4]:at[5]], "b") {
			data, _ = appendBase64(nil, data)
		} else {
			data = decodeQuotedPrintable(bytes.ReplaceAll(data, []byte("_"), []byte("=20")))
		}
		add(data, value[at[2]:at[3]])
		from = at[1]
	}
	add([]byte(value[from:]), charset)
	decoded, _ := r.decode(pending, pendingCharset)
	return oneLine(string(text) + string(decoded))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// decode returns UTF-8 in any case. With an error, that is only what was UTF-8 before.
func (r *reader) decode(data []byte, charset string) ([]byte, error) {
	if len(data) == 0 {
		return nil, nil
	}
	// The host would take one broken character as proof that the label is wrong.
	if strings.EqualFold(charset, "utf-8") && !utf8.Valid(data) {
		if valid := bytes.ToValidUTF8(data, nil); len(valid)-utf8.RuneCount(valid) >= len(data)-len(valid) {
			data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
		}
	}
	text, err := r.host.Decode(data, charset)
	if err != nil {
		return bytes.ToValidUTF8(data, []byte("\uFFFD")), err
	}
	return text, nil
}

var (
	// mailbox is one entry of a list. Commas in quotes and comments do not end it.
	mailbox     = lazy(`(?:"[^"]*"|\([^()]*\)|[^,;<]|<[^<>,]*)+?(?:>|[,;]|$)`)
	inBrackets  = lazy(`<[^<>]*>`)
	comment     = lazy(`\(([^()]*)\)`)
	addressSpec = lazy(`[^\s<>()\[\],;:"'@][^\s<>()\[\],;:"@]*@[\pL\pN](?:[\pL\pN._-]*[\pL\pN])?`)
)

// addresses finds those in a list, however malformed; net/mail gives none for one bad entry.
func addresses(list string) []string {
	var found []string
	seen := map[string]bool{}
	for _, entry := range mailbox().FindAllString(strings.ReplaceAll(list, `\"`, ""), -1) {
		// A name may look like an address, but the one in brackets counts.
		entry = cmp.Or(inBrackets().FindString(entry), comment().ReplaceAllString(entry, " "))
		for _, address := range addressSpec().FindAllString(entry, -1) {
			if address = strings.ToLower(strings.ToValidUTF8(address, "\uFFFD")); !seen[address] {
				found, seen[address] = append(found, address), true
			}
		}
	}
	return found
}

func firstAddress(list string) string { return cmp.Or(addresses(list)...) }

// displayName returns the name in "Ann <ann@example.org>" or "ann@example.org (Ann)".
func displayName(from string) string {
	name, _, bracketed := strings.Cut(from, "<")
	if !bracketed && strings.Contains(from, "@") {
		name = strings.Trim(comment().FindString(from), "()")
	}
	name = strings.NewReplacer(`\"`, `"`, `"`, "", `\`, "").Replace(name)
	return strings.Trim(name, " '")
}
