package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/search"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// harbourFixture returns a fixture whose three documents are loaded.
func harbourFixture(t *testing.T, flags ...string) *clitest.Fixture {
	t.Helper()
	d := clitest.New(t)
	d.Write("a.txt", "whale whale ship")
	d.Write("b.txt", "ship harbour anchor")
	d.Write("sub/c.txt", "anchor chain harbour")
	d.Do(slices.Concat([]string{"run", d.Docs, "--analyzer", "plain", "--partitions", "2"}, flags)...)
	return d
}

// tamperWith opens a fixture's corpus as another process would.
func tamperWith(t *testing.T, d *clitest.Fixture, tamper func(*corpus.Corpus)) {
	t.Helper()
	options := config.Defaults[corpus.Options]()
	options.Local.Data = d.Data
	c, err := corpus.Connect(t.Context(), options, zap.NewNop(), nil, false)
	op.Must(t, err)
	op.Must(t, c.Open(t.Context()))
	defer func() { op.Must(t, c.Close()) }()
	tamper(c)
}

func writeToIndex(t *testing.T, c *corpus.Corpus, ops ...search.Op) {
	t.Helper()
	index, err := c.Index(t.Context())
	op.Must(t, err)
	outcomes, err := index.Write(t.Context(), 1, ops)
	op.Must(t, err)
	for _, outcome := range outcomes {
		op.Must(t, outcome.Err)
	}
}

func indexEntry(t *testing.T, c *corpus.Corpus, kind search.Kind, id string) (found search.Entry) {
	t.Helper()
	index, err := c.Index(t.Context())
	op.Must(t, err)
	op.Must(t, index.Scan(t.Context(), 1, kind, func(entry search.Entry) error {
		if entry.ID == id {
			found = entry
		}
		return nil
	}))
	return found
}

func TestVerifyNamesDamageAndRepairMendsIt(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--offload-threshold", "0")
	op.Mentions(t, d.Do("verify").Stderr, "Recounted 3 of 3 documents, with 5 terms: no differences")
	var want []string
	tamperWith(t, d, func(c *corpus.Corpus) {
		want = op.LoseShares(t, c.Pipeline)
		text, keywords := indexEntry(t, c, search.KindDocuments, d.ID("a.txt")), indexEntry(t, c, search.KindKeywords, d.ID("b.txt"))
		keywords.Keywords[0].DF += 40 // which leaves every score within the tolerance
		counts := indexEntry(t, c, search.KindVectors, d.ID("b.txt"))
		counts.Vector.Terms[0].Count++
		writeToIndex(t, c,
			search.Op{Version: counts.Version + 50, Vector: counts.Vector},
			search.Op{Version: 200, Delete: &search.Deletion{Kind: search.KindVectors, ID: d.ID("a.txt")}},
			search.Op{Version: 7, Vector: &search.Vector{Header: search.Header{ID: "ghost"}}},
			search.Op{Version: text.Version + 50, Document: &search.Document{Header: text.Header, Text: "graffiti"}},
			search.Op{Version: keywords.Version + 50, Keywords: &search.Keywords{Header: keywords.Header, N: keywords.N, Keywords: keywords.Keywords}},
			search.Op{Version: 200, Delete: &search.Deletion{Kind: search.KindDocuments, ID: d.ID("sub/c.txt")}},
			search.Op{Version: 7, Document: &search.Document{Header: search.Header{ID: "ghost"}, Text: "boo"}},
		)
	})
	want = append(want,
		"documents-index "+d.ID("a.txt"), "documents-index "+d.ID("sub/c.txt"),
		"documents-index ghost",
		"vectors-index "+d.ID("a.txt"), "vectors-index "+d.ID("b.txt"), "vectors-index ghost", "keywords-index "+d.ID("b.txt"),
	)
	if found := op.Differences(t, d.Expect(command.Failed, "verify", "--format", "jsonl").Stdout); !slices.Equal(found, want) {
		t.Fatalf("verify found %q, want %q", found, want)
	}
	op.Mentions(t, d.Do("verify", "--repair").Stderr, "Repaired 13 differences")
	d.Do("verify")
	op.Mentions(t, d.Do("status", "--format", "jsonl").Stdout, `"epoch":1`, `"documents":3`, `"failed":0`)
}

