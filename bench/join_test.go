package bench_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/bench/synthetic"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/pipeline/topology"
)

const (
	day = 24 * time.Hour
	// joinHeapMegabytes is small, as the peer's state is in RocksDB. Four times as much makes it little faster.
	joinHeapMegabytes = 128
)

func benchJoin(b *testing.B, _ []string) {
	b.Helper()
	b.Run("day", func(b *testing.B) { joinBacklog(b, "a day", day, report.AtLeast(2), report.Faster(4)) })
	b.Run("hour", func(b *testing.B) { joinBacklog(b, "an hour", time.Hour, report.Target{}, report.Target{}) })
	b.Run("latency", joinLatency)
}

func joinBacklog(b *testing.B, name string, period time.Duration, speed, memory report.Target) {
	b.Helper()
	events := synthetic.SearchLog(*joinEvents, time.Now(), period)
	want := batchJoin(events)
	// The last opening is kept for the restart. It can only be joined from restored state.
	_, openings := splitEvents(events)
	last, pairs := openings[len(openings)-1], int64(len(openings)-1)
	backlog := slices.DeleteFunc(events, func(event synthetic.Event) bool { return event == last })
	startPeer := compileStreams(b, "JoinPeer", joinHeapMegabytes)
	startWarmPeer := warmJoinPeers(b, startPeer)

	var ours, theirs costs
	var ourRestart, theirRestart report.Samples
	for range *repeats {
		l := deploySearchLog(b, backlog)
		joined, paired := l.Topic(searchlog.Joined), l.createTopic("pairs")
		l.join(&ours)
		// A new JVM each time, so that its peak is not that of several runs.
		peer := startWarmPeer()
		l.openPeer(peer, paired, bulkLinger)
		peer.fill(l.deployment, paired, pairs, &theirs)
		peer.Kill()

		l.write([]synthetic.Event{last})
		ourRestart = append(ourRestart, l.untilOneMore(joined, func() { l.start("indexer") }))
		l.stop()
		theirRestart = append(theirRestart, l.untilOneMore(paired, func() {
			peer = startPeer()
			l.openPeer(peer, paired, bulkLinger)
		}))
		peer.Kill()
		l.check(joined, want)
		l.check(paired, want.inner())
	}
	work := fmt.Sprintf("Joining %d events of %s", *joinEvents, name)
	record(
		report.Row{Work: work, Unit: "joins/s", Ours: ours.rates(pairs), Peer: streamsName, Theirs: theirs.rates(pairs), Target: speed},
		report.Row{Work: work + ": memory", Unit: "MB", Ours: ours.memory, Peer: streamsName, Theirs: theirs.memory, Target: memory},
		report.Row{Work: work + ": CPU", Unit: "CPU-s", Ours: ours.cpu, Peer: streamsName, Theirs: theirs.cpu},
		report.Row{Work: work + ": restart to the next join", Unit: "s", Ours: ourRestart, Peer: streamsName, Theirs: theirRestart},
	)
}

func joinLatency(b *testing.B) {
	b.Helper()
	searches, openings := splitEvents(synthetic.SearchLog(2000, time.Now(), searchlog.Grace/2))
	openings = openings[:220]
	want := batchJoin(slices.Concat(searches, openings))

	l := deploySearchLog(b, searches)
	joined := l.Topic(searchlog.Joined)
	l.start("indexer")
	l.awaitJoiner()
	ours := roundTrips(l.deployment, l.encode(openings), l.Topic(searchlog.Openings), joined)
	l.stop()
	l.check(joined, want)

	l = deploySearchLog(b, searches)
	peer, paired := warmJoinPeers(b, compileStreams(b, "JoinPeer", joinHeapMegabytes))(), l.createTopic("pairs")
	l.openPeer(peer, paired, 0)
	theirs := roundTrips(l.deployment, l.encode(openings), l.Topic(searchlog.Openings), paired)
	peer.close(l.deployment)
	l.check(paired, want.inner())

	record(latencyRows("One opening to its joined record", ours, streamsName, theirs, report.Target{})...)
}

// warmJoinPeers returns a function that starts a JVM, and has it join another log first.
func warmJoinPeers(b *testing.B, start func() streamsPeer) func() streamsPeer {
	b.Helper()
	events := synthetic.SearchLog(*joinEvents/4, time.Now(), day/4)
	_, openings := splitEvents(events)
	l := deploySearchLog(b, events)
	return func() streamsPeer {
		peer := start()
		paired := l.createTopic(fmt.Sprint("pairs-", peer.PID()))
		l.openPeer(peer, paired, bulkLinger)
		peer.fill(l.deployment, paired, int64(len(openings)), new(costs))
		return peer
	}
}

// openPeer names the application after its output, so the same output resumes it.
func (l searchLog) openPeer(peer streamsPeer, output string, linger time.Duration) {
	peer.open(l.deployment, output, linger, l.Topic(searchlog.Searches), l.Topic(searchlog.Openings), output)
}

// join adds what an indexer costs from its start until it has joined the log, and stops it.
func (l searchLog) join(cost *costs) {
	began := time.Now()
	l.start("indexer")
	l.awaitJoiner()
	process := l.services["indexer"].Process
	cost.add(time.Since(began), cpuSeconds(l.b, process), peakMegabytes(process))
	l.stop()
}

// awaitJoiner goes by the committed offsets, as the number of records for a search depends on the batches.
func (l searchLog) awaitJoiner() {
	for _, role := range []topology.Role{searchlog.Searches, searchlog.Openings} {
		topic := l.Topic(role)
		written := l.records(topic)
		l.await("the joiner to commit "+topic, func() bool {
			positions, err := l.Kafka.Positions(l.b.Context(), l.Stage(searchlog.Joiner).Group, topic, l.Settings.Partitions())
			must(l.b, err)
			return sum(positions) == written
		})
	}
}

// untilOneMore returns the seconds from a start until a topic has a new record.
func (l searchLog) untilOneMore(topic string, start func()) float64 {
	before, began := l.records(topic), time.Now()
	start()
	l.awaitRecords(topic, before+1)
	return time.Since(began).Seconds()
}
