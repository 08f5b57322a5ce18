package push

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"strings"

	"github.com/termflow/termflow/internal/ingest/convert"
	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/display"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
)

// File is one document as it was sent, or an archive or a mailbox of them.
type File struct {
	ID      string
	Content []byte
	// ContentType may name the format and the charset.
	ContentType string
	// Title and Time replace the file's own, if they are set.
	Title, Time string
	// Metadata holds NAME=VALUE pairs and JSON objects. They win over the file's own fields.
	Metadata []string
}

// ReadFile reads a file as the loader would read it from a source.
func (w *Writer) ReadFile(ctx context.Context, file File) (Change, error) {
	fields, fieldsErr := parseFields(file.Title, file.Time, file.Metadata)
	name, encoding, typeErr := parseContentType(file)
	if err := cmp.Or(w.checkID(file.ID), fieldsErr, typeErr); err != nil {
		return Change{}, err
	}
	if len(file.Content) == 0 {
		return Change{}, refuse(Malformed, "the body is empty; send the document as the body, or use DELETE to remove it")
	}
	claim := w.corpus.Pipeline.Payloads.NewClaim()
	defer claim.Release()
	read := &reading{
		Change: newChange(file.ID), fields: fields, room: int64(w.maxSize),
		describer: loader.Describer{ID: file.ID, Modified: now()},
	}
	err := w.extractor.WithEncoding(encoding).Read(ctx, extract.Input{
		Name: name, Content: bytes.NewReader(file.Content), Size: int64(len(file.Content)),
		Reserve:    func(total int64) error { return claim.GrowTo(ctx, total) },
		Converters: w.converters, Excludes: new(source.Filter).ExcludesMember, Notes: &read.notes,
	}, read.emit)
	if failed, ok := errors.AsType[*extract.Failed](err); ok && failed.Partial {
		read.warnings, err = append(read.warnings, failed.Cause), nil
	}
	if err != nil {
		return Change{}, w.explain(err)
	}
	read.Warning = read.warning()
	return read.Change, nil
}

// parseContentType returns a name whose extension tells the format where the content does not.
func parseContentType(file File) (name, encoding string, err error) {
	mediaType, parameters, _ := mime.ParseMediaType(file.ContentType) // a malformed one says nothing
	encoding = parameters["charset"]
	if strings.HasPrefix(mediaType, "multipart/form-data") {
		return "", "", refuse(NoDocument, "the body is a form; send the file itself, as `curl -T FILE` does")
	}
	if extract.CheckEncoding(encoding) != nil {
		return "", "", refuse(NoDocument, "the charset %.40q is not known; name one such as utf-8 or windows-1252, or none", encoding)
	}
	return file.ID + extract.ExtensionOf(mediaType), encoding, nil
}

// reading gathers a file's documents.
type reading struct {
	Change

	fields    fields
	describer loader.Describer
	room      int64 // for more text
	notes     extract.Notes
	guessed   string
	warnings  []string
}

var errTooMuchText = errors.New("too much text")

func (r *reading) emit(found extract.Document) error {
	r.room -= int64(len(found.Text))
	if r.room < 0 {
		return errTooMuchText
	}
	if len(r.content.GetMembers()) == MaxDocuments {
		return refuse(TooLarge, "the body holds over %s documents; split it, or load it from a source", display.Count(MaxDocuments))
	}
	if err := record.CheckID(record.RowID(r.ID, found.Row)); err != nil {
		return refuse(Malformed, "with the name of a member, %v", err)
	}
	r.guessed = cmp.Or(r.guessed, found.GuessedEncoding)
	document := r.describer.Document(&found)
	document.Text = string(found.Text)
	if found.Row == "" {
		r.fields.applyTo(document)
		r.content.Document = document
		return nil
	}
	fields{time: r.fields.time, metadata: r.fields.metadata}.applyTo(document) // a title would fit only one of them
	r.content.Members = append(r.content.Members, &pb.Member{Row: found.Row, Document: document})
	return nil
}

func (r *reading) warning() string {
	warnings := r.warnings
	if warning := r.notes.Warning(); warning != "" {
		warnings = append(warnings, warning)
	}
	var skipped int64
	for _, count := range r.notes.SkippedMembers {
		skipped += count
	}
	if skipped > 0 {
		warnings = append(warnings, "left out as no documents: "+display.Plural(skipped, "member"))
	}
	if r.guessed != "" {
		warnings = append(warnings, fmt.Sprintf("its encoding was guessed to be %s; if the words look wrong, name the charset in Content-Type", r.guessed))
	}
	return strings.Join(warnings, "; ")
}

// explain words an extraction's error for a sender, who has no source to exclude the file from.
func (w *Writer) explain(err error) error {
	if skipped, ok := errors.AsType[*extract.Skipped](err); ok {
		return refuse(NoDocument, "the body is no document: %s (%s); %s", skipped.Reason, skipped.Type, cmp.Or(skipped.Fix(), "send a text, a PDF or another readable format"))
	}
	if failed, ok := errors.AsType[*extract.Failed](err); ok && failed.PastLimit() {
		return refuse(TooLarge, "the body cannot be read: %s; split it, or load it from a source", failed.Cause)
	} else if ok {
		return refuse(Unreadable, "the body cannot be read: %s", strings.TrimSuffix(failed.Error(), extract.OrExclude))
	}
	switch {
	case errors.Is(err, errTooMuchText):
		return refuse(TooLarge, "the body unpacks to over %v of text; split it, or raise --max-push-size", w.maxSize)
	case errors.Is(err, extract.ErrTooSlow):
		return refuse(TooLarge, "the body takes too long to read; split it, or load it from a source")
	case errors.As(err, new(*convert.UnavailableError)):
		return refuse(NotNow, "%v", err)
	}
	return err
}
