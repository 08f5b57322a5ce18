// Package operatetest damages a pipeline in the ways that the operator's
// commands are there for, be it embedded or on a cluster.
package operatetest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/operate/verify"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/stream"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/pkg/largemsg"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Mentions fails the test unless the text holds every part.
func Mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no mention of %q in:\n%s", part, text)
		}
	}
}

// Differences returns the output of `verify --format jsonl` as "place subject".
func Differences(t testing.TB, output string) []string {
	t.Helper()
	var found []string
	for _, difference := range clitest.Lines[verify.Difference](t, output) {
		found = append(found, fmt.Sprint(difference.Place, " ", difference.Subject))
	}
	return found
}

// Names fails the test unless the differences include those wanted.
func Names(t testing.TB, output string, wanted ...string) {
	t.Helper()
	found := Differences(t, output)
	for _, want := range wanted {
		if !slices.Contains(found, want) {
			t.Errorf("%q is not among the differences:\n%s", want, output)
		}
	}
}

// Records returns what a topic retains.
func Records(t testing.TB, p *pipeline.Pipeline, topic string) []stream.Record {
	t.Helper()
	var records []stream.Record
	Must(t, p.ReadAll(t.Context(), topic, func(record stream.Record) error {
		records = append(records, record)
		return nil
	}))
	return records
}

// Blobs returns the keys of a topic's offloaded values.
func Blobs(t testing.TB, p *pipeline.Pipeline, topic string) []string {
	t.Helper()
	prefix, err := p.Codec.TopicPrefix(topic)
	Must(t, err)
	prefix.Key += "values/"
	var keys []string
	Must(t, p.Store.List(t.Context(), prefix, func(object largemsg.Object) error {
		keys = append(keys, object.Key)
		return nil
	}))
	return keys
}

// Locate returns where a record's value is offloaded, if it is.
func Locate(record stream.Record) (at largemsg.Location, offloaded bool) {
	envelope, _ := largemsg.InspectValue(record.Value) // what cannot be parsed is not offloaded
	_, path, _ := strings.Cut(envelope.URI, "://")
	at.Bucket, at.Key, _ = strings.Cut(path, "/")
	return at, envelope.Backed()
}

// SkewFrequency raises a term's df behind tfidf's back, by rewriting offloaded
// shares in place. No offset moves, so the pipeline stays settled and nothing
// but a recount can notice. The pipeline must offload every value.
func SkewFrequency(t testing.TB, p *pipeline.Pipeline, term string) {
	t.Helper()
	epoch, err := p.Active()
	Must(t, err)
	skewed := false
	for _, record := range Records(t, p, p.EpochTopic(epoch.Number, pipeline.Frequencies)) {
		share := &pb.Share{}
		Must(t, p.WithPayload(t.Context(), record, func(payload []byte) error { return proto.Unmarshal(payload, share) }))
		at, offloaded := Locate(record)
		if i := slices.Index(strings.Split(share.GetTerms().GetTerms(), "\n"), term); i >= 0 && offloaded {
			share.Terms.Documents[i] += 5
			payload, err := proto.Marshal(share)
			Must(t, err)
			Must(t, p.Store.Put(t.Context(), at, bytes.NewReader(payload), int64(len(payload))))
			skewed = true
		}
	}
	if !skewed {
		t.Fatalf("no offloaded share holds %q", term)
	}
}
