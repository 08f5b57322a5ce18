package joiner_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
)

var noon = time.Now().Add(-24 * time.Hour).Truncate(time.Second)

func search(number, minute int, query string) event {
	return event{id: searchlog.ID(fmt.Sprintf("%016x-%016x", 1, number)), time: noon.Add(time.Duration(minute) * time.Minute), query: query}
}

func opening(of event, minute int, rank uint32) event {
	return event{id: of.id, time: noon.Add(time.Duration(minute) * time.Minute), rank: rank}
}

func TestASearchThatComesOutOfOrderMergesTwoSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1000)
	stop := w.start(nil)
	w.enable() // while the joiner's process runs
	first, bridge, second, third := search(1, 0, "colour"), search(2, 27, "color"), search(3, 35, "paint"), search(4, 36, "oil paint")
	a, b, c, d := string(first.id), string(bridge.id), string(second.id), string(third.id)
	w.send(first, opening(bridge, 28, 2), second, third)
	w.expect(map[string]string{a: describe("colour", nil, a, ""), c: describe("paint", nil, c, ""), d: describe("oil paint", nil, c, "paint")})

	stop(false)
	w.start(nil)
	w.send(bridge)
	w.expect(map[string]string{
		a: describe("colour", nil, a, ""), b: describe("color", []uint32{2}, a, "colour"),
		c: describe("paint", nil, a, "color"), d: describe("oil paint", nil, a, "paint"),
	})
}

func TestAnEventPastTheGracePeriodIsOnlyCounted(t *testing.T) {
	t.Parallel()
	w, registry := newWorld(t, 1, 1000), prometheus.NewRegistry()
	w.enable()
	w.start(registry)
	first, second := search(1, 0, "oil"), search(2, 15, "gas")
	w.send(first, second)
	w.awaitJoined()
	tooLate := opening(first, 4, 1)
	w.send(opening(first, 5, 3), tooLate)
	a := string(first.id)
	w.expect(map[string]string{
		a: describe("oil", []uint32{3}, a, ""), string(second.id): describe("gas", nil, a, "oil"),
		fmt.Sprint(a, " 1 ", tooLate.time.UnixMilli(), " late"): "late",
	})
	w.must(testutil.GatherAndCompare(registry, strings.NewReader(`
# HELP termflow_late_events_total Searches and openings that came after the grace period, and were not joined.
# TYPE termflow_late_events_total counter
termflow_late_events_total 1
`)))
}

func TestAFastClockMakesNoOtherEventLate(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1000)
	w.enable()
	fast, right := search(1, 0, "fast"), search(2, 0, "right")
	fast.time, right.time = time.Now().Add(9*time.Minute), time.Now().Add(-2*time.Minute)
	w.send(fast, right)
	w.start(nil)
	w.expect(batchJoin([]event{fast, right}))
}

func TestBadEventsAreSetAside(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1000)
	w.enable()
	good := search(1, 0, "oil")
	w.produce(
		kafka.Record{Topic: w.Topic(searchlog.Searches), Key: []byte(good.id), Value: []byte("{}")},
		kafka.Record{Topic: w.Topic(searchlog.Openings), Key: []byte(good.id)},
		kafka.Record{Topic: w.Topic(searchlog.Searches), Key: []byte("short"), Value: []byte{0, 8, 1}},
	)
	w.send(search(2, 48*60, "tomorrow"), search(3, 0, strings.Repeat("x", searchlog.MaxEventBytes)), opening(good, 0, searchlog.MaxRank+1), good)
	w.start(nil)
	w.expect(batchJoin([]event{good}))
	letters := w.records(w.Topic(topology.DeadLetters))
	namesClock := func(letter kafka.Record) bool {
		return strings.Contains(letter.Header(kafka.HeaderMessage), "set the clocks")
	}
	if len(letters) != 6 || !slices.ContainsFunc(letters, namesClock) {
		t.Errorf("the dead letters are %v", letters)
	}
}

func TestDeletedTopicsTurnTheJoinerOffAndNewOnesStartItOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2, 1000)
	w.enable()
	w.start(nil)
	before := []event{search(1, 100, "oil"), search(2, 101, "gas")}
	w.send(before...)
	w.expect(batchJoin(before))

	w.must(w.broker.DeleteTopic(w.Topic(searchlog.Joined)))
	w.enable()
	w.expect(batchJoin(before))

	w.must(w.Settings.Disable(w.ctx, searchlog.Joiner))
	w.enable()
	after := search(3, 0, "coal") // which would be late by the old clock
	w.send(after)
	w.expect(batchJoin([]event{after}))
}

func TestRowsFromBeforeAStartOverStayButAreNoState(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1000)
	w.enable()
	w.start(nil)
	expired, first, second, third := search(1, -100, "coal"), search(2, 0, "oil"), search(3, 1, "gas"), search(4, 2, "tar")
	all := []event{expired, first, second, third}
	w.send(all...)
	w.expect(batchJoin(all))
	rowOfSecond := w.records(w.Topic(searchlog.Joined))[2]

	w.must(w.broker.DeleteTopic(w.Topic(searchlog.Searches)))
	w.enable()
	w.send(first, third)
	w.awaitJoined()
	w.produce(rowOfSecond) // as a former owner's late write
	w.awaitJoined()
	w.send(second)
	w.expect(batchJoin(all))
}

func TestANewOwnerReadsBackOnlyTheWindow(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 10)
	w.enable()
	var events []event
	for minute := range 600 {
		events = append(events, search(minute, minute, "oil"))
	}
	w.send(events...)
	stop := w.start(nil)
	w.awaitJoined()
	stop(false)
	stages, err := w.Settings.Enabled(w.ctx, searchlog.Joiner)
	w.must(err)
	commits, err := w.Kafka.Committed(w.ctx, stages[0].Group, kafka.Layout{stages[0].Inputs[0]: 1})
	w.must(err)
	// With a search a minute, the window and its grace period hold 41, and four more may wait for an eviction.
	metadata := commits[stages[0].Inputs[0]][0].Metadata
	_, offset, _ := strings.Cut(metadata, " from ")
	if from, _ := strconv.Atoi(offset); from < 600-45 || from > 600-41 {
		t.Errorf("the commit says %q", metadata)
	}
}

func TestATopicThatWouldRestampEventsIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1000)
	w.must(w.broker.CreateTopic(w.Topic(searchlog.Joined), 1, map[string]string{"cleanup.policy": "delete", "message.timestamp.type": "LogAppendTime"}))
	if err := w.Settings.Enable(w.ctx, searchlog.Joiner); err == nil || !strings.Contains(err.Error(), "set it to CreateTime") {
		t.Errorf("enabling gave %v", err)
	}
}
