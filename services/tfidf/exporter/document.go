package exporter

import (
	"cmp"
	_ "embed" // for the schema
	"encoding/json"
	"fmt"
	"time"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

//go:embed document.avsc
var documentSchema string

// Document is a value of the document-keywords topic. No field is ever left out.
type Document struct {
	ID       string          `avro:"id"       json:"id"`
	Path     string          `avro:"path"     json:"path"`
	Title    string          `avro:"title"    json:"title"`
	Type     string          `avro:"type"     json:"type"`
	Language string          `avro:"language" json:"language"`
	Time     *time.Time      `avro:"time"     json:"time"`
	Metadata json.RawMessage `avro:"-"        json:"metadata"`
	Keywords []Keyword       `avro:"keywords" json:"keywords"`
	Phrases  []Keyword       `avro:"phrases"  json:"phrases"`
	// Truncated means that the lists end early, since no more would fit a Kafka record.
	Truncated bool `avro:"truncated" json:"truncated"`
}

// Keyword is a scored word or phrase.
type Keyword struct {
	// Word is the commonest spelling in the document, and Term what all spellings share.
	Word  string  `avro:"word"  json:"word"`
	Term  string  `avro:"term"  json:"term"`
	Count int64   `avro:"count" json:"count"`
	Score float64 `avro:"score" json:"score"`
}

// avroDocument has its metadata as strings. Connect and ksqlDB would turn a
// union of JSON's types into a struct with a field for each.
type avroDocument struct {
	Document

	Fields map[string]string `avro:"metadata"`
}

// asStrings gives an object's strings as they are and its other values as JSON, without the nulls.
func asStrings(object json.RawMessage) map[string]string {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(object, &values) // the loader takes nothing but objects
	fields := make(map[string]string, len(values))
	for name, value := range values {
		var text *string
		if err := json.Unmarshal(value, &text); err != nil {
			fields[name] = string(value)
		} else if text != nil {
			fields[name] = *text
		}
	}
	return fields
}

func newDocument(id string, scores *pb.Scores) Document {
	description := scores.GetDescription()
	document := Document{
		ID: id, Path: record.PathOf(id, scores), Title: description.GetTitle(), Type: description.GetType(), Language: description.GetLanguage(),
		Metadata: json.RawMessage(cmp.Or(description.GetMetadataJson(), "{}")),
		Keywords: keywords(scores.GetKeywords()), Phrases: keywords(scores.GetPhrases()),
	}
	if description.GetTime() != nil {
		document.Time = new(description.GetTime().AsTime())
	}
	return document
}

func keywords(scored []*pb.Keyword) []Keyword {
	list := make([]Keyword, len(scored))
	for i, k := range scored {
		list[i] = Keyword{Word: k.GetWord(), Term: k.GetTerm(), Count: int64(k.GetCount()), Score: k.GetScore()}
	}
	return list
}

// documentKeywords keeps as many of the best keywords as fit. With --top 0, a book has more.
func documentKeywords(id string, scores *pb.Scores, encode encoder) ([][]byte, error) {
	document := newDocument(id, scores)
	room := kafka.MaxRecordBytes - (&kafka.Record{Key: []byte(id)}).Size()
	for {
		value, err := encode(document)
		if err != nil || len(value) <= room {
			return [][]byte{value}, err
		}
		longest := max(len(document.Keywords), len(document.Phrases))
		if longest == 0 {
			return nil, fmt.Errorf("even without keywords it takes %d bytes, and a Kafka record holds %d; shorten its title, path or metadata", len(value), room)
		}
		keep := int(int64(longest) * int64(room) / int64(len(value)))
		document.Keywords = document.Keywords[:min(keep, len(document.Keywords))]
		document.Phrases = document.Phrases[:min(keep, len(document.Phrases))]
		document.Truncated = true
	}
}
