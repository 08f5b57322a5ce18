package push

import (
	"encoding/json"
	"errors"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
)

func wantObject(t *testing.T, metadata string) {
	t.Helper()
	if metadata != "" && json.Unmarshal([]byte(metadata), new(map[string]json.RawMessage)) != nil {
		t.Errorf("the metadata %q is no JSON object", metadata)
	}
}

// What is confirmed must be fit for every later stage, and what is not must be the sender's fault.
func FuzzLines(f *testing.F) {
	f.Add([]byte(`{"id":1,"text":"a\u0000\ud800","title":" b ","time":1700000000,"metadata":{"c":[1,{"d":null}]},"e":NaN}` + "\n" + `{"id":"f","delete":true}`))
	f.Add([]byte("id;text;delete\na;caf\xe9;\n"))
	w := &Writer{corpus: &corpus.Corpus{Pipeline: &pipeline.Pipeline{Settings: &settings.Store{}}}}
	f.Fuzz(func(t *testing.T, data []byte) {
		changes, err := w.ReadLines(data)
		if err != nil && !errors.As(err, new(*RefusedError)) {
			t.Fatal(err)
		}
		for _, change := range changes {
			_, err := proto.Marshal(change.content)
			description := change.content.GetDocument().GetDescription()
			if err := errors.Join(err, record.CheckID(change.ID)); err != nil || description != nil && !description.GetTime().IsValid() {
				t.Errorf("%v cannot be stored: %v", change.content, err)
			}
			wantObject(t, description.GetMetadataJson())
		}
	})
}

func FuzzParameters(f *testing.F) {
	f.Add("2026-01-02T10:00:00 02:00", `a="b"`, `{"a":1, "":[], "c":"\ud800"}`)
	f.Fuzz(func(t *testing.T, at, first, second string) {
		if got, err := parseFields("", at, []string{first, second}); err == nil {
			wantObject(t, got.metadata)
		}
	})
}
