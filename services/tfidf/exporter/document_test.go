package exporter_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

// history returns the values of the documents' export by id, oldest first, with "" for a tombstone.
func (r *rig) history() map[string][]string {
	r.t.Helper()
	values := map[string][]string{}
	r.must(r.Records.ReadAll(r.ctx(), r.Topic(topology.DocumentKeywords), func(record kafka.Record) error {
		values[string(record.Key)] = append(values[string(record.Key)], string(record.Value))
		return nil
	}))
	return values
}

func (r *rig) last(name string) string {
	r.t.Helper()
	values := r.history()[r.fixture.ID(name)]
	if len(values) == 0 {
		r.t.Fatalf("%s was never exported", name)
	}
	return values[len(values)-1]
}

func (r *rig) document(name string) (document exporter.Document) {
	r.t.Helper()
	r.must(json.Unmarshal([]byte(r.last(name)), &document))
	return document
}

func (r *rig) setMetadata(name, fields string) {
	r.t.Helper()
	rec := r.late(topology.Metadata, name, []byte(fields))
	r.must(r.Kafka.Produce(r.ctx(), []kafka.Record{rec}))
}

func TestADocumentsRecordFollowsWhatLeavesItsScoresAlone(t *testing.T) {
	r := newRig(t)
	const name = "tax/log.jsonl#row=1"
	write := func(title, day, text string) {
		r.fixture.Write("tax/log.jsonl", fmt.Sprintf(`{"id":"1","name":%q,"day":%q,"text":%q}`+"\n", title, day, text))
	}
	run := func(args ...string) {
		r.termflow(command.Done, append(args, "run", r.fixture.Docs, "--no-index", "--language", "en", "--tf", "raw", "--tolerance", "0", "--top", "1",
			"--text-field", "text", "--id-field", "id", "--title-field", "name", "--time-field", "day")...)
	}
	write("The", "2024-03-04", "The invoices and the invoices")
	run()
	run("--export", "Documents")
	want := `{"id":"` + r.fixture.ID(name) + `","path":"tax/log.jsonl","title":"The","type":"jsonl","language":"en","time":"2024-03-04T00:00:00Z",` +
		`"metadata":{},"keywords":[{"word":"invoices","term":"invoic","count":2,"score":3.2188758248682006}],"phrases":[],"truncated":false}`

	for _, step := range []struct {
		old, new string
		change   func()
	}{
		{"", "", func() {}},
		{`"The"`, `"That"`, func() { write("That", "2024-03-04", "The invoices and the invoices") }},
		{`"2024-03-04T00:00:00Z"`, "null", func() { write("That", "", "The invoices and the invoices") }},
		{`"invoices"`, `"invoicing"`, func() { write("That", "", "The invoicing and the invoicing") }},
		{"{}", `{"team":"R&D","year":2024}`, func() { r.setMetadata(name, `{"team": "R&D", "year": 2024}`) }},
	} {
		step.change()
		run()
		if want = strings.Replace(want, step.old, step.new, 1); r.last(name) != want {
			t.Fatalf("got  %s\nwant %s", r.last(name), want)
		}
	}
	if got := r.last("empty.txt"); !strings.Contains(got, `"title":"empty.txt"`) || !strings.Contains(got, `"keywords":[]`) {
		t.Errorf("a document without keywords has %q", got)
	}
	r.fixture.Remove("tax/log.jsonl")
	if run(); r.last(name) != "" {
		t.Errorf("a deleted document has %s", r.last(name))
	}
}

func TestARebuildExportsEachDocumentOnceAndNoneOfItsPast(t *testing.T) {
	r := newRig(t)
	r.run("--export", "documents")
	r.fixture.Remove("a.txt")
	r.run()
	r.fixture.Write("a.txt", "Moby Dick is back. Moby Dick is white.")
	r.run()
	before := r.history()

	r.run("--phrases", "--batch-records", "1") // so that no batch hides a version
	for id, values := range r.history() {
		if added := values[len(before[id]):]; len(added) != 1 || added[0] == "" {
			t.Errorf("the rebuild wrote %q for %s", added, id)
		}
	}
	if phrases := r.document("a.txt").Phrases; !slices.ContainsFunc(phrases, func(k exporter.Keyword) bool { return k.Word == "Moby Dick" }) {
		t.Errorf("the phrases are %v", phrases)
	}
}

