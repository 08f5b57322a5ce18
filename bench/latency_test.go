package bench_test

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/bench/synthetic"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// pace is the light load: twenty records a second.
const pace = 50 * time.Millisecond

func benchLatency(b *testing.B, texts []string) {
	b.Helper()
	loaded, added := holdBack(synthetic.Shuffled(inline(texts)), 220)
	d := deploy(b, stack.Servers(b).Brokers, "standard")
	d.publish(loaded)
	documents := d.documents(added, len(loaded))

	// The peer goes first, while the broker has nothing else to do.
	bare := d.createTopic("round-trip")
	theirs := roundTrips(d, documents, bare, bare)
	d.score(new(costs))
	ours := roundTrips(d, documents, d.Topic(topology.Documents), d.EpochTopic(firstEpoch, topology.Scores))
	d.stop()

	record(latencyRows("One new document to its scores", ours, "a produce and consume", theirs, report.AtMost(10))...)
}

// latencyRows gives the median, to which the target applies, and the 99th percentile.
func latencyRows(work string, ours report.Samples, peer string, theirs report.Samples, target report.Target) []report.Row {
	return []report.Row{
		{Work: work, Unit: "ms", Ours: ours, Peer: peer, Theirs: theirs, Target: target},
		{Work: work + ": p99", Unit: "ms", Ours: report.Samples{ours.Quantile(0.99)}, Peer: peer, Theirs: report.Samples{theirs.Quantile(0.99)}},
	}
}

// roundTrips produces each record to one topic, and measures the milliseconds until its key
// arrives anew on another. The first tenth open the connections and do not count.
func roundTrips(d *deployment, records []kafka.Record, to, from string) report.Samples {
	ends, err := d.Kafka.Ends(d.b.Context(), kafka.Layout{from: d.Settings.Partitions()})
	must(d.b, err)
	starts := map[int32]kgo.Offset{}
	for partition, end := range ends[from] {
		starts[int32(partition)] = kgo.NewOffset().At(end)
	}
	client, err := kgo.NewClient(
		kgo.SeedBrokers(d.brokers...), kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{from: starts}),
		kgo.ProducerLinger(0), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.SnappyCompression()),
	)
	must(d.b, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(d.b.Context(), patience)
	defer cancel()
	ticker := time.NewTicker(pace)
	defer ticker.Stop()

	var millis report.Samples
	for _, record := range records {
		<-ticker.C
		began, acknowledged := time.Now(), make(chan error, 1)
		client.Produce(ctx, &kgo.Record{Topic: to, Partition: int32(record.Partition), Timestamp: record.Time, Key: record.Key, Value: record.Value},
			func(_ *kgo.Record, err error) { acknowledged <- err })
		for arrived := false; !arrived; {
			fetches := client.PollFetches(ctx)
			must(d.b, fetches.Err())
			fetches.EachRecord(func(r *kgo.Record) { arrived = arrived || r.Value != nil && bytes.Equal(r.Key, record.Key) })
		}
		millis = append(millis, time.Since(began).Seconds()*1000)
		must(d.b, <-acknowledged)
	}
	return millis[len(millis)/10:]
}
