package query

import (
	"bytes"
	"cmp"
	"context"
	"hash/maphash"
	"math"
	"time"
	"unsafe"

	"golang.org/x/sync/semaphore"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/shares"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// epoch is what has been read of one epoch's topics. Each request reads only
// what is new.
type epoch struct {
	settings.Epoch

	pipeline  *pipeline.Pipeline
	scorer    nlp.Scorer
	analyzers *fulltext.Analyzers

	loading *semaphore.Weighted
	// mayTrail means that it has just replaced an epoch from which this process answered.
	mayTrail    bool
	frequencies *shares.Follower
	vectors     []directory // one per partition of term-counts

	// retired ends the reads that would otherwise wait for deleted topics.
	retired context.Context
	retire  context.CancelFunc
}

// directory says where the newest vector of each document is. It is filled on
// the first question about its partition.
type directory struct {
	turn    *semaphore.Weighted
	offsets map[string]int64
	next    int64
}

func newEpoch(p *pipeline.Pipeline, of settings.Epoch) (*epoch, error) {
	options := settings.AnalyzerOptions(of.Analysis)
	scorer, err := scoring.Formula(of.Analysis).Scorer()
	if err := cmp.Or(err, options.Validate()); err != nil {
		return nil, err
	}
	e := &epoch{
		Epoch: of, pipeline: p, scorer: scorer, analyzers: &fulltext.Analyzers{Options: options, MaxIdle: idleAnalyzers},
		loading: semaphore.NewWeighted(1), frequencies: shares.NewFollower(p, of.Number),
	}
	for range p.Settings.Partitions() {
		e.vectors = append(e.vectors, directory{turn: semaphore.NewWeighted(1), offsets: map[string]int64{}})
	}
	e.retired, e.retire = context.WithCancel(context.Background())
	return e, nil
}

func useEpoch[T any](ctx context.Context, e *epoch, use func(context.Context, *epoch) (T, error)) (none T, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.retired, cancel)()
	if err := e.loading.Acquire(ctx, 1); err != nil {
		return none, err
	}
	err = e.load(ctx)
	e.loading.Release(1)
	if err != nil {
		return none, err
	}
	return use(ctx, e)
}

// load brings the frequencies up to date. After a switch it first gives the epoch a
// moment for the latest documents, since a client may have seen them in the one before.
func (e *epoch) load(ctx context.Context) error {
	const patience = 5 * time.Second
	if e.mayTrail {
		waiting, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		pace := progress.Pace{Meter: e.pipeline.Progress, Epoch: e.Number}
		_ = pace.Lap(waiting) // with the services away, it answers from what there is
		e.mayTrail = ctx.Err() != nil
	}
	return e.frequencies.Load(ctx)
}

func (e *epoch) vectorTopic() string { return e.pipeline.EpochTopic(e.Number, topology.TermCounts) }

// vector returns a live document's term vector, or search.ErrNotFound.
func (e *epoch) vector(ctx context.Context, id string, reserve Reserve) (counts *pb.TermCounts, err error) {
	partition := record.PartitionOf(id, len(e.vectors))
	// Compaction may remove the record just found, but only for a newer one.
	for tried := int64(-1); ; {
		offset, err := e.locate(ctx, partition, id)
		if err != nil {
			return nil, err
		}
		if offset == tried {
			return nil, search.ErrNotFound // unreadable, so tfidf does not count it either
		}
		rec, found, err := e.pipeline.Records.At(ctx, e.vectorTopic(), partition, offset)
		if found {
			if err := reserve(ctx, e.vectorCost(ctx, rec)); err != nil {
				return nil, err
			}
			err = e.pipeline.Payloads.With(ctx, rec, record.DecodingCounts(func(decoded *pb.TermCounts) error {
				counts = decoded
				return nil
			}))
		}
		if counts != nil || err != nil && !payload.Unreadable(err) {
			return counts, err
		}
		tried = offset
	}
}

