package extract

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/mail"
)

const mboxSeparator = "From "

// readMail reads one message, or a mailbox as a collection of them.
func (j *job) readMail(obj object, emit emitFunc) error {
	readMessage := oneDocument(mail.MIME)
	messages := splitMailbox(bytes.TrimLeft(bytes.TrimPrefix(obj.data, []byte(utf8BOM)), "\r\n"))
	if len(messages) == 1 && obj.ext() != ".mbox" {
		obj.data = messages[0]
		return readMessage(j, obj, emit)
	}
	found, keys := parts{job: j, emit: emit}, map[string]bool{}
	for i, raw := range messages {
		key := mail.MessageID(raw)
		if !strings.Contains(key, "@") || keyFault(key) != "" || keys[key] {
			key = strconv.Itoa(i + 1)
		}
		keys[key], obj.data = true, raw
		err := explain(obj, readMessage(j, obj, func(doc Document) error {
			doc.Row = key
			return found.add(doc)
		}))
		if err := found.bad.blame(fmt.Sprintf("message %d", i+1), err); err != nil {
			return err
		}
	}
	return found.end()
}

// splitMailbox cuts at "From " lines that headers follow, as not every writer
// escapes the ones in a body.
func splitMailbox(data []byte) [][]byte {
	if !hasPrefix(data, mboxSeparator) {
		return [][]byte{data}
	}
	var (
		messages      [][]byte
		start, offset int
		afterBlank    bool
	)
	for line := range bytes.Lines(data) {
		next := offset + len(line)
		if offset == 0 {
			start = next
		} else if afterBlank && hasPrefix(line, mboxSeparator) && looksLikeMail(object{data: data[offset:]}.head()) {
			messages, start = append(messages, data[start:offset]), next
		}
		offset, afterBlank = next, hasPrefix(line, "\n", "\r\n")
	}
	return append(messages, data[start:])
}
