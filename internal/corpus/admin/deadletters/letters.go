// Package deadletters reads and retries the records that a stage has given up on.
package deadletters

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/corpus/admin/records"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Letter is a dead letter without its value.
type Letter struct {
	// Name is its place in the dead-letter topic, as PARTITION@OFFSET. It is empty
	// for a failure that the manifest remembers after its letter has expired.
	Name   string    `json:"letter"`
	Time   time.Time `json:"time"`
	ID     string    `json:"id"`
	Stage  string    `json:"stage"`
	Reason string    `json:"reason"`
	// Open means that the failure still stands, and that this is its newest letter.
	Open    bool           `json:"open"`
	Headers map[string]any `json:"headers"`

	record    kafka.Record // without its value
	dismissed bool         // or retried
}

// Queue is the dead letters at one moment.
type Queue struct {
	// Letters are in the order of their time.
	Letters []*Letter

	pipeline *pipeline.Pipeline
	view     *manifest.View
	ends     []int64 // of the partitions, when they were read
}

// Read looks at every retained letter.
func Read(ctx context.Context, p *pipeline.Pipeline) (*Queue, error) {
	b := &Queue{pipeline: p, view: p.NewManifestView()}
	var err error
	b.ends, err = p.DeadLetters.Read(ctx, func(record kafka.Record, dismissed bool) error {
		b.Letters = append(b.Letters, newLetter(record, dismissed))
		return nil
	})
	if err == nil {
		err = b.view.Update(ctx)
	}
	if err != nil {
		return nil, err
	}
	failures, err := b.view.Failures(ctx)
	b.open(failures)
	slices.SortStableFunc(b.Letters, func(a, b *Letter) int { return a.Time.Compare(b.Time) })
	return b, err
}

func newLetter(rec kafka.Record, dismissed bool) *Letter {
	rec.Value = nil
	id := string(rec.Key)
	if record.CheckID(id) != nil {
		id = origin(rec)
	}
	return &Letter{
		Name: fmt.Sprintf("%d@%d", rec.Partition, rec.Offset), Time: rec.Time.UTC(), ID: id,
		Stage: rec.Header(kafka.HeaderDescription), Reason: rec.Header(kafka.HeaderMessage),
		Headers: records.Headers(rec), record: rec, dismissed: dismissed,
	}
}

func origin(letter kafka.Record) string {
	return fmt.Sprintf("%s/%s@%s", letter.Header(kafka.HeaderTopic), letter.Header(kafka.HeaderPartition), letter.Header(kafka.HeaderOffset))
}

// open gives each failure that `status` counts its letter.
func (b *Queue) open(failures []manifest.Failure) {
	newest := map[string]*Letter{}
	for _, letter := range b.Letters {
		retried := letter.dismissed && letter.record.Header(deadletter.HeaderInManifest) == ""
		if !retried && b.view.IsOpen(letter.record) {
			newest[letter.ID] = letter
		}
	}
	for _, failure := range failures {
		if letter := newest[failure.ID]; letter != nil {
			letter.Open = true
		} else if entry := b.view.Entry(failure.ID); entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED {
			b.Letters = append(b.Letters, &Letter{
				Time: entry.GetUpdatedAt().AsTime(), ID: failure.ID, Stage: failure.Stage, Reason: failure.Reason,
				Open: true, Headers: map[string]any{},
			})
		}
	}
}

// Open returns the letters whose failures still stand.
func (b *Queue) Open() []*Letter {
	return slices.DeleteFunc(slices.Clone(b.Letters), func(letter *Letter) bool { return !letter.Open })
}

// Find returns the letter with this name, or else an id's open or newest one.
func (b *Queue) Find(name string) *Letter {
	var open, newest *Letter
	for _, letter := range b.Letters {
		switch {
		case letter.Name == name && name != "":
			return letter
		case letter.ID == name && letter.Open:
			open = letter
		case letter.ID == name:
			newest = letter
		}
	}
	return cmp.Or(open, newest)
}

// Shown is a letter with the record that failed.
type Shown struct {
	*Letter

	Offloaded string `json:"offloaded,omitempty"`
	Value     any    `json:"value"`
	Error     string `json:"error,omitempty"`
}

// Show fetches and decodes a letter's value.
func (b *Queue) Show(ctx context.Context, letter *Letter) (Shown, error) {
	record, found, err := b.fetch(ctx, letter)
	if !found || err != nil {
		return Shown{Letter: letter, Error: "the letter has expired"}, err
	}
	decoded, err := records.Decode(ctx, b.pipeline, topology.DeadLetters, record)
	return Shown{letter, decoded.Offloaded, decoded.Value, decoded.Error}, err
}

func (b *Queue) fetch(ctx context.Context, letter *Letter) (kafka.Record, bool, error) {
	if letter.Name == "" {
		return kafka.Record{}, false, nil
	}
	return b.pipeline.Records.At(ctx, letter.record.Topic, letter.record.Partition, letter.record.Offset)
}
