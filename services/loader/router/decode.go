package router

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	hamba "github.com/hamba/avro/v2"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// fill gives a copy its content. The record's own faults are a *record.BadDataError.
func (r *route) fill(ctx context.Context, copied *pb.Copy, rec kafka.Record, readings [][]byte) (err error) {
	if r.kind == pb.Kind_KIND_METADATA {
		copied.MetadataJson, err = CheckMetadata(readings[0])
		return record.BadData(err)
	}
	document, err := r.decode(ctx, copied.GetId(), readings)
	if err != nil {
		return err
	}
	description := document.GetDescription()
	title := cmp.Or(strings.TrimSpace(description.GetTitle()), copied.GetId())
	description.Title = strings.ToValidUTF8(title[:min(len(title), record.MaxTitleBytes)], "")
	if description.GetTime() != nil && !description.GetTime().IsValid() {
		r.warn(copied.GetId(), undated, errors.New("it lies outside the years 1 to 9999; check its unit"))
		description.Time = nil
	}
	if stamp := timestamppb.New(rec.Time); description.GetTime() == nil && rec.Time.UnixMilli() > 0 && stamp.IsValid() {
		description.Time = stamp
	}
	copied.Document = document
	return nil
}

// decode returns a document that has a description.
func (r *route) decode(ctx context.Context, id string, readings [][]byte) (document *pb.Document, err error) {
	payload, format := readings[0], r.input.GetFormat()
	if format == auto {
		format = detect(payload)
	}
	switch format {
	case formatAvro:
		document, err = r.decodeAvro(ctx, id, readings)
	case formatJSON:
		document, err = r.decodeJSON(id, payload)
	case formatProtobuf:
		document, err = decodeProtobuf(payload)
	default:
		document, err = decodeText(payload)
		format = "txt"
	}
	if err != nil && format == formatAvro { // the registry may be at fault
		return nil, err
	} else if err != nil {
		return nil, record.BadData(err)
	}
	document.Description = cmp.Or(document.GetDescription(), &pb.Description{})
	document.Description.Type = cmp.Or(document.GetDescription().GetType(), format)
	return document, nil
}

// detect takes for Avro what starts with a zero byte: its magic byte or, if that
// was taken for the codec's flag, the top of a schema's id.
func detect(payload []byte) string {
	switch trimmed := trimJSON(payload); {
	case len(payload) > 0 && payload[0] == 0:
		return formatAvro
	case len(trimmed) > 0 && trimmed[0] == '{' && bytes.HasPrefix(trimJSON(trimmed[1:]), []byte{'"'}):
		return formatJSON
	}
	return formatText
}

func decodeText(payload []byte) (*pb.Document, error) {
	// Protobuf and Avro are mostly text, but start with tags and lengths.
	const head = 8
	binary := bytes.ContainsFunc(payload[:min(len(payload), head)], func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\v\f\r\x1b", r) })
	if binary && !charset.IsWide(payload) || !charset.IsText(payload) {
		return nil, errors.New("the value is not text; name its format with --input-format")
	}
	text, err := textOf(payload)
	return &pb.Document{Text: text}, err
}

func textOf(value []byte) (string, error) {
	text, _, err := charset.Decode(bytes.Clone(value), "", "")
	if err != nil {
		return "", fmt.Errorf("the text cannot be read: %w; have its producer write UTF-8", err)
	}
	return string(text), nil
}

func decodeProtobuf(payload []byte) (*pb.Document, error) {
	document := &pb.Document{}
	if err := proto.Unmarshal(payload, document); err != nil {
		return nil, fmt.Errorf("the value is not a termflow.v1.Document; check --input-format: %w", err)
	}
	description := document.GetDescription()
	if description != nil {
		description.Type, description.Language = filterable(description.GetType()), filterable(description.GetLanguage())
	}
	if description.GetMetadataJson() == "" {
		return document, nil
	}
	var err error
	description.MetadataJson, err = CheckMetadata([]byte(description.GetMetadataJson()))
	return document, err
}

// filterable writes a type or a language as filters read one, which take a list in any letter case: ".PDF" is pdf.
func filterable(name string) string {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(name), ",", " "))
	return strings.TrimLeft(strings.Join(words, "-"), ".")
}

