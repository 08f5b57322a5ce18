package router_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/testkit/clitest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// The tests here run the whole chain, as `termflow run` on a cluster.

func (e *cluster) run(fixture *clitest.Fixture, args ...string) {
	e.t.Helper()
	fixture.Do(append([]string{"run", "--brokers", e.broker.ListenAddrs()[0]}, args...)...)
}

func (e *cluster) withIndex(fixture *clitest.Fixture, use func(context.Context, search.Reader)) {
	e.t.Helper()
	options := config.Defaults[corpus.Options]()
	options.Local.Data, options.Kafka.Brokers = fixture.Data, e.broker.ListenAddrs()
	c, err := corpus.Connect(e.ctx(), options, e.Log, nil, false)
	e.must(err)
	e.must(c.Open(e.ctx()))
	defer func() { e.must(c.Close()) }()
	index, err := c.Index(e.ctx())
	e.must(err)
	use(e.ctx(), index)
}

func TestAFieldFromAFutureSchemaComesOutOfScores(t *testing.T) {
	e, fixture := newCluster(t), clitest.New(t)
	field := func(number protowire.Number, text string) []byte {
		return protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), text)
	}
	users, later := field(1042, "trace 7f3a"), field(77, "a later release's")
	document := &pb.Document{Text: "whale", Description: &pb.Description{MetadataJson: `{"from":"producer"}`}}
	document.ProtoReflect().SetUnknown(slices.Concat(later, users))
	value, err := proto.Marshal(document)
	e.must(err)
	e.produce(article("a", value))

	// Joining metadata republishes the document, by one path and then by another.
	for _, step := range []struct {
		metadata []byte
		want     string
	}{{nil, `{"from":"producer"}`}, {[]byte(`{"from":"table"}`), `{"from":"table"}`}, {nil, `{"from":"producer"}`}} {
		e.produce(kafka.Record{Topic: e.Topic(topology.Metadata), Key: []byte("a"), Value: step.metadata})
		e.run(fixture, "--input-topic", articles+":protobuf", "--no-index")
		e.must(e.Settings.Refresh(e.ctx()))
		scores := latest[pb.Scores](e, e.EpochTopic(1, topology.Scores))["a"]
		if got := scores.ProtoReflect().GetUnknown(); !bytes.Equal(got, users) || scores.GetDescription().GetMetadataJson() != step.want {
			t.Fatalf("scores has the unknown fields %q and %v; want %q and %s", got, scores, users, step.want)
		}
	}
}

// interleavings lists every way to merge two sequences, as strings of d and m.
func interleavings(documents, metadata int) []string {
	if documents == 0 || metadata == 0 {
		return []string{strings.Repeat("d", documents) + strings.Repeat("m", metadata)}
	}
	var all []string
	for _, rest := range interleavings(documents-1, metadata) {
		all = append(all, "d"+rest)
	}
	for _, rest := range interleavings(documents, metadata-1) {
		all = append(all, "m"+rest)
	}
	return all
}

// table is what the index should hold. An empty text or metadata means none.
type table struct{ texts, metadata map[string]string }

func (e *cluster) expectIndex(fixture *clitest.Fixture, when string, want table) {
	e.t.Helper()
	e.withIndex(fixture, func(ctx context.Context, index search.Reader) {
		var marked int64
		for id, text := range want.texts {
			got, err := index.Get(ctx, id)
			metadata := want.metadata[id]
			if text == "" {
				metadata = ""
			}
			if (err != nil) != (text == "") || got.Excerpt != text || string(got.Metadata) != metadata {
				e.t.Errorf("%s, %s is %q with %s (%v); want %q with %s", when, id, got.Excerpt, got.Metadata, err, text, metadata)
			}
			if strings.Contains(metadata, "Conrad") {
				marked++
			}
		}
		found, err := index.Search(ctx, search.Query{Selection: search.Selection{Metadata: []search.Field{{Name: "author", Value: "Conrad"}}}})
		if e.must(err); found.Total != marked {
			e.t.Errorf("%s, the filter finds %d documents, want %d", when, found.Total, marked)
		}
	})
}

