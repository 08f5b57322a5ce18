package external_test

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/termflow/termflow/internal/app/daemon/indexerd"
	"github.com/termflow/termflow/internal/app/daemon/loaderd"
	"github.com/termflow/termflow/internal/app/daemon/tfidfd"
	"github.com/termflow/termflow/internal/app/daemon/tokenizerd"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/search/elastic"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/internal/testkit/naive"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

const (
	olderSchema = `{"type":"record","name":"Document","namespace":"com.bakdata.kafka","fields":[{"name":"text","type":"string"}]}`
	newerSchema = `{"type":"record","name":"Document","namespace":"com.bakdata.kafka","fields":[
		{"name":"author","type":["null","string"],"default":null},{"name":"text","type":"string"}]}`
	// authorization is analyst:s3cret.
	authorization = "Basic YW5hbHlzdDpzM2NyZXQ="
)

type document struct {
	Topic  string  `json:"topic"`
	ID     string  `json:"id"`
	Text   *string `json:"text"`
	Schema string  `json:"schema,omitempty"`
	Codec  bool    `json:"codec"`
}

type transaction struct {
	Abort     bool       `json:"abort"`
	Documents []document `json:"documents"`
}

func transactions(texts, avro string) []transaction {
	large := strings.Repeat("leviathan leviathan of the deep sea ", 40_000) // 1.4 MB
	return []transaction{
		{Documents: []document{
			{texts, "moby", new("whale whale ship sea"), "", false},
			{texts, "harbour", new("ship harbour harbour anchor"), "", true},
			{texts, "draft", new("a draft that is deleted"), "", false},
			{avro, "typhoon", new("storm storm storm ship"), olderSchema, false},
			{avro, "island", new("island island treasure ship"), olderSchema, true},
		}},
		{Abort: true, Documents: []document{
			{texts, "ghost", new("phantom phantom ship"), "", false},
			{texts, "moby", new("aborted rewrite"), "", false},
			{avro, "typhoon", nil, "", false},
			{avro, "mirage", new("mirage sea"), newerSchema, true},
		}},
		{Documents: []document{
			{texts, "draft", nil, "", true},
			{avro, "nautilus", new("submarine submarine deep sea"), newerSchema, false},
			{avro, "leviathan", &large, newerSchema, true},
		}},
	}
}

func committed(transactions []transaction) *naive.Recount {
	texts := map[string]string{}
	for _, transaction := range transactions {
		for _, document := range transaction.Documents {
			if transaction.Abort {
				continue
			}
			if delete(texts, document.ID); document.Text != nil {
				texts[document.ID] = *document.Text
			}
		}
	}
	return naive.New(texts)
}

func TestJavaProducesInTransactionsAndConsumesTheExports(t *testing.T) {
	s := newSite(t)
	registry := srfake.New(srfake.WithAuth(authorization))
	t.Cleanup(registry.Close)
	texts, avro, theirs := s.prefix+"-texts", s.prefix+"-avro", "s3://"+s.bucket+"/theirs/"
	s.createTopics(kafka.TopicSpec{Name: texts, Partitions: 1}, kafka.TopicSpec{Name: avro, Partitions: 5})

	s.flags = append(s.flags, "--partitions", "2")
	signIn := []string{"--schema-registry", registry.URL(), "--schema-registry-username", "analyst", "--schema-registry-password", "s3cret"}
	s.serve(loaderd.Command(), append(signIn, "--input-topic", texts+","+avro, "--input-offload-path", theirs)...)
	s.serve(tokenizerd.Command(), "--analyzer", "plain")
	s.serve(tfidfd.Command(), append(signIn, "--analyzer", "plain", "--tolerance", "0", "--export", "top-terms,documents", "--export-format", "avro")...)
	s.serve(indexerd.Command(), "--elasticsearch", s.Elasticsearch)

	sent, began := transactions(texts, avro), time.Now().Truncate(time.Millisecond)
	s.java(map[string]any{"registry": registry.URL(), "authorization": authorization, "transactions": sent, "codec": map[string]string{
		"large.message.value.serde":          "org.apache.kafka.common.serialization.Serdes$ByteArraySerde",
		"large.message.base.path":            theirs,
		"large.message.s3.endpoint":          s.S3Endpoint,
		"large.message.s3.region":            "us-east-1",
		"large.message.s3.access.key":        s.S3AccessKey,
		"large.message.s3.secret.key":        s.S3SecretKey,
		"large.message.s3.path.style.access": "true",
	}}, new(any))

	// A commit's markers reach the log a moment after the producer is told.
	want := committed(sent)
	kafkatest.Eventually(t, "all six stages have seen the last transaction", func() bool {
		result := s.termflow("status", "--format", "jsonl", "--elasticsearch", s.Elasticsearch)
		status := clitest.Lines[corpus.Status](t, result.Stdout)[0]
		return status.Failed > 0 || status.Settled && status.Offloaded == 1 && status.Documents == int64(len(want.Documents)) &&
			status.Stages[len(status.Stages)-1].Name == "exporter"
	})
	metadata := kafka.Record{Topic: s.prefix + ".metadata", Key: []byte("moby"), Value: []byte(`{"author":"Melville","year":1851,"tags":["sea"],"editor":null}`)}
	s.must(s.kafka.Produce(s.ctx(), []kafka.Record{metadata}))
	s.termflow("status", "--wait", "--elasticsearch", s.Elasticsearch)
	s.expectIndex(want)

	var tables map[string]map[string]row
	topTerms, documents := s.prefix+".top-terms", s.prefix+".document-keywords"
	s.java(map[string]any{"registry": registry.URL(), "authorization": authorization, "consume": []string{topTerms, documents}}, &tables)
	s.expectTopTerms(tables[topTerms], want)
	s.expectDocuments(tables[documents], want, began)
}

