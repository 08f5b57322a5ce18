package bench_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/bench/synthetic"
	"github.com/termflow/termflow/e2e/stack"
	value "github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// searchLog is a deployment with the search log's topics.
type searchLog struct{ *deployment }

func deploySearchLog(b *testing.B, events []synthetic.Event) searchLog {
	b.Helper()
	l := searchLog{deploy(b, stack.Servers(b).Brokers, "plain")}
	l.build("indexer")
	must(b, l.Settings.Enable(b.Context(), searchlog.Joiner))
	l.write(events)
	return l
}

func (l searchLog) write(events []synthetic.Event) {
	for batch := range slices.Chunk(events, 1000) {
		must(l.b, l.Kafka.Produce(l.b.Context(), l.encode(batch)))
	}
}

func (l searchLog) encode(events []synthetic.Event) []kafka.Record {
	records := make([]kafka.Record, len(events))
	for i, event := range events {
		role, message := searchlog.Searches, proto.Message(searchOf(event))
		if event.Rank > 0 {
			role, message = searchlog.Openings, &pb.Opening{Time: event.Time, Rank: event.Rank, Document: documentID(int(event.Time % 100_000))}
		}
		encoded, err := value.MarshalInline(message)
		must(l.b, err)
		records[i] = kafka.Record{
			Topic: l.Topic(role), Partition: searchlog.ID(event.ID).Partition(l.Settings.Partitions()),
			Time: time.UnixMilli(event.Time), Key: []byte(event.ID), Value: encoded,
		}
	}
	return records
}

func searchOf(event synthetic.Event) *pb.Search {
	return &pb.Search{Time: event.Time, Query: event.Query, Hits: event.Hits}
}

func splitEvents(events []synthetic.Event) (searches, openings []synthetic.Event) {
	for _, event := range events {
		if event.Rank > 0 {
			openings = append(openings, event)
		} else {
			searches = append(searches, event)
		}
	}
	return searches, openings
}

// joinedRows has searches by their ids.
type joinedRows map[string]*pb.JoinedSearch

// batchJoin expects every opening within the window of its search.
func batchJoin(events []synthetic.Event) joinedRows {
	searches, openings := splitEvents(events)
	slices.SortFunc(searches, func(a, b synthetic.Event) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.ID, b.ID)) })
	joined, lastOfTab := joinedRows{}, joinedRows{}
	for _, search := range searches {
		row, tab := &pb.JoinedSearch{Search: searchOf(search), Session: search.ID}, searchlog.ID(search.ID).Tab()
		if last := lastOfTab[tab]; last != nil && search.Time-last.GetSearch().GetTime() < searchlog.Window.Milliseconds() {
			row.Session, row.PreviousQuery = last.GetSession(), last.GetSearch().GetQuery()
		}
		joined[search.ID], lastOfTab[tab] = row, row
	}
	for _, opening := range openings {
		addRank(joined[opening.ID], opening.Rank)
	}
	return joined
}

func addRank(row *pb.JoinedSearch, rank uint32) {
	row.Ranks = append(row.Ranks, rank)
	slices.Sort(row.GetRanks())
}

// inner returns what an inner join gives: only the searches with an opening, and no sessions.
func (r joinedRows) inner() joinedRows {
	opened := joinedRows{}
	for id, row := range r {
		if len(row.GetRanks()) > 0 {
			opened[id] = &pb.JoinedSearch{Search: row.GetSearch(), Ranks: row.GetRanks()}
		}
	}
	return opened
}

// check holds a topic to a batch join. Of termflow's records the last of a key holds. The peer's are pairs, which add up.
func (l searchLog) check(topic string, want joinedRows) {
	got := joinedRows{}
	must(l.b, l.Records.ReadAll(l.b.Context(), topic, func(rec kafka.Record) error {
		id, row := string(rec.Key), &pb.JoinedSearch{}
		if err := value.UnmarshalInline(rec.Value, row); err != nil || row.GetLate() {
			return fmt.Errorf("%s in %s is late, or no row: %w", id, topic, err)
		}
		if opening := row.GetOpening(); opening != nil {
			row.Opening, row.Ranks = nil, got[id].GetRanks()
			addRank(row, opening.GetRank())
		}
		if row.GetSearch() != nil { // and not an opening that waits for it
			got[id] = row
		}
		return nil
	}))
	if len(got) != len(want) {
		l.b.Fatalf("%s has %d searches, and a batch join %d", topic, len(got), len(want))
	}
	for id, row := range want {
		if !proto.Equal(got[id], row) {
			l.b.Fatalf("%s has {%v} for %s, and a batch join {%v}", topic, got[id], id, row)
		}
	}
}
