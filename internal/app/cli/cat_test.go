package cli_test

import (
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	op "github.com/termflow/termflow/internal/testkit/admintest"
)

func TestCatDecodesEveryKindOfRecord(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--offload-threshold", "0", "--no-index")
	tamperWith(t, d, func(c *corpus.Corpus) {
		op.Must(t, c.Pipeline.Kafka.Produce(t.Context(), []kafka.Record{
			{Topic: c.Pipeline.Topic(topology.Documents), Key: []byte("gone")},
			{Topic: c.Pipeline.Topic(topology.Documents), Key: []byte("junk"), Value: []byte{0, 0xff}},
			{Topic: c.Pipeline.Topic(topology.Metadata), Key: []byte("x"), Value: []byte("{\n\"year\": 1851}")},
			{Topic: c.Pipeline.Topic(topology.Sources), Value: []byte("s3://bucket/\x1b[2J")},
		}))
	})
	for topic, parts := range map[string][]string{
		"termflow.documents":   {`"offloaded":"folder://`, `"text":"whale whale ship"`, `"key":"gone","value":null`, `{"base64":"AP8="},"error":"not a termflow.v1.Document`},
		"term-counts":          {`{"term":"whale","word":"whale","count":2}`},
		"document-frequencies": {`"sequence":0`, `"whale":1`},
		"scores":               {`"corpus_size":3`, `"score":1.0986122886681`},
		"manifest":             {`"outcome":"OUTCOME_LOADED"`},
		"settings":             {`"analyzer":"plain"`, `"topic_ids":{`},
		"metadata":             {`"value":{"year":1851}`},
		"sources":              {`"force":false`, `"value":"s3://bucket/\u001b[2J"`},
	} {
		op.Mentions(t, d.Do("cat", topic).Stdout, parts...)
	}
	for _, flags := range [][]string{{"--limit", "1"}, {"--key", d.ID("b.txt")}} {
		if out := d.Do(append([]string{"cat", "documents", "--format", "csv"}, flags...)...).Stdout; strings.Count(out, "\n") != 2 {
			t.Errorf("%v prints more or less than a header and a record:\n%s", flags, out)
		}
	}
	op.Mentions(t, d.Expect(command.WrongUsage, "cat", "nope").Stderr, "term-counts")
}
