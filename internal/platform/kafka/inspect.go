package kafka

import (
	"context"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/internal/platform/retry"
)

// inspectEvery is how often owners look for records that landed in their
// outputs behind their backs.
const inspectEvery = time.Second

// inspect keeps telling the partitions where their topics end. It asks once for
// all of them, since a request costs the broker far more than a partition in it.
func (c *Client) inspect(ctx context.Context, partitions map[int]*Partition) error {
	var places []place
	for _, p := range partitions {
		places = append(places, p.places...)
	}
	return retry.Every(ctx, inspectEvery, func() error {
		ends, err := c.lookUp(ctx, places, kafkago.LastOffset)
		if err != nil {
			return err
		}
		for _, p := range partitions {
			select {
			case <-p.inspected: // a busy partition wants only the latest
			default:
			}
			p.inspected <- ends
		}
		return nil
	})
}

func (p *Partition) reportLag(ends map[place]int64) {
	for topic, position := range p.positions {
		p.gauge(p.client.metrics.lags, topic).Set(float64(max(ends[place{topic, p.Index}]-position, 0)))
	}
}