func TestAnEpochThatIsActiveBeforeItHasCaughtUpDeletesNothing(t *testing.T) {
	r := newRig(t)
	r.run("--export", "documents")
	active, _ := r.Settings.Active()
	epoch, err := r.Settings.BeginRebuild(r.ctx(), active.Analysis, nil)
	r.must(err)
	r.must(r.Settings.Promote(r.ctx(), epoch.Number))

	stop := kafkatest.Run(t, r.Pipeline, exporter.Service(r.Pipeline))
	kafkatest.Eventually(t, "the exporter has taken the topic over", func() bool {
		report, err := r.Progress.MeasureStages(r.ctx(), r.EpochStage(epoch.Number, topology.Exporter(r.Settings.Definition().GetExport())))
		return err == nil && report.Lag() == 0
	})
	r.must(stop())
	r.run()
	for id, values := range r.history() {
		if slices.Contains(values, "") {
			t.Errorf("%s was deleted: %q", id, values)
		}
	}
}

func TestAStaleDocumentIsCorrectedWithoutItsSource(t *testing.T) {
	r := newRig(t)
	r.run("--export", "documents")
	staleA, staleC := r.last("a.txt"), r.last("c.txt")
	r.fixture.Write("a.txt", "lighthouse")
	r.fixture.Remove("c.txt")
	r.run()
	want, requests := []string{r.last("a.txt"), r.last("b.txt"), ""}, r.length(topology.Sources)

	role := topology.DocumentKeywords
	r.must(r.Kafka.Produce(r.ctx(), []kafka.Record{r.late(role, "a.txt", []byte(staleA)), r.late(role, "b.txt", nil), r.late(role, "c.txt", []byte(staleC))}))
	r.run()
	if got := []string{r.last("a.txt"), r.last("b.txt"), r.last("c.txt")}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if reloads := r.length(topology.Sources) - requests; reloads > 0 {
		t.Errorf("it took %d reloads", reloads)
	}
}

func TestTheBestKeywordsAndTheLargestMetadataFitARecord(t *testing.T) {
	r := newRig(t)
	words := []string{"best", "best"}
	for i := range 20_000 {
		words = append(words, fmt.Sprint("word", i))
	}
	r.fixture.Write("book.txt", strings.Join(words, " "))
	fields := `{"note":"` + strings.Repeat("<", 64<<10-11) + `"}`
	r.setMetadata("book.txt", fields)
	r.run("--export", "documents", "--top", "0")

	book := r.document("book.txt")
	if size := len(r.last("book.txt")); !book.Truncated || book.Keywords[0].Word != "best" || string(book.Metadata) != fields || size < kafka.MaxRecordBytes*9/10 {
		t.Errorf("the record has %d bytes, %d of metadata and %d keywords; truncated is %v", size, len(book.Metadata), len(book.Keywords), book.Truncated)
	}
	if r.document("a.txt").Truncated {
		t.Error("a short document is truncated")
	}
}

func TestADocumentThatCannotFitIsDeadLettered(t *testing.T) {
	r := newRig(t)
	r.must(r.Kafka.CreateTopics(r.ctx(), []kafka.TopicSpec{{Name: "theirs", Partitions: 1, Replication: 1}}))
	value, err := proto.Marshal(&pb.Document{Text: "whale", Path: strings.Repeat("\x01", 200_000)})
	r.must(err)
	r.must(r.Kafka.Produce(r.ctx(), []kafka.Record{{Topic: "theirs", Key: []byte("odd"), Value: value}}))
	result := r.termflow(command.SomeFailed, "run", r.fixture.Docs, "--no-index", "--export", "documents", "--input-topic", "theirs:protobuf")
	if !strings.Contains(result.Stderr, "shorten its title, path or metadata") || r.last("a.txt") == "" {
		t.Errorf("the run says:\n%s", result.Stderr)
	}
}
