// Package admintest damages a pipeline in the ways that the operator's
// commands are there for, be it embedded or on a cluster.
package admintest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/corpus/admin/verify"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/shares"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/pkg/largemsg"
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
func Records(t testing.TB, p *pipeline.Pipeline, topic string) []kafka.Record {
	t.Helper()
	var records []kafka.Record
	Must(t, p.Records.ReadAll(t.Context(), topic, func(record kafka.Record) error {
		records = append(records, record)
		return nil
	}))
	return records
}

// Blobs returns the keys of a topic's offloaded values.
func Blobs(t testing.TB, p *pipeline.Pipeline, topic string) []string {
	t.Helper()
	prefix, err := p.Payloads.Codec.TopicPrefix(topic)
	Must(t, err)
	prefix.Key += "values/"
	var keys []string
	Must(t, p.Payloads.Blobs.List(t.Context(), prefix, func(object largemsg.Object) error {
		keys = append(keys, object.Key)
		return nil
	}))
	return keys
}

// Locate returns where a record's value is offloaded, if it is.
func Locate(record kafka.Record) (at largemsg.Location, offloaded bool) {
	envelope, _ := largemsg.InspectValue(record.Value) // what cannot be parsed is not offloaded
	_, path, _ := strings.Cut(envelope.URI, "://")
	at.Bucket, at.Key, _ = strings.Cut(path, "/")
	return at, envelope.Backed()
}

// LoseShares overwrites every offloaded share behind tfidf's back. No offset
// moves, so the pipeline stays settled. It returns what a recount should then
// find, in the form of Differences. The pipeline must offload every value.
func LoseShares(t testing.TB, p *pipeline.Pipeline) []string {
	t.Helper()
	epoch, err := p.Settings.Active()
	Must(t, err)
	published, differences := shares.NewFollower(p, epoch.Number), []string{"frequencies N"}
	Must(t, published.Load(t.Context()))
	published.View(func(corpus frequency.View) {
		corpus.Each(frequency.Terms, func(term string, _ int64) { differences = append(differences, "frequencies "+term) })
	})
	for _, record := range Records(t, p, p.EpochTopic(epoch.Number, topology.Frequencies)) {
		at, offloaded := Locate(record)
		if !offloaded {
			t.Fatalf("the share at offset %d is not offloaded", record.Offset)
		}
		Must(t, p.Payloads.Blobs.Put(t.Context(), at, strings.NewReader("\x10\x07"), 2)) // a snapshot of seven documents
	}
	slices.Sort(differences)
	return differences
}
