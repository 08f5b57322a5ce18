// Package record holds what the stages agree on beyond the Protobuf schemas:
// ids, headers, and cheap ways to build and read the large messages.
package record

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// RowSeparator joins an object's id and a row key into the id of that row.
const RowSeparator = "#row="

// MaxIDBytes leaves a record room for its value.
const MaxIDBytes = 8192

// MaxTitleBytes keeps a title, which every later record carries, from being a text.
const MaxTitleBytes = 4096

// Headers that follow a version of a document down the chain.
const (
	// HeaderDocumentOffset is the offset in the documents topic that a record derives from.
	HeaderDocumentOffset = "termflow.document.offset"
	// HeaderLoadedAt is when the loader published that version, in Unix milliseconds.
	HeaderLoadedAt = "termflow.loaded.at"
	// HeaderAwaited is set if someone waits for its keywords, so that a bulk load does not put them off.
	HeaderAwaited = "termflow.awaited"
)

// LoadedAtHeader returns HeaderLoadedAt with this value.
func LoadedAtHeader(millis int64) kafka.Header {
	return kafka.Header{Key: HeaderLoadedAt, Value: strconv.AppendInt(nil, millis, 10)}
}

// LoadedAt returns the value of a record's HeaderLoadedAt, or 0.
func LoadedAt(rec kafka.Record) int64 {
	millis, _ := strconv.ParseInt(rec.Header(HeaderLoadedAt), 10, 64)
	return millis
}

// RowID returns the id of a row, or the object's own for an empty row key.
func RowID(object, row string) string {
	if row == "" {
		return object
	}
	return object + RowSeparator + row
}

// ObjectOf returns the id of the object that holds a document.
func ObjectOf(id string) string {
	object, _, _ := strings.Cut(id, RowSeparator)
	return object
}

// PathOf returns the path by which people know a document. One that was stored
// without any, by the release or by another producer, has its object's last element.
func PathOf(id string, document interface{ GetPath() string }) string {
	object := strings.TrimRight(ObjectOf(id), "/")
	return cmp.Or(document.GetPath(), object[strings.LastIndexByte(object, '/')+1:])
}

// IsRow reports whether the id is that of a row.
func IsRow(id string) bool { return strings.Contains(id, RowSeparator) }

// PartitionOf returns the partition of a document, which a row shares with its object.
func PartitionOf(id string, partitions int) int {
	return kafka.PartitionFor([]byte(ObjectOf(id)), partitions)
}

// CheckID says why a key cannot be a document id.
func CheckID(id string) error {
	switch {
	case id == "":
		return errors.New("the record has no key; its key must be the document's id")
	case len(id) > MaxIDBytes:
		return fmt.Errorf("the id has %d bytes; shorten it to %d", len(id), MaxIDBytes)
	case !utf8.ValidString(id):
		return errors.New("the id is not UTF-8 text; write keys as strings")
	}
	return nil
}

// DocumentsOf yields a copy's documents by their ids.
func DocumentsOf(c *pb.Copy) iter.Seq2[string, *pb.Document] {
	return func(yield func(string, *pb.Document) bool) {
		if c.GetDocument() != nil && !yield(c.GetId(), c.GetDocument()) {
			return
		}
		for _, member := range c.GetMembers() {
			if member.GetDocument() != nil && !yield(RowID(c.GetId(), member.GetRow()), member.GetDocument()) {
				return
			}
		}
	}
}

// HasDocuments tells a copy with content from a deletion or a failure.
func HasDocuments(c *pb.Copy) bool { return c.GetDocument() != nil || len(c.GetMembers()) > 0 }

// CopyKey returns a copy's key in the inbox topic, which only its duplicates share.
func CopyKey(c *pb.Copy) []byte {
	return fmt.Appendf(nil, "%d %s %d %s", c.GetKind(), c.GetOrigin().GetLog(), c.GetOrigin().GetOffset(), c.GetId())
}

// IsDocumentCopyKey reports whether a CopyKey is that of a document with this id.
func IsDocumentCopyKey(key []byte, id string) bool {
	parts := strings.SplitN(string(key), " ", 4)
	return len(parts) == 4 && parts[0] == strconv.Itoa(int(pb.Kind_KIND_DOCUMENT)) && parts[3] == id
}

// CompareOrigins orders two copies of one id, oldest first.
func CompareOrigins(a, b *pb.Origin) int {
	if a.GetLog() == b.GetLog() {
		return cmp.Compare(a.GetOffset(), b.GetOffset())
	}
	return cmp.Or(a.GetTime().AsTime().Compare(b.GetTime().AsTime()), cmp.Compare(a.GetLog(), b.GetLog()))
}

// OriginLog names a partition of one incarnation of a topic. Offsets compare only within one log.
func OriginLog(topic, topicID string, partition int) string {
	return fmt.Sprintf("%s/%s/%d", topic, topicID, partition)
}
