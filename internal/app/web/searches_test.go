package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// joinedLog is a served search log that the test writes in the joiner's place.
type joinedLog struct {
	t      *testing.T
	broker *kafkatest.Broker
	p      *pipeline.Pipeline
	route  string
}

func serveJoinedLog(t *testing.T) *joinedLog {
	t.Helper()
	broker := kafkatest.NewBroker(t)
	p := broker.CreatePipeline(nil)
	l := &joinedLog{t, broker, p, serve(t, clitest.New(t), "--brokers", broker.ListenAddrs()[0], "--prefix", p.Prefix()) + "/api/v1/searches"}
	awaitReply(t, l.route, http.StatusNotFound, "serve --search-log")
	must(t, p.Settings.Enable(t.Context(), searchlog.Joiner))
	return l
}

// write gives a record noon of a day in March 2024. A nil row withdraws the key.
func (l *joinedLog) write(partition, day int, key string, row *pb.JoinedSearch) {
	l.t.Helper()
	var value []byte
	if row != nil {
		encoded, err := record.MarshalInline(row)
		must(l.t, err)
		value = encoded
	}
	l.produce(kafka.Record{Topic: l.p.Topic(searchlog.Joined), Partition: partition, Time: march(day), Key: []byte(key), Value: value})
}

func (l *joinedLog) produce(rec kafka.Record) {
	l.t.Helper()
	must(l.t, l.p.Kafka.Produce(l.t.Context(), []kafka.Record{rec}))
}

// onRead has the broker call a function for each fetch of joined searches.
func (l *joinedLog) onRead(read func(*kmsg.FetchRequest)) {
	l.broker.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if fetch, _ := request.(*kmsg.FetchRequest); fetch.Topics[0].Topic == l.p.Topic(searchlog.Joined) {
			read(fetch)
		}
		return nil, nil, false
	})
}

func march(day int) time.Time { return time.Date(2024, 3, day, 12, 0, 0, 0, time.UTC) }

func joined(session, previous, text string, hits uint64, ranks ...uint32) *pb.JoinedSearch {
	return &pb.JoinedSearch{Search: &pb.Search{Query: text, Hits: hits}, Session: session, PreviousQuery: previous, Ranks: ranks}
}

