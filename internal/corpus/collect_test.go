package corpus_test

import (
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/admintest"
)

func TestTidyingSparesAValueWhoseRecordIsOnItsWay(t *testing.T) {
	t.Parallel()
	ctx, options := t.Context(), config.Defaults[corpus.Options]()
	options.Local.Data = t.TempDir()
	c, err := corpus.Connect(ctx, options, zap.NewNop(), nil, true)
	admintest.Must(t, err)
	defer c.Close()
	admintest.Must(t, c.Create(ctx))

	p, tidied := c.Pipeline, make(chan struct{})
	records := []kafka.Record{{Topic: p.Topic(topology.Inbox), Key: []byte("large")}}
	admintest.Must(t, c.BetweenTidyings(func() error {
		admintest.Must(t, p.Payloads.Set(ctx, &records[0], make([]byte, 2<<20)))
		go func() {
			defer close(tidied)
			c.Tidy(ctx)
		}()
		select {
		case <-tidied:
		case <-time.After(time.Second): // its chance to do harm
		}
		return p.Kafka.Produce(ctx, records)
	}))
	<-tidied
	admintest.Must(t, p.Payloads.With(ctx, records[0], func([]byte) error { return nil }))
}