// row is a record of either export, as Java has read it.
type row struct {
	Record string
	Fields struct {
		Term  string
		Score float64 `json:"tf_idf"`

		exporter.Document
	}
}

func (s *site) expectTopTerms(table map[string]row, want *naive.Recount) {
	s.t.Helper()
	for id := range want.Documents {
		got, best := table[id], want.Scores(id)[0]
		if got.Record != "com.bakdata.kafka.tfidf.TfIdfScore" || got.Fields.Term != best.Term || math.Abs(got.Fields.Score-best.Score) > 1e-9 {
			s.t.Errorf("Java read %+v for %s, want %+v", got, id, best)
		}
	}
	if len(table) != len(want.Documents) {
		s.t.Errorf("Java read %v", table)
	}
}

func (s *site) expectDocuments(table map[string]row, want *naive.Recount, sentAfter time.Time) {
	s.t.Helper()
	same := func(got exporter.Keyword, want naive.Keyword) bool {
		return got.Word == want.Term && got.Term == want.Term && int(got.Count) == want.Count && math.Abs(got.Score-want.Score) < 1e-9
	}
	for id := range want.Documents {
		got := table[id].Fields.Document
		timely := got.Time != nil && !got.Time.Before(sentAfter) && got.Time.Before(time.Now())
		if table[id].Record != "termflow.v1.DocumentKeywords" || got.ID != id || got.Title != id || !timely || !slices.EqualFunc(got.Keywords, want.Scores(id), same) {
			s.t.Errorf("Java read %+v for %s, want %+v", table[id], id, want.Scores(id))
		}
	}
	var metadata map[string]string
	s.must(json.Unmarshal(table["moby"].Fields.Metadata, &metadata))
	if len(table) != len(want.Documents) || !maps.Equal(metadata, map[string]string{"author": "Melville", "year": "1851", "tags": `["sea"]`}) {
		s.t.Errorf("Java read %d documents, and the metadata %v", len(table), metadata)
	}
}

func (s *site) expectIndex(want *naive.Recount) {
	s.t.Helper()
	options := config.Defaults[elastic.Options]()
	options.URLs = []string{s.Elasticsearch}
	index, err := elastic.Open(options, s.prefix)
	s.must(err)
	defer index.Close()
	published := map[string][]naive.Keyword{}
	for id := range want.Documents {
		detail, err := index.Get(s.ctx(), id)
		s.must(err)
		for _, k := range detail.Keywords {
			published[id] = append(published[id], naive.Keyword{Term: k.Term, Count: int(k.Count), DF: int(k.DF), Score: k.Score})
		}
	}
	s.must(want.Check(published, 10, 0))
	counts, err := index.Counts(s.ctx())
	if s.must(err); counts.Documents != int64(len(want.Documents)) {
		s.t.Errorf("the index has %+v, want %d documents", counts, len(want.Documents))
	}
}
