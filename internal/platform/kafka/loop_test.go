package kafka

import (
	"testing"
	"time"
)

func TestBatchesAreSizedByTimeOnlyWhereAStageAsks(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		aim, took     time.Duration
		records, most int
		want          int64
	}{
		{0, time.Hour, 10, 1000, 1000},
		{time.Second, 0, 0, 1000, 32}, // the first
		{time.Second, 0, 0, 3, 3},
		{time.Second, time.Millisecond, 32, 1000, 1000},
		{time.Second, 4 * time.Second, 1000, 1000, 250},
		{time.Second, time.Hour, 1000, 1000, 32},
	} {
		p := &Partition{client: &Client{options: Options{BatchRecords: c.most}}, stage: Stage{BatchTime: c.aim}}
		p.sizeBatches(c.records, c.took)
		if got := p.batchRecords.Load(); got != c.want {
			t.Errorf("%+v: the next has %d", c, got)
		}
	}
}
