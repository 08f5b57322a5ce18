// Package deadletters reads and retries the records that a stage has given up on.
package deadletters

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/corpus/admin/records"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/manifest"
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
	dismissed bool         // or retried earlier
	retried   bool         // by this process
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
	q := &Queue{pipeline: p, view: p.NewManifestView()}
	var err error
	q.ends, err = p.DeadLetters.Read(ctx, func(record kafka.Record, dismissed bool) error {
		q.Letters = append(q.Letters, newLetter(record, dismissed))
		return nil
	})
	if err != nil {
		return nil, err
	}
	failures, err := q.view.CurrentFailures(ctx)
	if err == nil && len(q.Letters)+len(failures) > 0 {
		err = q.view.Update(ctx)
	}
	q.open(failures)
	slices.SortStableFunc(q.Letters, func(a, b *Letter) int { return a.Time.Compare(b.Time) })
	return q, cmp.Or(err, q.view.Err())
}

func newLetter(rec kafka.Record, dismissed bool) *Letter {
	rec.Value = nil
	return &Letter{
		Name: fmt.Sprintf("%d@%d", rec.Partition, rec.Offset), Time: rec.Time.UTC(), ID: deadletter.ID(rec),
		Stage: rec.Header(kafka.HeaderDescription), Reason: rec.Header(kafka.HeaderMessage),
		Headers: records.Headers(rec), record: rec, dismissed: dismissed,
	}
}

// open gives each failure that `status` counts its letter.
func (q *Queue) open(failures []manifest.Failure) {
	newest := map[string]*Letter{}
	for _, letter := range q.Letters {
		closed := letter.dismissed && letter.record.Header(deadletter.HeaderInManifest) == ""
		if !closed && q.view.IsOpen(letter.record) {
			newest[letter.ID] = letter
		}
	}
	for _, failure := range failures {
		if letter := newest[failure.ID]; letter != nil {
			letter.Open = true
		} else if entry := q.view.Entry(failure.ID); entry.GetOutcome() == pb.Outcome_OUTCOME_FAILED {
			q.Letters = append(q.Letters, &Letter{
				Time: entry.GetUpdatedAt().AsTime(), ID: failure.ID, Stage: failure.Stage, Reason: failure.Reason,
				Open: true, Headers: map[string]any{},
			})
		}
	}
}

// Open returns the letters whose failures still stand.
func (q *Queue) Open() []*Letter {
	return slices.DeleteFunc(slices.Clone(q.Letters), func(letter *Letter) bool { return !letter.Open })
}

// Select returns the named letters, or the open ones if none is named. A name
// may also be a file's path, which is how a table shows its id.
func (q *Queue) Select(names []string) ([]*Letter, error) {
	if len(names) == 0 {
		return q.Open(), nil
	}
	var chosen []*Letter
	for _, name := range names {
		letter := q.find(name)
		if path, err := filepath.Abs(name); letter == nil && err == nil {
			letter = q.find("file://" + filepath.ToSlash(path))
		}
		if letter == nil {
			return nil, fmt.Errorf("there is no dead letter %q; name one by the LETTER or ID that `termflow dead-letters --all` lists", name)
		}
		chosen = append(chosen, letter)
	}
	return chosen, nil
}

// find returns the letter with this name, or else an id's open or newest one.
func (q *Queue) find(name string) *Letter {
	var open, newest *Letter
	for _, letter := range q.Letters {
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
	records.Content
}

// Show fetches and decodes a letter's value.
func (q *Queue) Show(ctx context.Context, letter *Letter) (Shown, error) {
	record, found, err := q.fetch(ctx, letter)
	if !found || err != nil {
		return Shown{letter, records.Content{Error: "the letter has expired"}}, err
	}
	decoded, err := records.Decode(ctx, q.pipeline, topology.DeadLetters, record)
	return Shown{letter, decoded.Content}, err
}

func (q *Queue) fetch(ctx context.Context, letter *Letter) (kafka.Record, bool, error) {
	if letter.Name == "" {
		return kafka.Record{}, false, nil
	}
	return q.pipeline.Records.At(ctx, letter.record.Topic, letter.record.Partition, letter.record.Offset)
}
