package router_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	hamba "github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/pkg/largemsg"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader/router"
)

const (
	demoSchema  = `{"type":"record","name":"Document","namespace":"com.bakdata.kafka","fields":[{"name":"text","type":"string"}]}`
	newerSchema = `{"type":"record","name":"Document","namespace":"com.bakdata.kafka","fields":[{"name":"views","type":"long"},
		{"name":"body","aliases":["text"],"type":"string"},{"name":"title","type":["null","string"]},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}}]}`
)

func (e *cluster) register(id int, schema string) {
	e.registry.SeedSchema(fmt.Sprint("subject-", id), 1, id, sr.Schema{Schema: schema})
}

func (e *cluster) avro(id uint32, schema string, value any) []byte {
	e.t.Helper()
	parsed, err := hamba.ParseWithCache(schema, "", &hamba.SchemaCache{})
	e.must(err)
	encoded, err := avro.Marshal(id, parsed, value)
	e.must(err)
	return encoded
}

// wrap puts a record's value inside the codec, as a producer that shares the pipeline's base path would.
func (e *cluster) wrap(record kafka.Record, settings largemsg.Config) kafka.Record {
	e.t.Helper()
	settings.Store, settings.BasePath = e.Payloads.Blobs, "folder://blobs/"
	codec, err := largemsg.New(settings)
	e.must(err)
	encoded, err := codec.Encode(e.ctx(), largemsg.Record{Topic: record.Topic, Value: record.Value})
	e.must(err)
	record.Value = encoded.Value
	for _, header := range encoded.Headers {
		record.Headers = append(record.Headers, kafka.Header(header))
	}
	return record
}

func TestEveryFormatReadsInEveryFraming(t *testing.T) {
	e := newCluster(t)
	const text, title = "Call me Ishmaël", "Loomings"
	at := time.Date(1851, 10, 18, 0, 0, 0, 0, time.UTC)
	e.register(1, demoSchema)
	e.register(100_001, newerSchema)
	e.register(300, `"string"`)
	protobuf, err := proto.Marshal(&pb.Document{Text: text, Description: &pb.Description{Type: " .ProtoBuf"}})
	e.must(err)
	values := map[string][]byte{
		"text":        []byte(text),
		"json":        e.json(map[string]any{"text": text}),
		"json-full":   e.json(map[string]any{"text": []string{text}, "title": title, "at": "1851-10-18", "more": 1}),
		"avro":        e.avro(1, demoSchema, map[string]any{"text": text}),
		"avro-full":   e.avro(100_001, newerSchema, map[string]any{"views": int64(9), "body": text, "title": title, "at": at}),
		"avro-string": e.avro(300, `"string"`, text),
		"protobuf":    protobuf,
	}
	framings := map[string]largemsg.Config{
		"inline": {}, "backed": {Threshold: largemsg.OffloadAll}, "header-inline": {Protocol: largemsg.Headers},
		"header-backed": {Protocol: largemsg.Headers, Threshold: largemsg.OffloadAll, Compression: largemsg.Zstd},
	}
	e.createTopic("protos", articlePartitions)
	var records []kafka.Record
	for format, value := range values {
		record := func(framing string) kafka.Record {
			record := article(format+" "+framing, value)
			if format == "protobuf" {
				record.Topic = "protos"
			}
			return record
		}
		records = append(records, record("bare"))
		for framing, settings := range framings {
			records = append(records, e.wrap(record(framing), settings))
		}
	}
	e.produce(records...)
	e.start(e.setInputs(func(o *router.Options) { o.TimeField = "at" }, articles, "protos:protobuf"))

	documents := e.documents()
	for _, record := range records {
		id := string(record.Key)
		got := documents[id].GetDescription()
		stated := documents[id].GetText() == title+"\n\n"+text && got.GetTitle() == title && got.GetTime().AsTime().Equal(at)
		defaults := documents[id].GetText() == text && got.GetTitle() == id && got.GetTime().AsTime().After(at.AddDate(100, 0, 0))
		typed := got.GetType() != "" && strings.HasPrefix(strings.Replace(id, "text", "txt", 1), got.GetType())
		if full := strings.Contains(id, "-full"); !typed || full && !stated || !full && !defaults {
			t.Errorf("%s gave %v (%s)", id, documents[id], e.failures()[id])
		}
	}
}

