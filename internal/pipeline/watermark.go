package pipeline

import (
	"context"
	"encoding/json"

	"github.com/termflow/termflow/internal/platform/kafka"
)

// Watermark is what the owner of a tfidf partition commits as its note once it
// has checked all its documents against the frequencies.
type Watermark struct {
	// Swept is the sum of the offsets in the frequencies topic that the check
	// began at. Offsets only grow, so it equals the sum of the ends exactly when
	// nothing has changed since.
	Swept      int64   `json:"swept"`
	Documents  int64   `json:"documents"`
	Vocabulary int64   `json:"vocabulary"`
	Top        int     `json:"top"`
	Tolerance  float64 `json:"tolerance"`
}

// CommitMetadata returns the watermark as a commit's note.
func (w Watermark) CommitMetadata() string {
	note, _ := json.Marshal(w) //nolint:errchkjson // its one float is a checked flag
	return string(note)
}

// ParseWatermark reads a commit's note. Without a watermark, Swept is -1.
func ParseWatermark(note string) Watermark {
	var mark Watermark
	if json.Unmarshal([]byte(note), &mark) != nil {
		return Watermark{Swept: -1}
	}
	return mark
}

// LatestWatermark reads only the group's commits, so it works even when the
// epoch's topics are damaged.
func (p *Pipeline) LatestWatermark(ctx context.Context, epoch int) (Watermark, error) {
	topic := p.EpochTopic(epoch, TermCounts)
	commits, err := p.Kafka.Committed(ctx, p.TFIDFStage(epoch).Group, kafka.Layout{topic: p.Partitions()})
	if err != nil {
		return Watermark{}, err
	}
	var progress Progress
	for _, commit := range commits[topic] {
		progress.Watermarks = append(progress.Watermarks, ParseWatermark(commit.Metadata))
	}
	return progress.Latest(), nil
}