// expectAfterDiskLoss publishes every document again from the topics alone, into a new index.
func (e *cluster) expectAfterDiskLoss(fixture *clitest.Fixture, want table, args ...string) {
	e.t.Helper()
	e.must(os.RemoveAll(fixture.Data))
	e.must(e.Requests.Reload(e.ctx(), slices.Collect(maps.Keys(want.texts))))
	e.run(fixture, args...)
	e.expectIndex(fixture, "after an empty disk", want)
	fixture.Do("verify", "--brokers", e.broker.ListenAddrs()[0])
}

func TestDocumentsAndMetadataGiveTheSameIndexInEveryOrder(t *testing.T) {
	e, fixture := newCluster(t), clitest.New(t)
	texts, metadata := []string{"first", "", "second"}, []string{`{"author":"Melville"}`, "", `{"author":"Conrad"}`}
	orders := interleavings(len(texts), len(metadata))
	want := table{map[string]string{}, map[string]string{}}
	args := []string{fixture.Docs, "--input-topic", articles, "--text-field", "text", "--id-field", "id"}
	orNil := func(text string) []byte { return append([]byte(nil), text...) }

	// Each order has a foreign document, a file and a row. The chain settles between steps.
	for step := range len(texts) + len(metadata) {
		rows := []string{"id,text"}
		for _, order := range orders {
			ids := []string{order, fixture.ID(order + ".txt"), record.RowID(fixture.ID("rows.csv"), order)}
			nth := strings.Count(order[:step], order[step:step+1])
			for _, id := range ids {
				if order[step] == 'd' {
					want.texts[id] = texts[nth]
					continue
				}
				want.metadata[id] = metadata[nth]
				e.produce(kafka.Record{Topic: e.Topic(topology.Metadata), Key: []byte(id), Value: orNil(metadata[nth])})
			}
			if order[step] == 'd' {
				e.produce(article(order, orNil(texts[nth])))
				if fixture.Write(order+".txt", texts[nth]); texts[nth] == "" {
					fixture.Remove(order + ".txt")
				}
			}
			if text := want.texts[order]; text != "" {
				rows = append(rows, order+","+text)
			}
		}
		fixture.Write("rows.csv", strings.Join(rows, "\n")+"\n")
		if step%2 == 1 {
			e.must(os.RemoveAll(filepath.Join(fixture.Data, "cache")))
		}
		e.run(fixture, args...)
		e.expectIndex(fixture, fmt.Sprint("after step ", step), want)
	}
	e.expectAfterDiskLoss(fixture, want, args...)
}

func permutations(n int) [][]int {
	if n == 0 {
		return [][]int{nil}
	}
	var all [][]int
	for _, rest := range permutations(n - 1) {
		for at := range n {
			all = append(all, slices.Insert(slices.Clone(rest), at, n-1))
		}
	}
	return all
}

// A paused router may write its copies at any later time, and again.
func TestCopiesGiveTheSameIndexInEveryOrder(t *testing.T) {
	e, fixture := newCluster(t), clitest.New(t)
	origin := func(offset int64) *pb.Origin { return &pb.Origin{Log: "log", Offset: offset} }
	copies := []*pb.Copy{
		{Kind: pb.Kind_KIND_DOCUMENT, Origin: origin(1), Document: &pb.Document{Text: "old"}},
		{Kind: pb.Kind_KIND_DOCUMENT, Origin: origin(2)},
		{Kind: pb.Kind_KIND_DOCUMENT, Origin: origin(3), Document: &pb.Document{Text: "new"}},
		{Kind: pb.Kind_KIND_METADATA, Origin: origin(1), MetadataJson: `{"author":"Melville"}`},
		{Kind: pb.Kind_KIND_METADATA, Origin: origin(2), MetadataJson: `{"author":"Conrad"}`},
	}
	want := table{map[string]string{}, map[string]string{}}
	for step := range len(copies) + 1 { // the last step repeats the first
		var records []kafka.Record
		for _, order := range permutations(len(copies)) {
			copied := proto.CloneOf(copies[order[step%len(copies)]])
			copied.Id = fmt.Sprint(order)
			want.texts[copied.GetId()], want.metadata[copied.GetId()] = "new", `{"author":"Conrad"}`
			rec := kafka.Record{Topic: e.Topic(topology.Inbox), Partition: record.PartitionOf(copied.GetId(), e.Settings.Partitions()), Key: record.CopyKey(copied)}
			e.must(e.Payloads.SetMessage(e.ctx(), &rec, copied))
			records = append(records, rec)
		}
		e.produce(records...)
		e.run(fixture, "--input-topic", articles)
		e.broker.Compact()
		e.must(os.RemoveAll(filepath.Join(fixture.Data, "cache")))
	}
	e.expectIndex(fixture, "at the end", want)
	e.expectAfterDiskLoss(fixture, want, "--input-topic", articles)
}

