package verify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/shares"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/parallel"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/indexer"
)

const (
	problemMissing = "missing, though the source has this document"
	problemStray   = "present, though the source has no such document"
)

// verdict is the outcome of checking one record.
type verdict struct {
	problem string // or "" if it is right
	// The offset and digest of a scores record are what the keywords index must repeat.
	offset int64
	digest uint64
	// earlier means that the record is as an earlier release stored its document.
	earlier bool
}

// judge checks a record. The ranker is the calling goroutine's own.
type judge func(ctx context.Context, ranker *scoring.Ranker, rec kafka.Record) (verdict, error)

// compareTopic reports each key by the verdict on its last record, and each
// recounted document that has none. It returns the verdicts by partition.
func (p *pass) compareTopic(ctx context.Context, role topology.Role, place Place, judge judge) ([]map[string]verdict, error) {
	p.Corpus.Options.Observer.Step("comparing " + role.Name)
	topic := p.pipeline.EpochTopic(p.epoch.Number, role)
	verdicts := make([]map[string]verdict, p.partitions)
	err := parallel.Each(ctx, p.partitions, runtime.GOMAXPROCS(0), func(ctx context.Context, partition int) error {
		ranker, err := scoring.NewRanker(p.epoch.Analysis, p.scoring)
		if err != nil {
			return err
		}
		verdicts[partition] = map[string]verdict{}
		return p.pipeline.Kafka.ReadToEnd(ctx, topic, partition, 0, func(batch kafka.Batch) error {
			for _, rec := range kafka.Latest(batch.Records) {
				found, err := judge(ctx, ranker, rec)
				if err != nil {
					return err
				}
				verdicts[partition][string(rec.Key)] = found
				if rec.Value == nil { // if it should be live, it is reported with those that have no record
					delete(verdicts[partition], string(rec.Key))
				}
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	for _, id := range p.truth.recounted() {
		if _, seen := verdicts[record.PartitionOf(id, p.partitions)][id]; !seen {
			p.differ(place, id, problemMissing)
		}
	}
	for _, partition := range verdicts {
		for id, found := range partition {
			if found.problem != "" {
				p.differ(place, id, "%s", found.problem)
			}
		}
	}
	return verdicts, nil
}

// withPayload calls use with a record's payload, within the memory budget. If the
// record is at fault it returns the damage instead; err is then an outage or use's.
func (p *pass) withPayload(ctx context.Context, rec kafka.Record, use func(payload []byte) error) (damage, err error) {
	if rec.Value == nil {
		return errors.New("the record is a deletion"), nil
	}
	err = p.pipeline.Payloads.With(ctx, rec, use)
	if payload.Unreadable(err) {
		return err, nil
	}
	return nil, err
}

// described is a message that repeats its document's description.
type described interface{ GetDescription() *pb.Description }

// against judges a record of a proven id. compare sees only a readable record of
// a live document, whose description is right.
func against[M described](ctx context.Context, p *pass, rec kafka.Record, decoding func(func(M) error) func([]byte) error, compare func(got M, want *pb.TermCounts) verdict) (verdict, error) {
	id := string(rec.Key)
	want, err := p.truth.vector(id)
	switch {
	case want == nil || err != nil:
		return verdict{problem: problemStray}, err
	case rec.Partition != record.PartitionOf(id, p.partitions):
		return verdict{problem: fmt.Sprintf("also in partition %d, where it does not belong", rec.Partition)}, nil
	}
	var found verdict
	damage, err := p.withPayload(ctx, rec, decoding(func(got M) error {
		found.problem = headerProblem(indexer.Header(id, got.GetDescription()), indexer.Header(id, want.GetDescription()))
		if found.problem == "" {
			found = compare(got, want)
		}
		found.earlier = isEarlier(got.GetDescription(), want.GetDescription())
		return nil
	}))
	if damage != nil {
		found.problem = "unreadable: " + damage.Error()
	}
	return found, err
}

func (p *pass) checkTexts(ctx context.Context) error {
	p.Corpus.Options.Observer.Step("checking offloaded documents")
	lost, err := p.Corpus.LostValues(ctx, p.pipeline.Topic(topology.Documents), p.proven)
	for id, cause := range lost {
		p.differ(InDocuments, id, "%v", cause)
	}
	return err
}

// compareVectors also completes the truth with the vectors that it has to take on trust.
func (p *pass) compareVectors(ctx context.Context) error {
	verdicts, err := p.compareTopic(ctx, topology.TermCounts, InVectors, func(ctx context.Context, _ *scoring.Ranker, rec kafka.Record) (verdict, error) {
		id := string(rec.Key)
		if p.proven(id) {
			found, err := against(ctx, p, rec, record.DecodingCounts, compareTerms)
			if found.earlier || p.epoch.Outdated() {
				found = verdict{earlier: true, offset: rec.Offset}
			}
			return found, err
		}
		p.truth.remove(id) // if the record is damaged, tfidf does not count it either
		_, err := p.withPayload(ctx, rec, record.DecodingCounts(func(counts *pb.TermCounts) error { return p.truth.put(id, counts, "") }))
		return verdict{}, err
	})
	if err == nil {
		err = p.adoptEarlier(ctx, verdicts)
	}
	if err != nil {
		return err
	}
	return p.truth.count()
}

func compareTerms(got, want *pb.TermCounts) verdict {
	switch {
	case !proto.Equal(got.GetTerms(), want.GetTerms()):
		return verdict{problem: "its terms are not those of its text"}
	case !proto.Equal(got.GetPhrases(), want.GetPhrases()):
		return verdict{problem: "its phrases or their weights are not those of its text"}
	}
	return verdict{}
}

func (p *pass) compareFrequencies(ctx context.Context) error {
	p.Corpus.Options.Observer.Step("comparing frequencies")
	published := shares.NewFollower(p.pipeline, p.epoch.Number)
	if err := published.Load(ctx); err != nil {
		return err
	}
	published.View(func(got frequency.View) {
		if got.Size() != p.truth.Size() {
			p.differ(InFrequencies, "N", "is %d; the recount gives %d", got.Size(), p.truth.Size())
		}
		for unit, want := range p.truth.df {
			got.Each(frequency.Unit(unit), func(term string, df int64) {
				if want[term] == 0 {
					p.differ(InFrequencies, term, "df is %d; the recount gives 0", df)
				}
			})
			for term := range want {
				if df := got.DF(frequency.Unit(unit), term); df != want[term] {
					p.differ(InFrequencies, term, "df is %d; the recount gives %d", df, want[term])
				}
			}
		}
	})
	p.report.Documents, p.report.Terms = p.truth.Size(), int64(len(p.truth.df[frequency.Terms]))
	p.report.Recounted, p.report.partitionSizes = int64(len(p.truth.recounted()))-p.report.Earlier, p.truth.partitionSizes
	return nil
}

func (p *pass) compareScores(ctx context.Context) (err error) {
	p.scores, err = p.compareTopic(ctx, topology.Scores, InScores, func(ctx context.Context, ranker *scoring.Ranker, rec kafka.Record) (verdict, error) {
		if !p.proven(string(rec.Key)) {
			return verdict{}, nil
		}
		return against(ctx, p, rec, record.Decoding[pb.Scores], func(got *pb.Scores, want *pb.TermCounts) verdict {
			return verdict{problem: p.scoresProblem(ranker, got, want), offset: rec.Offset, digest: digestScores(got)}
		})
	})
	return err
}

// scoresProblem holds published scores to the guarantee, and names the keyword
// that is furthest from it.
func (p *pass) scoresProblem(ranker *scoring.Ranker, got *pb.Scores, vector *pb.TermCounts) string {
	if !ranker.Drifted(got, vector, p.truth) {
		return ""
	}
	exact := ranker.Score(vector, p.truth)
	problem, largest := "its keywords or their frequencies are not those of the recount", 0.0
	for place, want := range slices.Concat(exact.GetKeywords(), exact.GetPhrases()) {
		// A word can be in both lists, with a score in each.
		published := got.GetKeywords()
		if place >= len(exact.GetKeywords()) {
			published = got.GetPhrases()
		}
		i := slices.IndexFunc(published, func(k *pb.Keyword) bool { return k.GetTerm() == want.GetTerm() })
		if i < 0 {
			return fmt.Sprintf("%q is left out, though it scores %.4g", want.GetTerm(), want.GetScore())
		}
		if score := published[i].GetScore(); math.Abs(score-want.GetScore()) > largest {
			largest = math.Abs(score - want.GetScore())
			problem = fmt.Sprintf("%q scores %.6g; the recount gives %.6g", want.GetTerm(), score, want.GetScore())
		}
	}
	return problem
}
