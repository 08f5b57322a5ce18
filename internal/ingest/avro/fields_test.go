package avro_test

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	hamba "github.com/hamba/avro/v2"
	"pgregory.net/rapid"

	"github.com/termflow/termflow/internal/ingest/avro"
)

var everyType = hamba.MustParse(`{"type":"record","name":"Every","fields":[
	{"name":"flag","type":"boolean"},
	{"name":"ratio","type":"float"},
	{"name":"weight","type":"double"},
	{"name":"nothing","type":"null"},
	{"name":"labels","type":{"type":"map","values":"string"}},
	{"name":"state","type":{"type":"enum","name":"State","symbols":["NEW","OLD"]}},
	{"name":"hash","type":{"type":"fixed","name":"Hash","size":2}},
	{"name":"next","type":["null",{"type":"record","name":"Link","fields":[{"name":"n","type":"int"},{"name":"next","type":["null","Link"]}]}]},
	{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},
	{"name":"day","type":{"type":"int","logicalType":"date"}},
	{"name":"lines","type":{"type":"array","items":"string"}},
	{"name":"body","aliases":["text"],"type":["null","string"]}]}`)

type link struct {
	N    int   `avro:"n"`
	Next *link `avro:"next"`
}

type every struct {
	Flag    bool              `avro:"flag"`
	Ratio   float32           `avro:"ratio"`
	Weight  float64           `avro:"weight"`
	Nothing any               `avro:"nothing"`
	Labels  map[string]string `avro:"labels"`
	State   string            `avro:"state"`
	Hash    [2]byte           `avro:"hash"`
	Next    *link             `avro:"next"`
	At      time.Time         `avro:"at"`
	Day     time.Time         `avro:"day"`
	Lines   []string          `avro:"lines"`
	Body    *string           `avro:"body"`
}

func TestFieldsReadsWhatTheLibraryWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, label := rapid.String().Draw(t, "text"), rapid.String().Draw(t, "label")
		written := every{
			Flag: true, Ratio: rapid.Float32().Draw(t, "ratio"), Weight: 1.5, Labels: map[string]string{"a": label, "b": "other"},
			State: "OLD", Next: &link{1, &link{-7, nil}}, At: time.UnixMilli(rapid.Int64Range(1, 1<<42).Draw(t, "at")),
			Day: time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC), Lines: rapid.SliceOfN(rapid.StringN(1, 9, -1), 0, 300).Draw(t, "lines"), Body: &text,
		}
		data, err := hamba.Marshal(everyType, written)
		if err != nil {
			t.Fatal(err)
		}
		want := map[string]string{
			"text": text, "body": text, "labels.a": label, "state": "OLD", "next.next.n": "-7", "weight": "1.5", "flag": "true",
			"nothing": "", "lines": strings.Join(written.Lines, "\n"),
		}
		paths := []string{"at", "day", "labels", "absent", "next.next.next.n"}
		for path := range want {
			paths = append(paths, path)
		}
		fields, err := avro.Fields(everyType, data, paths...)
		if err != nil || len(fields) != len(paths)-2 {
			t.Fatalf("%d fields of %d: %v", len(fields), len(paths), err)
		}
		for path, text := range want {
			if got := string(fields[path].Text); got != text {
				t.Errorf("%s is %q, want %q", path, got, text)
			}
		}
		if !fields["at"].Time.Equal(written.At) || !fields["day"].Time.Equal(written.Day) || !fields["labels"].Nested {
			t.Errorf("got %+v", fields)
		}
		if _, err := avro.Fields(everyType, data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")]); err == nil {
			t.Error("data that was cut short was accepted")
		}
		if _, err := avro.Fields(everyType, append(data, 0)); err == nil {
			t.Error("a byte too many was accepted")
		}
	})
}

func TestFieldsRefusesOutsizeClaims(t *testing.T) {
	huge := binary.AppendVarint(nil, 1<<60)
	for schema, data := range map[string][]byte{
		`"string"`:                        huge,
		`{"type":"array","items":"null"}`: huge,
		`["null","string"]`:               {4},
		`{"type":"record","name":"Loop","fields":[{"name":"next","type":["null","Loop"]}]}`: []byte(strings.Repeat("\x02", 5000) + "\x00"),
	} {
		if _, err := avro.Fields(hamba.MustParse(schema), data, ""); err == nil {
			t.Errorf("%s was accepted", schema)
		}
	}
}

func FuzzFields(f *testing.F) {
	seed, err := hamba.Marshal(everyType, every{State: "NEW", Lines: []string{"a", "b"}, Labels: map[string]string{"a": "b"}, Next: &link{}})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		before := string(data)
		fields, err := avro.Fields(everyType, data, "lines", "labels.a", "text")
		if object, _ := avro.JSON(everyType, data); err == nil && !json.Valid(object) {
			t.Fatalf("invalid JSON: %s", object)
		}
		if string(data) != before || len(fields["lines"].Text) > len(data) {
			t.Fatalf("the data was changed, or gave more text than it holds: %q", fields["lines"].Text)
		}
	})
}

func TestJSONKeepsTypesAndTheAliasAskedFor(t *testing.T) {
	text := `a "whale"`
	data, err := hamba.Marshal(everyType, every{
		Flag: true, Ratio: 0.1, Weight: math.NaN(), Labels: map[string]string{"a": "b"}, State: "OLD", Hash: [2]byte{0xff}, Next: &link{N: -7},
		At: time.UnixMilli(1706693400500), Day: time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC), Body: &text,
	})
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"flag":true,"ratio":0.1,"weight":null,"nothing":null,"labels":{"a":"b"},"state":"OLD","hash":null,"next":{"n":-7,"next":null},` +
		`"at":"2024-01-31T09:30:00.5Z","day":"2024-02-29","lines":[],"text":"a \"whale\""}`
	if got, err := avro.JSON(everyType, data, "text"); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	price := hamba.MustParse(`{"type":"bytes","logicalType":"decimal","precision":4,"scale":2}`)
	if got, err := avro.JSON(price, []byte{2, 0x83}); err != nil || string(got) != "-1.25" {
		t.Errorf("got %s, %v", got, err)
	}
}
