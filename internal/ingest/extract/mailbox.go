package extract

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/mail"
)

const mboxSeparator = "From "

// readMail reads one message, or a mailbox as a collection of them. It emits
// only at the end, so that a passed limit leaves nothing behind.
func (j *job) readMail(obj object, emit emitFunc) error {
	readMessage := oneDocument(mail.MIME)
	messages := splitMailbox(bytes.TrimLeft(bytes.TrimPrefix(obj.data, []byte(utf8BOM)), "\r\n"))
	if len(messages) == 1 && obj.ext() != ".mbox" {
		obj.data = messages[0]
		return readMessage(j, obj, emit)
	}
	var (
		docs []Document
		bad  faults
		keys = map[string]bool{}
	)
	for i, raw := range messages {
		key := mail.MessageID(raw)
		if !strings.Contains(key, "@") || keyFault(key) != "" || keys[key] {
			key = strconv.Itoa(i + 1)
		}
		keys[key], obj.data = true, raw
		err := explain(obj, readMessage(j, obj, func(doc Document) error {
			doc.Row = key
			docs = append(docs, doc)
			return nil
		}))
		if failed, ok := errors.AsType[*Failed](err); ok && !failed.limit {
			bad.add(fmt.Sprintf("message %d", i+1), failed.Cause, failed.Fix)
		} else if err != nil {
			return err
		}
	}
	for _, doc := range docs {
		if err := emit(doc); err != nil {
			return err
		}
	}
	return bad.err()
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
