package loader

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Describer makes the records of one object's documents.
type Describer struct {
	// Without a Path, the id's last element stands for it.
	ID, Path string
	Modified time.Time

	// siblings is the last sample of a collection's rows, and siblingsLanguage
	// the language that it surely has, if any.
	siblings         []byte
	siblingsLanguage string
}

// Document returns the completed record of a document, without its text.
func (d *Describer) Document(found *extract.Document) *pb.Document {
	description := &pb.Description{Title: cmp.Or(found.Title, record.RowID(path.Base(d.ID), found.Row)), Type: found.Type, MetadataJson: found.Metadata}
	at := found.Time
	if at.IsZero() && found.Row == "" {
		at = d.Modified
	}
	if !at.IsZero() {
		description.Time = timestamppb.New(at)
	}
	document := &pb.Document{Description: description, Path: d.Path}
	if found.Member != "" {
		document.Path = record.PathOf(d.ID, document) + "/" + found.Member
	}
	for _, aside := range found.Asides {
		document.Asides = append(document.Asides, &pb.Span{Start: int64(aside.Start), End: int64(aside.End)})
	}
	for _, page := range found.Pages {
		document.Pages = append(document.Pages, int64(page))
	}
	Complete(document, found.Text)
	if description.GetLanguageUnsure() {
		if language := d.languageOf(found.Siblings); language != "" {
			description.Language, description.LanguageUnsure = language, false
		}
	}
	return document
}

func (d *Describer) languageOf(siblings []byte) string {
	if !bytes.Equal(siblings, d.siblings) {
		d.siblings, d.siblingsLanguage = siblings, commonestLanguage(siblings)
	}
	return d.siblingsLanguage
}

// commonestLanguage lets the lines of a sample vote, since a file may mix languages. The
// whole has a vote too, for lines that are all too short. It returns "" if none is sure.
func commonestLanguage(sample []byte) (commonest string) {
	votes := map[string]int{}
	for _, text := range slices.AppendSeq([][]byte{sample}, bytes.Lines(sample)) {
		if language, sure := nlp.Detect(text); sure {
			votes[language]++
			if votes[language] >= votes[commonest] {
				commonest = language
			}
		}
	}
	return commonest
}

// Complete fills in what the loader works out from a document as it was read or
// received: its fingerprint, and its language unless that is given. The metadata
// that it has by then is its own.
func Complete(document *pb.Document, text []byte) {
	if document.GetDescription() == nil {
		document.Description = &pb.Description{}
	}
	description := document.GetDescription()
	if description.GetLanguage() == "" {
		language, sure := nlp.Detect(record.Body(document, text))
		description.Language, description.LanguageUnsure = language, !sure
	}
	hash := xxhash.NewWithSeed(xxhash.Sum64String(description.GetTitle()))
	_, _ = hash.Write(text) // it cannot fail
	description.Fingerprint = fmt.Sprintf("%016x", hash.Sum64())
	description.Title = strings.ToValidUTF8(description.GetTitle(), "\uFFFD")
	document.OwnMetadataJson = description.GetMetadataJson()
}

// JoinMetadata gives a completed document its imported metadata, which may be empty,
// and those of its own fields whose names that lacks in any letter case.
func JoinMetadata(document *pb.Document, imported string) {
	own := document.GetOwnMetadataJson()
	document.Description.MetadataJson = cmp.Or(imported, own)
	if imported == "" || own == "" {
		return
	}
	var ownFields, importedFields map[string]json.RawMessage
	if json.Unmarshal([]byte(own), &ownFields) != nil || json.Unmarshal([]byte(imported), &importedFields) != nil || len(importedFields) == 0 {
		return
	}
	taken := map[string]bool{}
	for name := range importedFields {
		taken[strings.ToLower(name)] = true
	}
	// Appending keeps the imported fields byte for byte.
	joined := []byte(strings.TrimSuffix(imported, "}"))
	for _, name := range slices.Sorted(maps.Keys(ownFields)) {
		if !taken[strings.ToLower(name)] {
			key, _ := json.Marshal(name) // a string always encodes
			joined = fmt.Appendf(joined, ",%s:%s", key, ownFields[name])
		}
	}
	document.Description.MetadataJson = string(joined) + "}"
}