func (e *epoch) locate(ctx context.Context, partition int, id string) (int64, error) {
	d := &e.vectors[partition]
	if err := d.turn.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer d.turn.Release(1)
	err := e.pipeline.Kafka.ReadToEnd(ctx, e.vectorTopic(), partition, d.next, func(batch kafka.Batch) error {
		for _, record := range batch.Records {
			if record.Value == nil {
				delete(d.offsets, string(record.Key))
			} else {
				d.offsets[string(record.Key)] = record.Offset
			}
		}
		d.next = batch.Next
		return nil
	})
	offset, live := d.offsets[id]
	if err == nil && !live {
		err = search.ErrNotFound
	}
	return offset, err
}

// sampleLanguages counts the languages of the first documents, for a corpus
// that has no index to ask.
func (e *epoch) sampleLanguages(ctx context.Context) (map[string]int64, error) {
	const enough = 1000
	ends, err := e.pipeline.Kafka.Ends(ctx, kafka.Layout{e.vectorTopic(): len(e.vectors)})
	if err != nil {
		return nil, err
	}
	languages, sampled := map[string]int64{}, 0
	for partition, end := range ends[e.vectorTopic()] {
		err := e.pipeline.Kafka.Read(ctx, e.vectorTopic(), partition, 0, min(end, int64(enough-sampled)), kafka.EachRecord(func(rec kafka.Record) error {
			if counts := (&pb.TermCounts{}); record.UnmarshalInline(rec.Value, counts) == nil {
				languages[counts.GetDescription().GetLanguage()]++
				sampled++
			}
			return nil
		}))
		if err != nil {
			return nil, err
		}
	}
	return languages, nil
}

// An analyzer keeps its cache and the room that its longest text took, so only
// a few are kept, and none that has read a long text.
const (
	idleAnalyzers = 2
	longText      = 1 << 20
)

// scoringCost is the memory that scoring takes for each byte of a text or a term
// vector, if every word in it is another.
const scoringCost = 48

// Reserve waits until work that may take so many bytes can begin.
type Reserve func(ctx context.Context, cost int64) error

// Unlimited is the Reserve of a caller that has the memory to itself.
func Unlimited(context.Context, int64) error { return nil }

// textCost returns the most memory that scoring a text takes. A repeated word
// takes none, and leaving those out lets long ordinary texts be scored side by
// side. Phrases can be new however few the words are.
func (e *epoch) textCost(text []byte) int64 {
	if e.Analysis.GetPhrases() {
		return scoringCost * int64(len(text))
	}
	// At four bits a byte, a new word is rarely taken for an old one.
	seed, seen, fresh := maphash.MakeSeed(), make([]byte, len(text)/2+1), 0
	for word := range bytes.FieldsSeq(text) {
		hash := maphash.Bytes(seed, word)
		if place, bit := &seen[hash/8%uint64(len(seen))], byte(1)<<(hash%8); *place&bit == 0 {
			*place |= bit
			fresh += len(word) + 1
		}
	}
	return int64(len(text) + scoringCost*fresh)
}

// vectorCost is textCost for a record of term-counts. Of one that cannot be
// measured it assumes the worst, and leaves the error to whoever reads it.
func (e *epoch) vectorCost(ctx context.Context, record kafka.Record) int64 {
	envelope, err := largemsg.InspectValue(record.Value)
	size := int64(len(record.Value))
	if err == nil && envelope.Backed() {
		if size, err = e.pipeline.Payloads.Codec.Size(ctx, envelope); err != nil {
			return math.MaxInt64
		}
	}
	return scoringCost * size
}

// Size estimates the memory that the answer holds.
func (e *Explanation) Size() (size int64) {
	for _, list := range [][]ExplainedKeyword{e.Keywords, e.Phrases} {
		for _, keyword := range list {
			size += int64(int(unsafe.Sizeof(keyword)) + len(keyword.Term) + len(keyword.Word))
		}
	}
	return size
}
