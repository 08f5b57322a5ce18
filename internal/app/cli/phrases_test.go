package cli_test

import (
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/internal/search"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func TestPhrasesAreFoundAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	d := clitest.New(t)
	d.Write("bank.txt", "The Bank of England held its rate. Dealers said that the Bank of England was wrong.")
	d.Write("cocoa.txt", "Cocoa is dear. We like cocoa, and they like cocoa.")
	// Here cocoa is the only phrase, but the keyword is a verb.
	d.Write("verbs.txt", "It said so, and said so, and said so, and said so of cocoa.")
	d.Write("more.txt", "Cocoa.")
	op.Mentions(t, d.Do("run", d.Docs, "--phrases", "--top", "1").Stdout, "Bank of England")

	for _, typed := range []string{"Bank of England", "bank of england", "the BANK OF ENGLAND", "Banks of England"} {
		op.Mentions(t, d.Do("search", "--keyword", typed).Stdout, "bank.txt")
		term := answered[query.Term](t, d, "term", typed)[0]
		if term.Term != "bank of england" || term.DF != 1 || len(term.Hits) != 1 {
			t.Fatalf("%s: got %+v", typed, term)
		}
		explained := answered[query.ExplainedKeyword](t, d, "keywords", d.ID("bank.txt"), "--top", "1")[1]
		if explained.IDF != term.IDF || explained.Score != term.Hits[0].Score || math.Abs(explained.TF*explained.IDF-explained.Score) > 1e-12 {
			t.Errorf("%s: %+v does not explain %+v", typed, explained, term)
		}
	}

	op.Mentions(t, d.Do("search", "--keyword", "Cocoa").Stdout, "cocoa.txt", "verbs.txt", "more.txt")
	op.Mentions(t, d.Do("search", "--facets", "keyword", "--format", "jsonl").Stdout, `"value":"cocoa","count":3`)
	op.Mentions(t, d.Do("term", "Bank of Japan").Stderr, "search for it in quotes")
}

func TestVerifyChecksWeights(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--phrases")
	a, b := d.ID("a.txt"), d.ID("b.txt")
	tamperWith(t, d, func(c *corpus.Corpus) {
		indexed := indexEntry(t, c, search.KindVectors, b)
		indexed.Vector.Phrases[0].Weight = 1
		writeToIndex(t, c, search.Op{Version: indexed.Version + 50, Vector: indexed.Vector})

		stored := indexEntry(t, c, search.KindVectors, a).Vector
		stored.Phrases[0].Weight = 1
		rec := kafka.Record{Topic: c.Pipeline.Topic(topology.TermCounts), Partition: record.PartitionOf(a, 2), Key: []byte(a)}
		description := &pb.Description{Title: stored.Title, Type: stored.Type, Language: stored.Language, Time: timestamppb.New(stored.Time), Fingerprint: stored.Revision}
		op.Must(t, c.Pipeline.Payloads.SetMessage(t.Context(), &rec, &pb.TermCounts{Description: description, Terms: vector.Pack(stored.Terms), Phrases: vector.Pack(stored.Phrases)}))
		op.Must(t, c.Pipeline.Kafka.Produce(t.Context(), []kafka.Record{rec}))
	})
	output := d.Expect(command.Failed, "verify", "--format", "jsonl").Stdout
	op.Mentions(t, output, "its phrases or their weights")
	if found := op.Differences(t, output); !slices.Contains(found, "term-counts "+a) || !slices.Contains(found, "vectors-index "+b) {
		t.Errorf("verify found %q", found)
	}
}
