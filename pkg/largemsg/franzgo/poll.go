package franzgo

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/termflow/termflow/pkg/largemsg"
)

// PollFetches is [Client.PollRecords] without a limit. All payloads of a poll
// are in memory together, so prefer a limit where they are large.
func (c *Client) PollFetches(ctx context.Context) kgo.Fetches {
	return c.PollRecords(ctx, 0)
}

// PollRecords polls and decodes, fetching payloads in parallel within ctx. A
// record that fails is left out and reported as a fetch error, a *[RecordError].
// After [largemsg.ErrUnavailable] the partition is rewound to that record, so
// the next poll tries it again and no commit passes it.
func (c *Client) PollRecords(ctx context.Context, maxPollRecords int) kgo.Fetches {
	fetches := c.Client.PollRecords(ctx, maxPollRecords)
	polled := fetches.Records()
	records := make([]largemsg.Record, len(polled))
	for i, r := range polled {
		records[i] = ToRecord(r)
	}

	var failures kgo.Fetch
	withheld := map[*kgo.Record]bool{}
	rewind := map[string]map[int32]kgo.EpochOffset{}
	next := 0
	for decoded, err := range c.codec.DecodeBatch(orBackground(ctx), records) {
		r := polled[next]
		next++
		_, rewound := rewind[r.Topic][r.Partition]
		switch {
		case rewound:
			withheld[r] = true
		case err == nil:
			*r = *WithRecord(r, decoded)
		default:
			withheld[r] = true
			failure := kgo.FetchPartition{Partition: r.Partition, Err: &RecordError{Record: r, Err: err}}
			failures.Topics = append(failures.Topics, kgo.FetchTopic{Topic: r.Topic, Partitions: []kgo.FetchPartition{failure}})
			if errors.Is(err, largemsg.ErrUnavailable) {
				if rewind[r.Topic] == nil {
					rewind[r.Topic] = map[int32]kgo.EpochOffset{}
				}
				rewind[r.Topic][r.Partition] = kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset}
			}
		}
	}
	if len(withheld) == 0 {
		return fetches
	}
	c.SetOffsets(rewind)
	dropRecords(fetches, withheld)
	return append(fetches, failures)
}

func dropRecords(fetches kgo.Fetches, withheld map[*kgo.Record]bool) {
	for _, fetch := range fetches {
		for _, topic := range fetch.Topics {
			for i := range topic.Partitions {
				p := &topic.Partitions[i]
				p.Records = slices.DeleteFunc(slices.Clone(p.Records), func(r *kgo.Record) bool { return withheld[r] })
			}
		}
	}
}
