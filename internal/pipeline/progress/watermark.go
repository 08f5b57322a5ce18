package progress

import (
	"context"
	"encoding/json"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// Watermark is what the owner of a tfidf partition commits as metadata once it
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

// Exists reports whether there has been a sweep.
func (w Watermark) Exists() bool { return w.Swept >= 0 }

// CommitMetadata returns the watermark as a commit's metadata.
func (w Watermark) CommitMetadata() string {
	metadata, _ := json.Marshal(w) //nolint:errchkjson // its one float is a checked flag
	return string(metadata)
}

// ParseWatermark reads a commit's metadata. That of a partition which vouches for no sweep gives a
// watermark that does not exist, and is older than any.
func ParseWatermark(metadata string) Watermark {
	var mark Watermark
	if json.Unmarshal([]byte(metadata), &mark) != nil {
		return Watermark{Swept: -1}
	}
	return mark
}

// LatestWatermark reads only the group's commits, so it works even when the
// epoch's topics are damaged.
func (m *Meter) LatestWatermark(ctx context.Context, epoch int) (Watermark, error) {
	topic := m.Settings.Topology.EpochTopic(epoch, topology.TermCounts)
	commits, err := m.Settings.Kafka.Committed(ctx, m.Settings.Topology.EpochStage(epoch, topology.TFIDF).Group, kafka.Layout{topic: m.Settings.Partitions()})
	if err != nil {
		return Watermark{}, err
	}
	var report Report
	for _, commit := range commits[topic] {
		report.Watermarks = append(report.Watermarks, ParseWatermark(commit.Metadata))
	}
	return report.Latest(), nil
}
