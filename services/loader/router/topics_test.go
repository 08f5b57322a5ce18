package router_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/services/loader/router"
)

func (e *cluster) expectText(id, want string) {
	e.t.Helper()
	if got := e.documents()[id].GetText(); got != want {
		e.t.Fatalf("%s has the text %q, want %q (%q)", id, got, want, e.failures())
	}
}

func TestARecreatedTopicIsReadFromItsStartAndWins(t *testing.T) {
	e := newCluster(t)
	e.produce(article("a", []byte("one")), article("a", []byte("two")), article("a", []byte("three")))
	e.start(e.setInputs(nil, articles))
	e.expectText("a", "three")

	e.must(e.Kafka.DeleteTopics(e.ctx(), []string{articles}))
	e.expectText("a", "three") // it settles without the topic
	e.createTopic(articles, articlePartitions)
	e.produce(article("a", []byte("anew")))
	e.expectText("a", "anew")
}

func TestAddedPartitionsAreRead(t *testing.T) {
	e := newCluster(t)
	e.produce(article("a", []byte("one")), article("a", []byte("two")))
	e.start(e.setInputs(nil, articles))
	e.expectText("a", "two")

	transport := &kafkago.Transport{}
	defer transport.CloseIdleConnections()
	admin := &kafkago.Client{Addr: kafkago.TCP(e.broker.ListenAddrs()...), Transport: transport, Timeout: time.Minute}
	_, err := admin.CreatePartitions(e.ctx(), &kafkago.CreatePartitionsRequest{Topics: []kafkago.TopicPartitionsConfig{{Name: articles, Count: 5}}})
	e.must(err)
	e.produce(kafka.Record{Topic: articles, Partition: 4, Key: []byte("a"), Value: []byte("moved")})
	e.expectText("a", "moved")
}

func TestABatchOfPointersIsRoutedInParts(t *testing.T) {
	e := newCluster(t)
	const count = 12
	for i := range count {
		record := kafka.Record{Topic: articles, Key: fmt.Append(nil, i), Value: bytes.Repeat([]byte("sea "), 200_000)}
		e.produce(e.wrap(record, largemsg.Config{Threshold: largemsg.OffloadAll}))
	}
	e.start(e.setInputs(nil, articles))
	if documents := e.documents(); len(documents) != count {
		t.Errorf("%d documents, want %d", len(documents), count)
	}
}

func TestAnInputCountsAsLagUntilItIsRetired(t *testing.T) {
	e := newCluster(t)
	e.produce(article("a", []byte("one")), article("b", []byte("two")))
	if e.setInputs(nil, articles); e.backlog() != 2 {
		t.Errorf("a backlog of %d, want 2", e.backlog())
	}
	if e.setInputs(nil); e.backlog() != 0 {
		t.Errorf("a backlog of %d after retiring the topic", e.backlog())
	}
}

func TestARegistryOutageIsWaitedOut(t *testing.T) {
	e := newCluster(t)
	e.register(1, demoSchema)
	var refused atomic.Int64
	e.registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		refused.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	e.produce(article("a", e.avro(1, demoSchema, map[string]any{"text": "patience"})))
	e.start(e.setInputs(nil, articles))
	kafkatest.Eventually(t, "the router has tried again", func() bool { return refused.Load() > 3 })
	if e.backlog() != 1 {
		t.Errorf("a backlog of %d during the outage, want 1", e.backlog())
	}
	e.registry.ClearInterceptors()
	if e.expectText("a", "patience"); len(e.letters()) > 0 {
		t.Errorf("dead letters: %v", e.letters())
	}
}

func TestARetriedRecordKeepsItsPlaceInTheLog(t *testing.T) {
	e := newCluster(t)
	late := func(text string) []byte { return e.avro(5, demoSchema, map[string]any{"text": text}) }
	// The large one does not fit its dead letter, which then points to a copy.
	large := strings.Repeat("x", kafka.MaxRecordBytes-100)
	e.produce(article("kept", late("retried")), article("replaced", late("stale")), article("large", late(large)))
	r := e.setInputs(nil, articles)
	e.start(r)
	e.expectText("kept", "")
	e.produce(article("replaced", []byte("newer")))
	e.expectText("replaced", "newer")

	e.register(5, demoSchema)
	for _, letter := range e.letters() {
		if !router.Routed(letter) {
			t.Fatalf("not a router's letter: %v", letter.Headers)
		}
		e.must(r.Retry(e.ctx(), letter))
	}
	e.expectText("kept", "retried")
	e.expectText("replaced", "newer")
	if got := e.documents()["large"].GetText(); got != large || len(e.failures()) > 0 {
		t.Errorf("the large text has %d bytes; failures: %q", len(got), e.failures())
	}
}