func TestQueriesAreOneIfASearchTakesThemAlike(t *testing.T) {
	t.Parallel()
	l := serveJoinedLog(t)
	for _, text := range []string{"São Paulo", "sao paulo", "são paulo", "oil OR gas", "Oil OR gas", "oil or gas", "мой", "мои"} {
		l.write(0, 1, text, joined(text, "", text, 1))
	}
	var got []string
	for _, row := range get[query.Searches](t, l.route).Commonest {
		got = append(got, fmt.Sprint(row.Query, " ", row.Searches))
	}
	if want := "são paulo 3, oil OR gas 2, oil or gas 1, мои 1, мой 1"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestSearchesOfAPeriod(t *testing.T) {
	t.Parallel()
	l := serveJoinedLog(t)
	send(t, http.MethodGet, l.route, "").want(t, http.StatusOK,
		`{"waiting":0,"searches":0,"clicked":0,"empty":0,"sessions":0,"queries":0,"late":0,"dropped":0,"commonest":[],"empty_queries":[],"unopened":[]}`)

	l.write(0, 1, "a", joined("a", "", "tin", 2))
	l.write(0, 4, "b", joined("b", "", "cafe\u0301", 0))
	l.write(0, 4, "c 2 1", &pb.JoinedSearch{Opening: &pb.Opening{Rank: 2}})
	l.write(0, 4, "c", joined("b", "cafe\u0301", "tea", 9))
	l.write(0, 4, "withdrawn", joined("w", "", "gone", 1))
	l.write(0, 9, "d", joined("d", "", "zinc", 1))
	l.write(0, 4, "c", joined("b", "cafe\u0301", "tea", 9, 2, 5)) // after a row of a later time
	l.write(0, 4, "withdrawn", nil)
	l.write(0, 2, "e late", &pb.JoinedSearch{Late: true, Search: &pb.Search{Query: "tin"}})
	l.write(0, 4, "a 1 1 late", &pb.JoinedSearch{Late: true, Opening: &pb.Opening{Rank: 1}})
	l.write(1, 4, "f", joined("f", "", "ＣＡＦÉ", 0))
	l.write(1, 4, "g", &pb.JoinedSearch{Search: &pb.Search{Query: "ＣＡＦÉ", Hits: 1, Dropped: 3}, Session: "f"})
	l.write(1, 4, "blank", joined("x", "", " ", 1))
	for _, junk := range []string{"", "{}", "\x00\xff\xff"} {
		l.produce(kafka.Record{Topic: l.p.Topic(searchlog.Joined), Partition: 1, Time: march(4), Key: []byte("g"), Value: []byte(junk)})
	}
	l.produce(kafka.Record{Topic: l.p.Topic(searchlog.Searches), Value: []byte("not joined yet")})

	const cafe = `{"query":"ＣＡＦÉ","searches":3,"clicked":0,"empty":2,"next":[{"query":"tea","searches":1,"clicked":1}]}`
	send(t, http.MethodGet, l.route+"?since=2024-03-04&through=2024-03-04", "").want(t, http.StatusOK,
		`{"waiting":1,"searches":4,"clicked":1,"empty":2,"mean_rank":3.5,"sessions":2,"queries":2,"late":1,"dropped":3,"commonest":[`+cafe+
			`,{"query":"tea","searches":1,"clicked":1,"empty":0,"mean_rank":3.5,"next":[]}],"empty_queries":[`+cafe+`],"unopened":[`+cafe+`]}`)
	for parameters, want := range map[string]string{
		"": "ＣＡＦÉ tea tin zinc", "limit=2": "ＣＡＦÉ tea", "through=9999": "ＣＡＦÉ tea tin zinc", "since=1900": "ＣＡＦÉ tea tin zinc",
		"until=2024-03-04T12:00:00Z": "tin", "since=2024-03-04T12:00:00Z": "ＣＡＦÉ tea zinc", "since=2024-03-05": "zinc", "since=7d": "",
	} {
		var queries []string
		for _, row := range get[query.Searches](t, l.route+"?"+parameters).Commonest {
			queries = append(queries, row.Query)
		}
		if got := strings.Join(queries, " "); got != want {
			t.Errorf("%s lists %q, want %q", parameters, got, want)
		}
	}
	for parameters, want := range map[string]string{"since=soon": "is not a time", "since=2025&until=2024": "swap them", "limit=1001": "1000", "q=tin": "no parameter"} {
		send(t, http.MethodGet, l.route+"?"+parameters, "").want(t, http.StatusBadRequest, want)
	}
}

func TestTheLogIsReadFromThePeriodOnAndOnlyWhenItHasChanged(t *testing.T) {
	t.Parallel()
	l := serveJoinedLog(t)
	l.write(0, 1, "a", joined("a", "", "tin", 1))
	l.write(0, 4, "b", joined("b", "", "zinc", 1))
	var reads atomic.Int32
	l.onRead(func(fetch *kmsg.FetchRequest) {
		reads.Add(1)
		if from := fetch.Topics[0].Partitions[0].FetchOffset; from != 1 {
			t.Errorf("a read from offset %d", from)
		}
	})
	expect := func(wantReads int32, text string) {
		t.Helper()
		send(t, http.MethodGet, l.route+"?since=2024-03-02", "").want(t, http.StatusOK, text)
		if got := reads.Load(); got != wantReads {
			t.Errorf("%d reads, want %d", got, wantReads)
		}
	}
	expect(1, `"waiting":0,"searches":1`)
	l.produce(kafka.Record{Topic: l.p.Topic(searchlog.Openings), Value: []byte("not joined yet")})
	expect(1, `"waiting":1,"searches":1`)
	l.write(0, 4, "c", joined("c", "", "zinc", 1))
	expect(2, `"waiting":1,"searches":2`)
}

func TestAnErasedLogIsNotReported(t *testing.T) {
	t.Parallel()
	l := serveJoinedLog(t)
	l.write(0, 1, "a", joined("a", "", "tin", 1))
	send(t, http.MethodGet, l.route, "").want(t, http.StatusOK, `"tin"`)
	must(t, l.p.Settings.Disable(t.Context(), searchlog.Joiner))
	send(t, http.MethodGet, l.route, "").want(t, http.StatusNotFound, "no search log")

	must(t, l.p.Settings.Enable(t.Context(), searchlog.Joiner))
	l.write(0, 1, "a", joined("a", "", "zinc", 1)) // so that the offsets are as they were
	send(t, http.MethodGet, l.route, "").want(t, http.StatusOK, `"zinc"`)

	l.onRead(func(*kmsg.FetchRequest) {
		l.broker.DropControl()
		l.broker.SleepControl(func() {
			if err := l.p.Kafka.DeleteTopics(t.Context(), []string{l.p.Topic(searchlog.Joined)}); err != nil {
				t.Error(err)
			}
		})
	})
	send(t, http.MethodGet, l.route+"?limit=1", "").want(t, http.StatusNotFound, "no search log")
}
