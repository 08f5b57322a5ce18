package push

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/ingest/extract/dates"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
	"github.com/termflow/termflow/internal/pipeline/record"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
)

// fields is what a sender says about a document. What is not said is zero.
type fields struct {
	title    string
	time     time.Time
	metadata string
}

// lostPlus matches a time whose zone was written +02:00 in a URL, where a plus is a space.
var lostPlus = regexp.MustCompile(`^(\S+T[\d:.]+) (\d\d:?\d\d)$`)

// parseFields reads the parameters of a file.
func parseFields(title, at string, metadata []string) (fields, error) {
	var row rows.Row
	for _, given := range metadata {
		name, value, isPair := strings.Cut(given, "=")
		switch given = strings.TrimSpace(given); {
		case strings.HasPrefix(given, "{") && json.Valid([]byte(given)):
			row.Fields = append(row.Fields, rows.JSONFields(given)...)
		case isPair && strings.TrimSpace(name) != "" && !strings.HasPrefix(given, "{"):
			row.Fields = append(row.Fields, rows.Field{Name: name, Value: strings.TrimSpace(value)})
		default:
			return fields{}, refuse(Malformed, `the metadata %.60q is neither NAME=VALUE nor a JSON object; write author=Melville or {"year":1851}`, given)
		}
	}
	at = lostPlus.ReplaceAllString(at, "$1+$2")
	return newFields(title, at, dates.NewColumn(slices.Values([]string{at})), row)
}

// newFields reads a time as one of a column, and takes all the row's fields for metadata.
func newFields(title, at string, times *dates.Column, metadata rows.Row) (f fields, err error) {
	f.title = strings.Join(strings.Fields(title), " ")
	if len(f.title) > record.MaxTitleBytes {
		return f, refuse(Malformed, "the title has %d bytes; shorten it to %d", len(f.title), record.MaxTitleBytes)
	}
	if f.time, err = times.Parse(at); err != nil && !errors.Is(err, dates.ErrPlaceholder) {
		return f, refuse(Malformed, "the time %v; %s", err, dates.Fix)
	}
	var dropped []string
	f.metadata, dropped = rows.Names{Metadata: []string{rows.AllOthers}}.MetadataOf(metadata)
	if dropped != nil {
		return f, refuse(Malformed, "the metadata is over the limit of %d KiB; leave out %.200s", rows.MaxMetadataBytes>>10, rows.QuoteAll(dropped))
	}
	return f, nil
}

// applyTo overrides what a described document says of itself.
func (f fields) applyTo(document *pb.Document) {
	description := document.GetDescription()
	description.Title = cmp.Or(f.title, description.GetTitle())
	if !f.time.IsZero() {
		description.Time = timestamppb.New(f.time)
	}
	loader.JoinMetadata(document, f.metadata)
	document.OwnMetadataJson = "" // the loader takes the joined fields for the document's own
}
