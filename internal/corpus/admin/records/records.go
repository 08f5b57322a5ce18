// Package records shows the pipeline's records to people.
package records

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/pkg/largemsg"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Decoded is a record in a form for JSON.
type Decoded struct {
	Partition int            `json:"partition"`
	Offset    int64          `json:"offset"`
	Time      time.Time      `json:"time"`
	Key       any            `json:"key"`
	Headers   map[string]any `json:"headers,omitempty"`
	Content
}

// Content is a record's value in a form for JSON.
type Content struct {
	// Offloaded is where the value is stored, if not in the record.
	Offloaded string `json:"offloaded,omitempty"`
	// Value is nil for a deletion. With an Error, it is the record's own bytes.
	Value any    `json:"value"`
	Error string `json:"error,omitempty"`
}

// Resolve finds a live topic by its full name, or by its role in the active epoch.
func Resolve(p *pipeline.Pipeline, name string) (topology.Topic, error) {
	var roles []string
	for _, topic := range p.Settings.TopicsWithRequested() { // the active epoch comes first
		if topic.Name == name || topic.Role.Name == name {
			return topic, nil
		}
		if !slices.Contains(roles, topic.Role.Name) {
			roles = append(roles, topic.Role.Name)
		}
	}
	return topology.Topic{}, fmt.Errorf("the pipeline has no topic %q; choose one of %s", name, strings.Join(roles, ", "))
}

// HasKey reports whether a record has this key, or is about this id or its rows.
func HasKey(role topology.Role, rec kafka.Record, key string) bool {
	id := string(rec.Key)
	const copyKeyFields = 4
	if fields := strings.SplitN(id, " ", copyKeyFields); role == topology.Inbox {
		id = fields[len(fields)-1]
	}
	return string(rec.Key) == key || id == key || record.ObjectOf(id) == key
}

// Decode fetches and decodes a record of one of the pipeline's topics. What is
// wrong with the record is in the result; the error is an outage.
func Decode(ctx context.Context, p *pipeline.Pipeline, role topology.Role, rec kafka.Record) (Decoded, error) {
	decoded := Decoded{
		Partition: rec.Partition, Offset: rec.Offset, Time: rec.Time.UTC(),
		Key: raw(rec.Key), Headers: Headers(rec), Content: Content{Value: raw(rec.Value)},
	}
	if role == topology.DeadLetters && rec.Header(deadletter.HeaderWrapped) == "" { // a wrapped value is shown as it was
		role = OriginRole(p, rec)
	}
	envelope, err := largemsg.InspectValue(rec.Value)
	ours := messages[role] != nil && (role != topology.Sources || err == nil) // users may write a request as plain text
	if rec.Value == nil || !ours && !envelope.Backed() {
		decoded.Value = foreign(rec.Value)
		return decoded, nil
	}
	decoded.Offloaded = envelope.URI
	err = p.Payloads.With(ctx, rec, func(payload []byte) error {
		if !ours {
			decoded.Value = foreign(payload)
			return nil
		}
		target := proto.Clone(messages[role])
		if role == topology.Settings {
			target = settings.NewValue(string(rec.Key))
		}
		if err := proto.Unmarshal(payload, target); err != nil {
			return record.BadData(fmt.Errorf("not a %s: %w", proto.MessageName(target), err))
		}
		decoded.Value = fields(target.ProtoReflect())
		return nil
	})
	if payload.Unreadable(err) {
		decoded.Error, err = err.Error(), nil
	}
	return decoded, err
}

// OriginRole returns the role that a dead letter's topic has or had, or none if it is not the pipeline's.
func OriginRole(p *pipeline.Pipeline, letter kafka.Record) topology.Role {
	topics := append(p.TopicsUpTo(p.Settings.Definition().GetLastEpoch()), p.OptionalTopics()...)
	if i := slices.IndexFunc(topics, func(t topology.Topic) bool { return t.Name == letter.Header(kafka.HeaderTopic) }); i >= 0 {
		return topics[i].Role
	}
	return topology.Role{}
}

// Headers returns a record's headers by name.
func Headers(record kafka.Record) map[string]any {
	headers := map[string]any{}
	for _, header := range record.Headers {
		headers[header.Key] = raw(header.Value)
	}
	return headers
}

// messages says what the topic of each role holds. Users write the others in forms of their own.
var messages = map[topology.Role]proto.Message{
	topology.Settings:    &pb.Definition{},
	topology.Sources:     &pb.Request{},
	topology.Manifest:    &pb.ManifestEntry{},
	topology.Inbox:       &pb.Copy{},
	topology.Documents:   &pb.Document{},
	topology.TermCounts:  &pb.TermCounts{},
	topology.Frequencies: &pb.Share{},
	topology.Scores:      &pb.Scores{},
	searchlog.Searches:   &pb.Search{},
	searchlog.Openings:   &pb.Opening{},
	searchlog.Joined:     &pb.JoinedSearch{},
}

// raw gives text as a string, and other bytes in base64.
func raw(data []byte) any {
	switch {
	case data == nil:
		return nil
	case utf8.Valid(data):
		return string(data)
	}
	return map[string][]byte{"base64": slices.Clone(data)}
}

// foreign gives a JSON object as itself, with or without the codec's flag.
func foreign(data []byte) any {
	body := data
	if record.IsInline(data) {
		body = data[1:]
	}
	if len(body) > 0 && body[0] == '{' && utf8.Valid(body) && json.Valid(body) {
		return json.RawMessage(slices.Clone(body))
	}
	return raw(data)
}