func TestABadRecordIsDeadLetteredAndDeletesItsPredecessor(t *testing.T) {
	e := newCluster(t)
	e.register(1, demoSchema)
	// 00 00 00 00 02 04 02 61 is schema 2 with "\x02a", and the inline flag before schema 0x204 with "a".
	e.register(2, `"bytes"`)
	e.register(0x204, `"string"`)
	bad := map[string]struct{ value, reason string }{
		"unknown schema": {"\x00\x00\x00\x00\x09\x02a", "none with the id 9"},
		"cut avro":       {"\x00\x00\x00\x00\x01\x10a", "does not fit schema 1"},
		"ambiguous":      {"\x00\x00\x00\x00\x02\x04\x02a", "--input-framing"},
		"no text":        {`{"body":"x"}`, "--input-text-field"},
		"nested text":    {`{"text":{"a":1}}`, "holds objects"},
		"cut json":       {`{"text":"x`, "not a whole JSON object"},
		"protobuf":       {"\x12\x0bhello world", "--input-format"},
		"too large":      {strings.Repeat("x", 1001), "--input-max-size"},
		"elsewhere":      {"\x01s3://private/secret.txt", "--input-offload-path"},
		"our own blob":   {"\x01folder://blobs/termflow.documents/values/x", "--input-offload-path"},
		"lost blob":      {"\x01folder://blobs/articles/values/x", "missing"},
	}
	e.start(e.setInputs(func(o *router.Options) { o.MaxSize = 1000 }, articles))
	for id := range bad {
		e.produce(article(id, []byte("good")))
	}
	if documents := e.documents(); len(documents) != len(bad) {
		t.Fatalf("%d documents, want %d", len(documents), len(bad))
	}
	for id, record := range bad {
		e.produce(article(id, []byte(record.value)))
	}
	keyless := kafka.Record{Topic: articles, Value: []byte("text")}
	e.produce(keyless, keyless, article("a#row=1", []byte("text")), article("\x00key", []byte("text")), article("after", []byte("text")))

	const badKeys = 4
	documents, failures := e.documents(), e.failures()
	if len(documents) != 1 || documents["after"] == nil || len(failures) != len(bad)+badKeys || len(e.letters()) != len(failures) {
		t.Fatalf("documents %v, %d letters, failures %q", documents, len(e.letters()), failures)
	}
	for id, record := range bad {
		if !strings.Contains(failures[id], record.reason) {
			t.Errorf("%s failed with %q, want %q", id, failures[id], record.reason)
		}
		e.produce(article(id, nil))
	}
	if e.documents(); len(e.failures()) != badKeys {
		t.Errorf("deleting the documents left %q", e.failures())
	}
}

func TestAnExplicitFramingSettlesAnAmbiguousValue(t *testing.T) {
	for framing, want := range map[string]string{"bare": "aaaaaaaaaaaaaaaa", "codec": "aaaaaaaaaaaaaaa"} {
		t.Run(framing, func(t *testing.T) {
			e := newCluster(t)
			const schema = `{"type":"record","name":"R","fields":[{"name":"n","type":"int"},{"name":"text","type":"string"}]}`
			e.register(2, schema)
			e.register(0x202, `{"type":"record","name":"S","fields":[{"name":"n","type":"int"},{"name":"pad","type":{"type":"fixed","name":"F","size":1}},
				{"name":"text","type":{"type":"fixed","name":"G","size":15}}]}`)
			e.produce(article("a", e.avro(2, schema, map[string]any{"n": 1, "text": "aaaaaaaaaaaaaaaa"})))
			e.start(e.setInputs(func(o *router.Options) { o.Framing = framing }, articles+":avro"))
			if got := e.documents()["a"].GetText(); got != want {
				t.Errorf("got %q, want %q (%q)", got, want, e.failures())
			}
		})
	}
}

func TestBadMetadataFailsUntilAnotherRecordFollows(t *testing.T) {
	e := newCluster(t)
	metadata := func(id, value string) kafka.Record {
		return kafka.Record{Topic: e.Topic(topology.Metadata), Key: []byte(id), Value: []byte(value)}
	}
	ids := []string{"array", "broken", "huge"}
	for _, id := range ids {
		e.produce(article(id, []byte("text")), e.wrap(metadata(id, "{ \"a\": 1 }\n"), largemsg.Config{Threshold: largemsg.OffloadAll}))
	}
	e.start(e.setInputs(nil, articles))
	expect := func(want string, failing int) {
		t.Helper()
		documents := e.documents()
		differs := func(id string) bool {
			return documents[id] == nil || documents[id].GetDescription().GetMetadataJson() != want
		}
		if slices.ContainsFunc(ids, differs) || len(e.failures()) != failing {
			t.Fatalf("want %q and %d failures, got %v and %q", want, failing, documents, e.failures())
		}
	}
	expect(`{"a":1}`, 0)
	e.produce(metadata("array", "[1]"), metadata("broken", "{"), metadata("huge", `{"a":"`+strings.Repeat("x", router.MaxMetadataBytes)+`"}`))
	expect("", len(ids))
	for _, id := range ids {
		e.produce(e.wrap(metadata(id, `{"a":2}`), largemsg.Config{}))
	}
	expect(`{"a":2}`, 0)
}
