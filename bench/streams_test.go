package bench_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/naive"
)

// inline leaves out the texts that would be offloaded, which the peers cannot fetch.
func inline(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return len(text) > 900_000 })
}

func recount(texts []string) *naive.Recount {
	byID := map[string]string{}
	for i, text := range texts {
		byID[documentID(i)] = text
	}
	return naive.New(byID)
}

func benchStreams(b *testing.B, texts []string) {
	b.Helper()
	texts = inline(texts)
	brokers, want := stack.Servers(b).Brokers, recount(texts)
	warmUp, some := deploy(b, brokers, "plain"), texts[:len(texts)/2]
	warmUp.publish(some)
	wantOfSome := recount(some)
	startPeer := compileStreams(b, "StreamsPeer", 512)

	var ours, theirs costs
	var ourBytes, theirBytes, restore report.Samples
	for range *repeats {
		d := deploy(b, brokers, "plain")
		d.publish(texts)
		input := d.storedMegabytes(d.Prefix())
		d.score(&ours)
		ourBytes = append(ourBytes, d.storedMegabytes(d.Prefix())-input)
		d.checkScores(want)
		d.stop()

		began := time.Now()
		d.start("tfidf")
		d.awaitReady()
		restore = append(restore, time.Since(began).Seconds())
		d.stop()

		// A new JVM each time, so that its peak is not that of several runs.
		peer := startPeer()
		peer.score(warmUp, wantOfSome, new(costs))
		theirBytes = append(theirBytes, peer.score(d, want, &theirs))
		peer.Kill()
	}
	const work, name = "`documents` to settled scores", streamsName
	record(
		report.Row{Work: work, Unit: "s", Ours: ours.wall, Peer: name, Theirs: theirs.wall, Target: report.Faster(7)},
		report.Row{Work: work + ": Kafka bytes", Unit: "MB", Ours: ourBytes, Peer: name, Theirs: theirBytes, Target: report.Faster(5)},
		report.Row{Work: work + ": memory", Unit: "MB", Ours: ours.memory, Peer: name, Theirs: theirs.memory, Target: report.Faster(4)},
		report.Row{Work: work + ": CPU", Unit: "CPU-s", Ours: ours.cpu, Peer: name, Theirs: theirs.cpu},
		report.Row{Work: "tfidf from a wiped disk to ready", Unit: "s", Ours: restore},
	)
}

func benchBrokers(b *testing.B, texts []string) {
	b.Helper()
	load := func(brokers []string, cost *costs) {
		d := deploy(b, brokers, "plain")
		d.publish(texts)
		d.score(cost)
		d.stop()
	}
	var one, three costs
	for range *repeats {
		load(stack.Servers(b).Brokers, &one)
	}
	cluster := stack.NewKafkaCluster(b).Brokers
	load(cluster, new(costs)) // warms the new brokers up
	for range *repeats {
		load(cluster, &three)
	}
	record(report.Row{Work: "`documents` to settled scores, 3 brokers and replicas", Unit: "s", Ours: three.wall, Peer: "1 broker", Theirs: one.wall})
}

// score runs the topology on a deployment's documents, and returns the megabytes that it wrote.
// Its time starts once it has joined its group and opened its stores.
func (p streamsPeer) score(d *deployment, want *naive.Recount, cost *costs) float64 {
	name := fmt.Sprint("streams-", p.PID())
	application, output := d.Prefix()+"-"+name, d.createTopic(name+"-scores")
	var pairs int64
	for _, df := range want.DF {
		pairs += int64(df)
	}
	p.open(d, application, bulkLinger, d.Topic(topology.Documents), output)
	p.fill(d, output, pairs, cost)

	counted := map[string]int{}
	must(d.b, d.Records.ReadAll(d.b.Context(), output, func(record kafka.Record) error {
		counted[string(record.Key)] = int(binary.BigEndian.Uint32(record.Value))
		return nil
	}))
	if !maps.Equal(counted, want.DF) {
		d.b.Fatalf("the frequencies that Kafka Streams found, of %d terms, differ from the recount's %d", len(counted), len(want.DF))
	}
	return d.storedMegabytes(application)
}
