package router

import (
	"strings"
	"testing"
	"time"

	hamba "github.com/hamba/avro/v2"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

var written = time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC)

func loggedRoute(text string, metadata ...string) (*route, *observer.ObservedLogs) {
	core, logs := observer.New(zap.WarnLevel)
	input := &pb.Input{Format: auto, TextField: text, TitleField: "title", TimeField: "at", MetadataFields: metadata}
	return &route{Router: &Router{pipeline: &pipeline.Pipeline{Environment: pipeline.Environment{Log: zap.New(core)}}}, kind: pb.Kind_KIND_DOCUMENT, input: input}, logs
}

func filled(t *testing.T, r *route, value string) *pb.Document {
	t.Helper()
	copied := &pb.Copy{Id: "a"}
	if err := r.fill(t.Context(), copied, kafka.Record{Time: written}, [][]byte{[]byte(value)}); err != nil {
		t.Fatal(err)
	}
	return copied.GetDocument()
}

func TestARecordsTextIsItsTitleAndItsTextFields(t *testing.T) {
	for _, c := range []struct{ fields, value, want string }{
		{"b,absent,a", `{"a":"one","b":"two","title":"Count"}`, "Count\n\ntwo\n\none"},
		{"a,title", `{"a":"one","title":"Count"}`, "one\n\nCount"},
		{"a", `{"a":"Count to one","title":"Count"}`, "Count to one"},
		{"a, b", `{"a":"no","a, b":"yes"}`, "yes"},
	} {
		r, _ := loggedRoute(c.fields)
		if got := filled(t, r, c.value).GetText(); got != c.want {
			t.Errorf("%s of %s: got %q, want %q", c.fields, c.value, got, c.want)
		}
	}
}

func TestWhatARecordLosesIsLoggedAndItsTextStays(t *testing.T) {
	for _, c := range []struct{ fields, metadata, want, warning string }{
		{`"year":1851,"tags":["a"],"gap":null,"at":"N/A"`, "*", `{"tags":["a"],"year":1851}`, ""},
		{`"by":{"name":"Ann"},"at":"01/02/2024"`, "by.name", `{"by.name":"Ann"}`, "day or its month first"},
		{`"by":"Ann","html":"` + strings.Repeat("x", MaxMetadataBytes) + `"`, "*", `{"by":"Ann"}`, `with "html", the metadata is over the limit`},
		{`"author":"Ann"`, "writer", "", `no field "writer" (found "author", "text")`},
	} {
		r, logs := loggedRoute("text", c.metadata)
		got := filled(t, r, `{"text":"whale",`+c.fields+`}`)
		if d := got.GetDescription(); got.GetText() != "whale" || d.GetMetadataJson() != c.want || !d.GetTime().AsTime().Equal(written) {
			t.Errorf("%.50s: got %v, want %s", c.fields, got, c.want)
		}
		warning := ""
		for _, entry := range logs.All() {
			warning, _ = entry.ContextMap()["error"].(string)
		}
		if !strings.Contains(warning, c.warning) || c.warning == "" && warning != "" {
			t.Errorf("%.50s: logged %q, want %q", c.fields, warning, c.warning)
		}
	}
}

func TestARepeatedFaultDoesNotFloodTheLog(t *testing.T) {
	r, logs := loggedRoute("text")
	for range 100 {
		filled(t, r, `{"text":"whale","at":"soon"}`)
	}
	if logs.Len() != 10 {
		t.Errorf("logged %d warnings", logs.Len())
	}
}

func TestAvroFieldsBecomeMetadataWithTheirTypes(t *testing.T) {
	schema := hamba.MustParse(`{"type":"record","name":"R","fields":[{"name":"body","aliases":["text"],"type":"string"},{"name":"views","type":"long"},
		{"name":"day","type":{"type":"int","logicalType":"date"}},{"name":"tags","type":{"type":"array","items":"string"}},{"name":"gap","type":["null","string"]}]}`)
	data, err := hamba.Marshal(schema, map[string]any{"body": "whale", "views": int64(9), "day": written, "tags": []string{"sea"}, "gap": nil})
	if err != nil {
		t.Fatal(err)
	}
	r, _ := loggedRoute("text", "*")
	found, err := readAvro(schema, data, r.names())
	if got, want := r.metadataOf("a", found), `{"day":"2025-06-01","tags":["sea"],"views":9}`; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestMetadataFieldsNeedRowsOrATopic(t *testing.T) {
	files := extract.Options{MetadataFields: []string{"author"}}
	options := Options{Format: auto, TextFields: []string{"a", "b"}}
	if _, err := options.Inputs(avro.Options{}, files); err == nil || !strings.Contains(err.Error(), "--text-field or --input-topic") {
		t.Errorf("got %v, want advice", err)
	}
	options.Topics = []string{"articles"}
	inputs, err := options.Inputs(avro.Options{}, files)
	if err != nil || files.Validate() != nil || inputs[0].GetMetadataFields()[0] != "author" || inputs[0].GetTextField() != "a,b" {
		t.Errorf("got %v, %v", inputs, err)
	}
}

func TestNumbersInMetadataStayAsTheyWereWritten(t *testing.T) {
	const fields = `"a":1.50,"b":"007","c":[1e3],"d":{"e":12345678901234567890},"f":1000000`
	r, _ := loggedRoute("text", "*")
	if got := filled(t, r, `{"text":"whale",`+fields+`}`).GetDescription().GetMetadataJson(); got != "{"+fields+"}" {
		t.Errorf("of a document: %s", got)
	}
	if got, err := CheckMetadata([]byte("{ " + fields + " }")); got != "{"+fields+"}" {
		t.Errorf("of the metadata topic: %s, %v", got, err)
	}
}