// decodeAvro tries each reading, and accepts one only if the registry has its
// schema and the data fits that to the last byte.
func (r *route) decodeAvro(ctx context.Context, id string, readings [][]byte) (*pb.Document, error) {
	if r.registry == nil {
		return nil, record.BadData(errors.New("the value looks like Avro, which needs --schema-registry"))
	}
	// The cache's word that a schema is unknown is not enough for a dead letter.
	fitting, err := r.fitAvro(ctx, readings, false)
	if len(fitting) == 0 && payload.Unreadable(err) {
		fitting, err = r.fitAvro(ctx, readings, true)
	}
	switch {
	case len(fitting) == 0:
		return nil, err
	case len(fitting) > 1:
		return nil, record.BadData(errors.New("the value is valid Avro both bare and inside the large-message codec; say which with --input-framing"))
	}
	document, err := r.fromFields(id, fitting[0])
	return document, record.BadData(err)
}

// fitAvro returns the fields of the readings that fit, or why none does.
func (r *route) fitAvro(ctx context.Context, readings [][]byte, sure bool) ([]structured, error) {
	var fitting []structured
	var reasons []string
	for _, reading := range readings {
		id, data, ok := avro.Split(reading)
		if !ok || id == 0 {
			continue
		}
		schema, err := r.registry.Schema(ctx, id, sure)
		if errors.Is(err, avro.ErrUnknown) {
			reasons = append(reasons, err.Error())
			continue
		} else if err != nil {
			return nil, err
		}
		if fields, err := readAvro(schema, data, r.names()); err == nil {
			fitting = append(fitting, fields)
		} else {
			reasons = append(reasons, fmt.Sprintf("the data does not fit schema %d: %v", id, err))
		}
	}
	switch {
	case len(fitting) > 0:
		return fitting, nil
	case len(reasons) == 0:
		return nil, record.BadData(errors.New("the value is not Avro in the Confluent wire format; check --input-format and --input-framing"))
	case len(reasons) > 1:
		return nil, record.BadData(fmt.Errorf("read bare, %s (read inside the large-message codec, %s)", reasons[1], reasons[0]))
	}
	return nil, record.BadData(errors.New(reasons[0]))
}

func readAvro(schema hamba.Schema, data []byte, names rows.Names) (structured, error) {
	values, err := avro.Fields(schema, data, valuePaths(names)...)
	found := structured{names: names, values: values}
	switch whole := values[""]; {
	case err != nil:
		return found, err
	case !whole.Nested: // the schema is a plain string
		found.names, found.values = rows.Names{Text: []string{"text"}}, map[string]avro.Value{"text": whole}
	case len(names.Metadata) > 0:
		object, err := avro.JSON(schema, data, names.All()...)
		if err != nil {
			return found, err
		}
		found.row.Fields = rows.JSONFields(string(object))
	}
	return found, nil
}

// MaxMetadataBytes bounds a document's metadata, which every later record of
// the document carries.
const MaxMetadataBytes = rows.MaxMetadataBytes

var errMetadataTooLarge = fmt.Errorf("the metadata is over the limit of %d KiB; keep only the fields to filter by", MaxMetadataBytes>>10)

// trimJSON drops what may stand before a JSON value.
func trimJSON(payload []byte) []byte {
	return bytes.TrimLeft(bytes.TrimPrefix(payload, []byte("\uFEFF")), " \t\r\n")
}

// CheckMetadata returns a JSON object in compact form, or "" for one that has no fields.
func CheckMetadata(payload []byte) (string, error) {
	if len(payload) > MaxMetadataBytes {
		return "", errMetadataTooLarge
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, trimJSON(payload)); err != nil {
		return "", fmt.Errorf(`the metadata is not JSON (%w); write an object such as {"author": "Melville"}`, err)
	}
	switch object := compact.String(); {
	case object == "{}" || object == "null":
		return "", nil
	case object[0] != '{':
		return "", errors.New(`the metadata is not a JSON object; write one such as {"author": "Melville"}`)
	case !utf8.ValidString(object):
		return "", errors.New("the metadata is not UTF-8; write JSON in that encoding")
	default:
		return object, nil
	}
}