func TestAPlantedTermTrendsInItsWeekAlone(t *testing.T) {
	e, fixture := newCluster(t), clitest.New(t)
	const weeks, planted, term = 4, 1, "kraken"
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	words := strings.Fields("harbour anchor voyage cargo sailor compass island storm")
	var late, deletions []kafka.Record
	for day := range 7 * weeks {
		at := start.AddDate(0, 0, day)
		text := "the " + words[day%len(words)] + " and the " + words[day*3%len(words)]
		e.produce(article(fmt.Sprint("log-", day), e.json(map[string]any{"text": text, "at": at})))
		if id := fmt.Sprint("sighting-", day); day/7 == planted {
			late = append(late, article(id, e.json(map[string]any{"text": text + " and the " + term, "at": at})))
			deletions = append(deletions, article(id, nil))
		}
	}
	expect := func(trendsIn int) {
		t.Helper()
		e.run(fixture, "--input-topic", articles, "--input-time-field", "at")
		e.withIndex(fixture, func(ctx context.Context, index search.Reader) {
			for week := range weeks {
				window := search.Selection{Since: start.AddDate(0, 0, 7*week), Until: start.AddDate(0, 0, 7*week+7)}
				contrast, err := index.Compare(ctx, search.Comparison{Group: window})
				e.must(err)
				trends := contrast.Groups[0]
				rank := slices.IndexFunc(trends.Terms, func(trend standout.Term) bool { return trend.Term == term })
				if trends.Documents < 7 || week == trendsIn && rank != 0 || week != trendsIn && rank >= 0 {
					t.Errorf("week %d: %s has rank %d in %+v", week, term, rank, trends)
				}
			}
		})
	}
	e.produce(late...)
	expect(planted)
	e.produce(deletions...)
	expect(-1)
}

func TestTheCommandsKnowAForeignRecordThatFailed(t *testing.T) {
	e, fixture := newCluster(t), clitest.New(t)
	at := func(args ...string) []string { return append(args, "--brokers", e.broker.ListenAddrs()[0]) }
	e.produce(article("a", []byte(`{"body":"whale"}`)))
	fixture.Expect(command.WrongUsage, "run", "--input-topic", articles)
	fixture.Expect(command.Failed, at("run", "--input-topic", "mistyped")...)
	if said := fixture.Expect(command.SomeFailed, at("run", "--input-topic", articles)...).Stderr; !strings.Contains(said, `a: the record has no field "text"`) {
		t.Errorf("run said %q", said)
	}
	mended := at("run", "--input-topic", articles, "--input-text-field", "body")
	fixture.Expect(command.SomeFailed, mended...)
	fixture.Do(at("dead-letters", "retry")...)
	if printed := fixture.Do(mended...).Stdout; !strings.Contains(printed, "whale") {
		t.Errorf("after the retry, run printed %q", printed)
	}

	fixture.Do(at("reset", "--yes")...)
	if cluster, err := e.Kafka.Describe(e.ctx()); err != nil || len(cluster.Topics) != 1 || cluster.Topics[articles].Partitions == 0 {
		t.Errorf("reset left %v (%v), want only the producer's topic", cluster.Topics, err)
	}
}