func TestVerifyJudgesEachKeyByItsLastRecord(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--no-index")
	a, b, c := d.ID("a.txt"), d.ID("b.txt"), d.ID("sub/c.txt")
	tamperWith(t, d, func(opened *corpus.Corpus) {
		for _, role := range []topology.Role{topology.TermCounts, topology.Scores} {
			topic := opened.Pipeline.Topic(role)
			written := func(id string, value []byte) kafka.Record {
				return kafka.Record{Topic: topic, Partition: record.PartitionOf(id, 2), Key: []byte(id), Value: value}
			}
			junk, misplaced := []byte{0, 0xff}, written(c, []byte{0})
			misplaced.Partition = 1 - misplaced.Partition
			op.Must(t, opened.Pipeline.Kafka.Produce(t.Context(), []kafka.Record{
				written(a, junk), written(b, nil), misplaced, written("ghost", junk), written("gone", junk), written("gone", nil),
			}))
		}
	})
	found := d.Expect(command.Failed, "verify", "--format", "csv").Stdout
	for place, message := range map[string]string{"term-counts": "TermCounts", "scores": "Scores"} {
		op.Mentions(t, strings.ReplaceAll(found, `"`, ""),
			place+","+a+",false,unreadable: not a termflow.v1."+message, place+","+b+",false,missing",
			place+","+c+",false,also in partition", place+",ghost,false,present, though")
	}
	if rows := strings.Count(found, ",false,"); rows != 8 {
		t.Errorf("verify found %d differences, want 8:\n%s", rows, found)
	}
}

func TestRepairRebuildsWhatNoWriteCanMend(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t)
	tamperWith(t, d, func(c *corpus.Corpus) {
		entry := indexEntry(t, c, search.KindDocuments, d.ID("a.txt"))
		writeToIndex(t, c, search.Op{Version: 1 << 40, Document: &search.Document{Header: entry.Header, Text: d.Texts[entry.ID]}})
	})
	repaired := d.Do("verify", "--repair")
	op.Mentions(t, repaired.Stdout+repaired.Stderr, "its next update would be ignored", "Rebuilding")

	op.Must(t, os.RemoveAll(filepath.Join(d.Data, "index")))
	op.Mentions(t, d.Expect(command.Failed, "verify").Stdout, "an index is lost")
	op.Must(t, os.RemoveAll(filepath.Join(d.Data, "index")))
	d.Do("rebuild")
	op.Mentions(t, d.Do("search", "whale").Stdout, "a.txt")
}

func TestVerifyFollowsTheSourcesNamed(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--phrases", "--norm", "l2", "--tolerance", "0")
	d.Write("a.txt", "squid squid ship")
	d.Write("new.txt", "lantern")
	d.Remove("b.txt")
	op.Mentions(t, d.Do("verify", filepath.Join(d.Docs, "sub")).Stderr, "Recounted 1 of 3 documents")
	op.Names(t, d.Expect(command.Failed, "verify", "--format", "jsonl").Stdout,
		"term-counts "+d.ID("a.txt"), "term-counts "+d.ID("new.txt"), "term-counts "+d.ID("b.txt"), "frequencies squid",
		"frequencies whale", "scores "+d.ID("sub/c.txt"), "documents-index "+d.ID("b.txt"), "keywords-index "+d.ID("new.txt"))
	d.Do("verify", "--repair")
	op.Mentions(t, d.Do("scan", "--format", "jsonl").Stdout, `"changed":0,"deleted":0`)
}

func TestVerifyDeletesNothingForASourceThatIsGoneOrEmpty(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--no-index")
	op.Must(t, os.RemoveAll(d.Docs))
	for range 2 {
		result := d.Expect(command.Failed, "verify", "--repair")
		op.Mentions(t, result.Stderr, "not checked", "Recounted 0 of 3 documents", "no differences")
		op.Must(t, os.MkdirAll(d.Docs, 0o700))
	}
}

func TestVerifyTakesTheNewestCopiesAndSaysWhenUnsettled(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t)
	origin := func(offset int64) *pb.Origin {
		return &pb.Origin{Log: "theirs", Offset: offset, Time: timestamppb.Now()}
	}
	tamperWith(t, d, func(c *corpus.Corpus) {
		for _, sent := range []*pb.Copy{
			{Id: "ticket-1", Kind: pb.Kind_KIND_DOCUMENT, Origin: origin(2), Document: &pb.Document{Text: "newer lantern"}},
			{Id: "ticket-1", Kind: pb.Kind_KIND_DOCUMENT, Origin: origin(1), Document: &pb.Document{Text: "older"}},
			{Id: d.ID("a.txt"), Kind: pb.Kind_KIND_METADATA, Origin: origin(3), MetadataJson: `{"author":"Melville"}`},
		} {
			rec := kafka.Record{Topic: c.Pipeline.Topic(topology.Inbox), Partition: record.PartitionOf(sent.GetId(), 2), Key: record.CopyKey(sent)}
			op.Must(t, c.Pipeline.Payloads.SetMessage(t.Context(), &rec, sent))
			op.Must(t, c.Pipeline.Kafka.Produce(t.Context(), []kafka.Record{rec}))
		}
	})
	early := d.Expect(command.Failed, "verify", "--format", "jsonl")
	op.Names(t, early.Stdout, "term-counts ticket-1", "frequencies N", "frequencies newer", "documents-index "+d.ID("a.txt"))
	op.Mentions(t, early.Stderr, "not settled")
	d.Do("scan")
	op.Mentions(t, d.Do("verify").Stderr, "Recounted 4 of 4 documents, with 7 terms: no differences")
}
