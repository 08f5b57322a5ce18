// Package letters reads and retries the records that a stage has given up on.
package letters

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/message"
	"github.com/termflow/termflow/internal/operate/records"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/stream"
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

	record    stream.Record // without its value
	dismissed bool          // or retried
}

// Box is the dead letters at one moment.
type Box struct {
	// Letters are in the order of their time.
	Letters []*Letter

	pipeline *pipeline.Pipeline
	census   *pipeline.Census
	ends     []int64 // of the partitions, when they were read
}

// Read looks at every retained letter.
func Read(ctx context.Context, p *pipeline.Pipeline) (*Box, error) {
	b := &Box{pipeline: p, census: p.NewCensus()}
	var err error
	b.ends, err = p.ReadLetters(ctx, func(record stream.Record, dismissed bool) error {
		b.Letters = append(b.Letters, newLetter(record, dismissed))
		return nil
	})
	if err == nil {
		err = b.census.Update(ctx)
	}
	if err != nil {
		return nil, err
	}
	failures, err := b.census.Failures(ctx)
	b.open(failures)
	slices.SortStableFunc(b.Letters, func(a, b *Letter) int { return a.Time.Compare(b.Time) })
	return b, err
}

func newLetter(record stream.Record, dismissed bool) *Letter {
	record.Value = nil
	id := string(record.Key)
	if message.CheckID(id) != nil {
		id = origin(record)
	}
	return &Letter{
		Name: fmt.Sprintf("%d@%d", record.Partition, record.Offset), Time: record.Time.UTC(), ID: id,
		Stage: record.Header(stream.HeaderDescription), Reason: record.Header(stream.HeaderMessage),
		Headers: records.Headers(record), record: record, dismissed: dismissed,
	}
}

func origin(letter stream.Record) string {
	return fmt.Sprintf("%s/%s@%s", letter.Header(stream.HeaderTopic), letter.Header(stream.HeaderPartition), letter.Header(stream.HeaderOffset))
}

// open gives each failure that `status` counts its letter.
func (b *Box) open(failures []pipeline.Failure) {
	newest := map[string]*Letter{}
	for _, letter := range b.Letters {
		retried := letter.dismissed && letter.record.Header(pipeline.HeaderInManifest) == ""
		if !retried && b.census.IsOpen(letter.record) {
			newest[letter.ID] = letter
		}
	}
	for _, failure := range failures {
		if letter := newest[failure.ID]; letter != nil {
			letter.Open = true
		} else if entry := b.census.Entries[failure.ID]; entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED {
			b.Letters = append(b.Letters, &Letter{
				Time: entry.GetUpdatedAt().AsTime(), ID: failure.ID, Stage: failure.Stage, Reason: failure.Reason,
				Open: true, Headers: map[string]any{},
			})
		}
	}
}

// Open returns the letters whose failures still stand.
func (b *Box) Open() []*Letter {
	return slices.DeleteFunc(slices.Clone(b.Letters), func(letter *Letter) bool { return !letter.Open })
}

// Find returns the letter with this name, or else an id's open or newest one.
func (b *Box) Find(name string) *Letter {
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
func (b *Box) Show(ctx context.Context, letter *Letter) (Shown, error) {
	record, found, err := b.fetch(ctx, letter)
	if !found || err != nil {
		return Shown{Letter: letter, Error: "the letter has expired"}, err
	}
	decoded, err := records.Decode(ctx, b.pipeline, pipeline.DeadLetters, record)
	return Shown{letter, decoded.Offloaded, decoded.Value, decoded.Error}, err
}

func (b *Box) fetch(ctx context.Context, letter *Letter) (stream.Record, bool, error) {
	if letter.Name == "" {
		return stream.Record{}, false, nil
	}
	return b.pipeline.RecordAt(ctx, letter.record.Topic, letter.record.Partition, letter.record.Offset)
}
