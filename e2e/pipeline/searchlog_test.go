package pipeline_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/testkit/admintest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func TestARunningPipelineGainsASearchLogThatOutlastsFaults(t *testing.T) {
	t.Parallel()
	brokers := stack.Servers(t).Brokers
	r := rig.New(t, brokers, "session-timeout=3s")
	ctx, topics := r.Context(), topology.TopicNames(r.Pipeline.TopicsOf(searchlog.Joiner))
	r.Must(r.Bucket.Put(ctx, r.Bucket.ID(0), "narwhal walrus"))
	survivor, doomed := startServices(r)[3], r.Instance("indexer", 1)
	doomed.Start()
	r.Termflow("scan")
	r.Settle()
	r.Must(lacksTopics(ctx, r, topics))

	proxy := stack.NewKafkaProxy(t, brokers[0])
	v := newVisitors(connect(t, r.Command("termflow", "serve", "--data", t.TempDir(), "--brokers", proxy.Address, "--search-log")))
	v.call(http.MethodPut, "document?id=short.txt&wait=true", "narwhal") // the wait refreshes the index, for both documents
	v.round("narwhal", 2)
	r.Must(awaitJoining(r, survivor, doomed))
	v.awaitJoined(r)
	checkRetention(t, r, topics)

	// The openings after the kill need the rows that only the dead process had in memory.
	v.round("walrus", 1)
	doomed.Kill()
	v.round("unicorn", 0)
	admintest.Mentions(t, r.Termflow("status", "--format", "jsonl"), `"settled":true`)

	r.Must(rig.Await(ctx, func(ctx context.Context) error { return v.logged(ctx, r) }))
	proxy.Away()
	v.round("narwhal", 2)
	v.round("walrus", 1)
	time.Sleep(3 * time.Second) // longer than the server keeps at one write
	if proxy.Refused() == 0 || v.logged(ctx, r) == nil {
		t.Fatal("the server was not cut off from Kafka")
	}
	proxy.Back()
	v.awaitJoined(r)

	// The server makes the topics anew, and the joiner starts over.
	r.Must(r.Pipeline.Kafka.DeleteTopics(ctx, topics))
	r.Must(rig.Await(ctx, func(ctx context.Context) error { return lacksTopics(ctx, r, topics) }))
	v = newVisitors(v.application)
	v.round("narwhal", 2)
	v.round("walrus", 1)
	v.awaitJoined(r)
	checkRetention(t, r, topics)
	v.call(http.MethodPut, "document?id=new.txt&wait=true", "A beluga came by.")
	r.Settle()
	if found := v.total("beluga"); found != 1 || r.Epoch() != 1 {
		t.Errorf("a new document is found %d times, in epoch %d", found, r.Epoch())
	}
}

func lacksTopics(ctx context.Context, r *rig.Rig, topics []string) error {
	cluster, err := r.Pipeline.Kafka.Describe(ctx, topics...)
	if len(cluster.Topics) > 0 {
		return fmt.Errorf("the search log has topics: %v", cluster.Topics)
	}
	return err
}

func checkRetention(t *testing.T, r *rig.Rig, topics []string) {
	t.Helper()
	configs, err := r.Pipeline.Kafka.TopicConfigs(r.Context(), topics)
	r.Must(err)
	const ninetyDays = 90 * 24 * 60 * 60 * 1000
	for _, topic := range topics {
		if got := configs[topic]; got["cleanup.policy"] != "delete" || got["retention.ms"] != strconv.Itoa(ninetyDays) {
			t.Errorf("%s has the policy %q and a retention of %q ms", topic, got["cleanup.policy"], got["retention.ms"])
		}
	}
}

// awaitJoining waits until each indexer joins an equal share of the partitions.
func awaitJoining(r *rig.Rig, indexers ...*rig.Instance) error {
	return rig.Await(r.Context(), func(ctx context.Context) (err error) {
		for _, indexer := range indexers {
			owned, seriesErr := indexer.Series(ctx, "termflow_lag_records", r.Topic(searchlog.Searches))
			if len(owned) != rig.Partitions/len(indexers) {
				err = errors.Join(err, seriesErr, fmt.Errorf("%s joins %d partitions", indexer.Name, len(owned)))
			}
		}
		return err
	})
}

// visitors search from enough tabs to reach every partition, and remember the rows that this should give.
type visitors struct {
	*application

	latest [24]string // each tab's last search
	want   map[string]*pb.JoinedSearch
}

func newVisitors(app *application) *visitors {
	return &visitors{application: app, want: map[string]*pb.JoinedSearch{}}
}

// round has every tab search. Two in three first open a hit of their last search, if that found any.
func (v *visitors) round(query string, hits uint64) {
	v.t.Helper()
	for tab, last := range v.latest {
		before := v.want[last]
		if rank := before.GetSearch().GetHits(); rank > 0 && tab%3 > 0 {
			v.call(http.MethodPost, fmt.Sprintf("opening?search=%s&rank=%d", last, rank), "")
			before.Ranks = []uint32{uint32(rank)}
		}
		var answer struct {
			ID string `json:"search_id"`
		}
		admintest.Must(v.t, json.Unmarshal([]byte(v.call(http.MethodGet, fmt.Sprintf("search?q=%s&tab=%d", query, tab), "")), &answer))
		v.latest[tab], v.want[answer.ID] = answer.ID, &pb.JoinedSearch{
			Search: &pb.Search{Query: query, Hits: hits}, Session: cmp.Or(before.GetSession(), answer.ID), PreviousQuery: before.GetSearch().GetQuery(),
		}
	}
}

// logged returns nil if every search has reached Kafka.
func (v *visitors) logged(ctx context.Context, r *rig.Rig) error {
	searches, err := r.Records(ctx, searchlog.Searches)
	if got := len(rig.ByKey(searches)); err == nil && got != len(v.want) {
		return fmt.Errorf("%d of %d searches are logged", got, len(v.want))
	}
	return err
}

func (v *visitors) awaitJoined(r *rig.Rig) {
	v.t.Helper()
	r.Must(rig.Await(r.Context(), func(ctx context.Context) error { return v.joined(ctx, r) }))
}

// joined returns nil if the topic has exactly the rows that it should, but for their times.
func (v *visitors) joined(ctx context.Context, r *rig.Rig) error {
	records, err := r.Records(ctx, searchlog.Joined)
	if err != nil {
		return err
	}
	searches := 0
	for key, last := range rig.ByKey(records) {
		got := &pb.JoinedSearch{}
		err := record.UnmarshalInline(last.Value, got)
		switch {
		case last.Value == nil, got.GetOpening() != nil && !got.GetLate(): // withdrawn, or ahead of its search
			continue
		case got.GetSearch() != nil:
			got.Search.Time = 0
		}
		if err != nil || !proto.Equal(got, v.want[key]) {
			return errors.Join(err, fmt.Errorf("%s is {%v}, want {%v}", key, got, v.want[key]))
		}
		searches++
	}
	if searches != len(v.want) {
		return fmt.Errorf("%d of %d searches are joined", searches, len(v.want))
	}
	return nil
}
