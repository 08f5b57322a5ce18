package router

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/ingest/extract/dates"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// structured is a JSON or Avro record.
type structured struct {
	names rows.Names
	// values holds the text, title and time, by their paths.
	values map[string]avro.Value
	// row has all fields, if metadata is wanted.
	row rows.Row
}

func (r *route) names() rows.Names {
	return rows.Names{
		Text: rows.Split(r.input.GetTextField()), Title: r.input.GetTitleField(), Time: r.input.GetTimeField(),
		Metadata: r.input.GetMetadataFields(),
	}
}

// valuePaths lists the fields to read, once each, after "" for the whole value.
func valuePaths(names rows.Names) []string {
	paths := append([]string{"", names.Title, names.Time}, names.Text...)
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (r *route) decodeJSON(id string, payload []byte) (*pb.Document, error) {
	text, err := textOf(trimJSON(payload))
	if err != nil {
		return nil, err
	}
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &object) != nil || object == nil {
		return nil, errors.New("the value is not a whole JSON object; fix its producer, or check --input-format")
	}
	keys := slices.Sorted(maps.Keys(object))
	found := structured{names: r.names().Rejoin(keys), values: map[string]avro.Value{}}
	for _, path := range valuePaths(found.names)[1:] {
		if field := jsonField(object, path); field != nil {
			text, isText := rows.JSONText(string(field))
			found.values[path] = avro.Value{Text: []byte(text), Nested: !isText}
		}
	}
	if len(found.names.Metadata) > 0 {
		for _, key := range keys {
			found.row.Fields = append(found.row.Fields, rows.JSONField(key, object[key]))
		}
	}
	return r.fromFields(id, found)
}

// jsonField finds a field by its name, or else by a dotted path of names and
// positions in arrays. It returns nil if there is none.
func jsonField(object map[string]json.RawMessage, path string) json.RawMessage {
	if field, found := object[path]; found {
		return field
	}
	steps := strings.Split(path, ".")
	field := object[steps[0]]
	for _, step := range steps[1:] {
		var members map[string]json.RawMessage
		var items []json.RawMessage
		switch i, err := strconv.ParseUint(step, 10, 31); {
		case json.Unmarshal(field, &members) == nil:
			field = members[step]
		case err == nil && json.Unmarshal(field, &items) == nil && int(i) < len(items):
			field = items[i]
		default:
			return nil
		}
	}
	return field
}

// fromFields builds a document as a collection does from a row.
func (r *route) fromFields(id string, found structured) (*pb.Document, error) {
	texts, err := found.texts()
	if err != nil {
		return nil, err
	}
	description := &pb.Description{Time: r.timeOf(id, found.values[found.names.Time]), MetadataJson: r.metadataOf(id, found)}
	if title := found.values[found.names.Title]; !title.Nested {
		if description.Title, err = textOf(title.Text); err != nil {
			return nil, err
		}
	}
	return &pb.Document{Text: rows.JoinText(description.GetTitle(), texts), Description: description}, nil
}

// texts takes the text fields that a record has, which must be at least one.
func (s structured) texts() ([]string, error) {
	var texts []string
	for _, name := range s.names.Text {
		value, found := s.values[name]
		if !found {
			continue
		}
		if value.Nested {
			return nil, fmt.Errorf("field %q holds objects, not text; point --input-text-field at a string, as in %s.body", name, name)
		}
		text, err := textOf(value.Text)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	if texts == nil {
		return nil, fmt.Errorf("the record has no field %q; set --input-text-field to the one that holds the text", strings.Join(s.names.Text, ","))
	}
	return texts, nil
}

func (r *route) timeOf(id string, stated avro.Value) *timestamppb.Timestamp {
	if stated.Time.IsZero() {
		var err error
		if stated.Time, err = dates.Parse(string(stated.Text)); err != nil && !errors.Is(err, dates.ErrPlaceholder) {
			r.warn(id, undated, fmt.Errorf("field %q: %w", r.input.GetTimeField(), err))
		}
	}
	if stated.Time.IsZero() {
		return nil
	}
	return timestamppb.New(stated.Time)
}

func (r *route) metadataOf(id string, found structured) string {
	if found.row.Fields == nil {
		return ""
	}
	// Any record may lack a field, so only a hint can be given that its name is misspelt.
	r.surveyed.Do(func() {
		for _, name := range found.names.Metadata {
			if _, has := found.row.Get(name); !has && name != rows.AllOthers {
				r.warn(id, "the first record lacks a metadata field", fmt.Errorf("no field %q (found %s); check --metadata-field", name, rows.QuoteAll(found.row.Names())))
			}
		}
	})
	object, dropped := found.names.MetadataOf(found.row)
	if dropped != nil {
		r.warn(id, "a record is loaded without some of its metadata", fmt.Errorf("with %s, %w", rows.QuoteAll(dropped), errMetadataTooLarge))
	}
	return object
}

const undated = "a record's time cannot be read, so it has its Kafka timestamp"

// warn reports what a record has lost. A producer tends to repeat a fault in
// every record, so after the first few only some are logged.
func (r *route) warn(id, message string, cause error) {
	const first, every = 10, 10_000
	if count := r.warnings.Add(1); count <= first || count%every == 0 {
		r.pipeline.Log.Warn(message, zap.String("topic", r.input.GetTopic()), zap.String("id", id), zap.Error(cause), zap.Int64("warnings", count))
	}
}
