package kafka

import (
	"fmt"
	"strconv"
	"strings"
)

// The headers of a dead letter, named as bakdata's kafka-error-handling does.
const (
	HeaderTopic       = "__streams.errors.topic"
	HeaderPartition   = "__streams.errors.partition"
	HeaderOffset      = "__streams.errors.offset"
	HeaderDescription = "__streams.errors.description"
	HeaderClass       = "__streams.errors.exception.class.name"
	HeaderMessage     = "__streams.errors.exception.message"
	HeaderStackTrace  = "__streams.errors.exception.stack_trace"
)

// DeadLetter returns the failed record with headers that say where it was
// read, which step failed and why. The caller sets its topic and partition.
func DeadLetter(failed Record, step string, cause error) Record {
	letter := Record{Key: failed.Key, Value: failed.Value, Headers: failed.Headers}
	letter.SetHeader(HeaderTopic, []byte(failed.Topic))
	letter.SetHeader(HeaderPartition, []byte(strconv.Itoa(failed.Partition)))
	letter.SetHeader(HeaderOffset, []byte(strconv.FormatInt(failed.Offset, 10)))
	letter.SetHeader(HeaderDescription, []byte(step))
	letter.SetHeader(HeaderClass, fmt.Appendf(nil, "%T", cause))
	letter.SetHeader(HeaderMessage, []byte(Reason(cause)))
	letter.SetHeader(HeaderStackTrace, nil)
	return letter
}

// Reason is an error's text, made fit to store: valid UTF-8 of bounded length.
func Reason(cause error) string {
	const longest = 4000
	text := cause.Error()
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
