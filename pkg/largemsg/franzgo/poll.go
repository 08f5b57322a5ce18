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

	var failures []*RecordError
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
			withheld[r], failures = true, append(failures, &RecordError{Record: r, Err: err})
			if errors.Is(err, largemsg.ErrUnavailable) {
				if rewind[r.Topic] == nil {
					rewind[r.Topic] = map[int32]kgo.EpochOffset{}
				}
				rewind[r.Topic][r.Partition] = kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset}
			}
		}
	}
	if len(failures) == 0 {
		return fetches
	}
	c.SetOffsets(rewind)
	return append(without(fetches, withheld), errorFetch(failures))
}

func without(fetches kgo.Fetches, withheld map[*kgo.Record]bool) kgo.Fetches {
	for _, fetch := range fetches {
		for _, topic := range fetch.Topics {
			for i := range topic.Partitions {
				p := &topic.Partitions[i]
				p.Records = slices.DeleteFunc(slices.Clone(p.Records), func(r *kgo.Record) bool { return withheld[r] })
			}
		}
	}
	return fetches
}

func errorFetch(failures []*RecordError) kgo.Fetch {
	var fetch kgo.Fetch
	for _, failure := range failures {
		fetch.Topics = append(fetch.Topics, kgo.FetchTopic{
			Topic:      failure.Record.Topic,
			Partitions: []kgo.FetchPartition{{Partition: failure.Record.Partition, Err: failure}},
		})
	}
	return fetch
}
