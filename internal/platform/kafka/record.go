package kafka

import (
	"slices"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"
)

// MaxRecordBytes bounds a record's Size, and a batch's. It leaves room under a
// default broker's 1,048,588 for framing and for compression that grows data.
const MaxRecordBytes = 1_040_000

// Header is a record header.
type Header = kafkago.Header

// Record is a Kafka record. A nil Value is a deletion.
type Record struct {
	Topic     string
	Partition int
	Offset    int64
	Time      time.Time
	Key       []byte
	Value     []byte
	Headers   []Header
}

// Size is an upper bound on the bytes that the record takes in a batch.
func (r *Record) Size() int {
	const recordFraming, headerFraming = 36, 10
	size := recordFraming + len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += headerFraming + len(h.Key) + len(h.Value)
	}
	return size
}

// Header returns the value of the last header with this name, or "".
func (r *Record) Header(name string) string {
	for _, h := range slices.Backward(r.Headers) {
		if h.Key == name {
			return string(h.Value)
		}
	}
	return ""
}

// SetHeader replaces any headers with this name, leaving copies of the record
// as they were.
func (r *Record) SetHeader(name string, value []byte) {
	others := slices.DeleteFunc(slices.Clone(r.Headers), func(h Header) bool { return h.Key == name })
	r.Headers = append(others, Header{Key: name, Value: value}) //nolint:gocritic // others is a copy
}

// Latest drops the records that a later one with the same key supersedes.
func Latest(records []Record) []Record {
	last := make(map[string]int, len(records))
	for i := range records {
		last[string(records[i].Key)] = i
	}
	if len(last) == len(records) {
		return records
	}
	latest := make([]Record, 0, len(last))
	for i := range records {
		if last[string(records[i].Key)] == i {
			latest = append(latest, records[i])
		}
	}
	return latest
}

// PartitionFor places a key as the Java client's default partitioner does.
func PartitionFor(key []byte, partitions int) int {
	return kafkago.Murmur2Balancer{Consistent: true}.Balance(kafkago.Message{Key: key}, indexes(partitions)...)
}

func indexes(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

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

// Reason is an error's text, made fit to store: valid UTF-8 of bounded length.
func Reason(cause error) string {
	const longest = 4000
	text := cause.Error()
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
