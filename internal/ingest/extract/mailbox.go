package extract

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/mail"
)

const mboxSeparator = "From "

// readMail reads one message, or a mailbox as a collection of them.
func (j *job) readMail(obj object, emit emitFunc) error {
	data := bytes.TrimLeft(bytes.TrimPrefix(obj.data, []byte(utf8BOM)), "\r\n")
	messages := splitMailbox(data)
	if len(messages) == 1 && obj.ext() != ".mbox" {
		obj.data = messages[0]
		return oneDocument(mail.MIME)(j, obj, emit)
	}
	if !hasPrefix(data, mboxSeparator) {
		obj.mark = nil
	}
	return j.readMessages(obj, messages, mailMark{}, emit)
}

// mailMark is a bookmark's part for a mailbox.
type mailMark struct {
	Messages int
	Bad      faults
}

// resumeMail reads the messages that follow a bookmark.
func (j *job) resumeMail(obj object, emit emitFunc) error {
	if !startsMessage(obj.data) {
		return ErrNotAppended
	}
	guessed := j.guessed
	err := j.readMessages(obj, splitMailbox(obj.data), *obj.mark.Mail, emit)
	if j.guessed != guessed { // a guess is noted on every message of the mailbox
		return ErrNotAppended
	}
	return err
}

func (j *job) readMessages(obj object, messages [][]byte, before mailMark, emit emitFunc) error {
	// Without a blank line at its end, the last message would get the one that precedes the next.
	closed := bytes.HasSuffix(obj.data, []byte("\n\n")) || bytes.HasSuffix(obj.data, []byte("\n\r\n"))
	readMessage := oneDocument(mail.MIME)
	found, keys := parts{job: j, emit: emit, bad: before.Bad}, map[string]bool{}
	for i, raw := range messages {
		key, number := mail.MessageID(raw), strconv.Itoa(before.Messages+i+1)
		if !strings.Contains(key, "@") || keyFault(key) != "" || keys[key] {
			key = number
		}
		keys[key], obj.data = true, raw
		emitted := found.count
		err := explain(obj, readMessage(j, obj, func(doc Document) error {
			doc.Row = key
			return found.add(doc)
		}))
		if err := found.bad.blame("message "+number, err); err != nil {
			return err
		}
		if found.count == emitted && key != number {
			obj.mark = nil // its key is used up, and no document shows that
		}
	}
	if obj.mark != nil && closed {
		obj.mark.Mail = &mailMark{Messages: before.Messages + len(messages), Bad: found.bad}
		j.keep(obj.mark)
	}
	return found.end()
}

func startsMessage(data []byte) bool {
	return hasPrefix(data, mboxSeparator) && looksLikeMail(object{data: data}.head())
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
		} else if afterBlank && startsMessage(data[offset:]) {
			messages, start = append(messages, data[start:offset]), next
		}
		offset, afterBlank = next, hasPrefix(line, "\n", "\r\n")
	}
	return append(messages, data[start:])
}
