package searchlog

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

const (
	// queueLength is how many events wait for a broker that is away. Later ones are dropped.
	queueLength = 10_000
	batchLength = 1000
	// longestText bounds a query and a hit's id, and so the queue's memory.
	longestText = 1000
	// patience is short, since a topic that was deleted is cured only by starting anew.
	patience = 2 * time.Second
)

// kinds names the events of each topic, for the metrics.
var kinds = map[topology.Role]string{Searches: "search", Openings: "opening"}

type event struct {
	role  topology.Role
	id    ID
	time  time.Time
	value proto.Message
}

// Writer queues a server's events, so that no request waits for Kafka. Search and Opening are safe for concurrent use.
type Writer struct {
	queue chan event
	// taken holds the events that have left the queue and are not yet written.
	taken []event
	// untold counts the dropped events that no search has carried into the log yet.
	untold  atomic.Uint64
	written *prometheus.CounterVec
	dropped prometheus.Counter
}

// NewWriter returns a writer, which writes nothing until it is run. The registry may be nil.
func NewWriter(registry prometheus.Registerer) *Writer {
	metrics := promauto.With(registry)
	w := &Writer{
		queue: make(chan event, queueLength),
		written: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "termflow_search_log_events_total", Help: "Searches and openings written to the search log.",
		}, []string{"kind"}),
		dropped: metrics.NewCounter(prometheus.CounterOpts{
			Name: "termflow_search_log_dropped_total", Help: "Searches and openings dropped because too many were waiting for Kafka.",
		}),
	}
	for _, kind := range kinds {
		w.written.WithLabelValues(kind)
	}
	return w
}

// Search logs a search, and returns its id. The tab may be "".
func (w *Writer) Search(tab, query string, hits int64) ID {
	query = strings.Join(strings.Fields(query), " ")
	if len(query) > longestText {
		query = strings.ToValidUTF8(query[:longestText], "") + "…"
	}
	id, now := NewID(tab), time.Now()
	search := &pb.Search{Time: now.UnixMilli(), Query: query, Hits: uint64(hits), Dropped: w.untold.Swap(0)}
	if queued := w.offer(event{Searches, id, now, search}); !queued {
		w.untold.Add(search.GetDropped())
	}
	return id
}

// Opening logs that a hit of a search was opened. The id must be valid, and the rank from 1 to MaxRank.
func (w *Writer) Opening(id ID, rank int, document string) {
	if len(document) > longestText {
		document = "" // a part could pass for another's id
	}
	now := time.Now()
	w.offer(event{Openings, id, now, &pb.Opening{Time: now.UnixMilli(), Rank: uint32(rank), Document: document}})
}

func (w *Writer) offer(e event) (queued bool) {
	select {
	case w.queue <- e:
		return true
	default:
		w.dropped.Inc()
		w.untold.Add(1)
		return false
	}
}

// Run enables the log, and writes events until that fails or ctx ends. The next run goes on where it stopped.
func (w *Writer) Run(ctx context.Context, store *settings.Store) error {
	ctx = retry.WithPatience(ctx, patience)
	if err := store.Enable(ctx, Joiner); err != nil {
		return err
	}
	for {
		if err := w.Flush(ctx, store); err != nil {
			return err
		}
		select {
		case e := <-w.queue:
			w.taken = append(w.taken, e)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Waiting counts the events that are not yet written. Like Flush, it must not be called beside Run.
func (w *Writer) Waiting() int { return len(w.taken) + len(w.queue) }

// Flush writes events until none is waiting.
func (w *Writer) Flush(ctx context.Context, store *settings.Store) error {
	for w.Waiting() > 0 {
		batch := w.nextBatch()
		records := make([]kafka.Record, len(batch))
		for i, e := range batch {
			value, err := record.MarshalInline(e.value)
			if err != nil {
				return err
			}
			records[i] = kafka.Record{Topic: store.Topology.Topic(e.role), Partition: e.id.Partition(store.Partitions()), Time: e.time, Key: []byte(e.id), Value: value}
		}
		if err := store.Kafka.Produce(ctx, records); err != nil {
			return err
		}
		for _, e := range batch {
			w.written.WithLabelValues(kinds[e.role]).Inc()
		}
		w.taken = w.taken[len(batch):]
	}
	return nil
}

// nextBatch spans only a part of the grace period. Its two topics are written side by side,
// so after a long outage its searches could otherwise make its own openings late.
func (w *Writer) nextBatch() []event {
	for len(w.taken) < batchLength && len(w.queue) > 0 {
		w.taken = append(w.taken, <-w.queue)
	}
	for i, e := range w.taken {
		// Round(0) compares by the wall clock, which alone counts the time that a laptop sleeps.
		if e.time.Round(0).Sub(w.taken[0].time) > Grace/2 {
			return w.taken[:i]
		}
	}
	return w.taken
}
