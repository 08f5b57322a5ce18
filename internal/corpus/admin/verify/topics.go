package verify

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/payload"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/shares"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/internal/ranking/vector"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/indexer"
)

const (
	problemMissing = "missing, though the source has this document"
	problemStray   = "present, though the source has no such document"
)

// judge says what is wrong with a record, or "". It is used by one goroutine.
type judge func(ctx context.Context, ranker *scoring.Ranker, record kafka.Record) (problem string, err error)

// compareTopic reports each key by the verdict on its last record, and each
// recounted document that has none.
func (p *pass) compareTopic(ctx context.Context, role topology.Role, place Place, judge judge) error {
	p.Corpus.Options.Observer.Step("comparing " + role.Name)
	c, topic := p.Corpus, p.Corpus.Pipeline.EpochTopic(p.epoch.Number, role)
	ends, err := c.Pipeline.Kafka.Ends(ctx, kafka.Layout{topic: c.Pipeline.Settings.Partitions()})
	if err != nil {
		return err
	}
	verdicts := make([]map[string]string, c.Pipeline.Settings.Partitions())
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for partition, end := range ends[topic] {
		verdicts[partition] = map[string]string{}
		readers.Go(func() error {
			ranker, err := scoring.NewRanker(p.epoch.Analysis, p.scoring)
			if err != nil {
				return err
			}
			return c.Pipeline.Kafka.Read(ctx, topic, partition, 0, end, func(batch kafka.Batch) error {
				return judgeBatch(ctx, ranker, batch, judge, verdicts[partition])
			})
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	for _, id := range p.truth.recounted() {
		own := verdicts[record.PartitionOf(id, c.Pipeline.Settings.Partitions())]
		if _, seen := own[id]; !seen {
			own[id] = problemMissing
		}
	}
	for _, partition := range verdicts {
		for id, problem := range partition {
			if problem != "" {
				p.differ(place, id, "%s", problem)
			}
		}
	}
	return nil
}

func judgeBatch(ctx context.Context, ranker *scoring.Ranker, batch kafka.Batch, judge judge, verdicts map[string]string) error {
	for _, record := range kafka.Latest(batch.Records) {
		problem, err := judge(ctx, ranker, record)
		if err != nil {
			return err
		}
		if record.Value == nil && problem == "" {
			delete(verdicts, string(record.Key))
		} else {
			verdicts[string(record.Key)] = problem
		}
	}
	return nil
}

// against judges a record of a proven id. compare sees only a live record of
// a live document.
func (p *pass) against(ctx context.Context, rec kafka.Record, compare func(want *pb.TermCounts, payload []byte) (string, error)) (string, error) {
	id := string(rec.Key)
	if rec.Value == nil {
		return "", nil // if it should be live, it is reported with those that have no record
	}
	want, err := p.truth.vector(id)
	switch {
	case err != nil:
		return "", err
	case want == nil:
		return problemStray, nil
	case rec.Partition != record.PartitionOf(id, p.Corpus.Pipeline.Settings.Partitions()):
		return fmt.Sprintf("also in partition %d, where it does not belong", rec.Partition), nil
	}
	var problem string
	err = p.Corpus.Pipeline.Payloads.With(ctx, rec, func(payload []byte) (err error) {
		problem, err = compare(want, payload)
		return record.BadData(err)
	})
	if payload.Unreadable(err) {
		return "unreadable: " + err.Error(), nil
	}
	return problem, err
}

func (p *pass) checkTexts(ctx context.Context) error {
	p.Corpus.Options.Observer.Step("checking offloaded documents")
	lost, err := p.Corpus.LostTexts(ctx, p.proven)
	for id, cause := range lost {
		p.differ(InDocuments, id, "%v", cause)
	}
	return err
}

// compareVectors also completes the truth with the vectors that it has to take on trust.
func (p *pass) compareVectors(ctx context.Context) error {
	err := p.compareTopic(ctx, topology.TermCounts, InVectors, func(ctx context.Context, _ *scoring.Ranker, rec kafka.Record) (string, error) {
		if !p.proven(string(rec.Key)) {
			return "", p.borrow(ctx, rec)
		}
		return p.against(ctx, rec, func(want *pb.TermCounts, payload []byte) (string, error) {
			got, err := vector.DecodeTermCounts(payload)
			if err != nil {
				return "", err
			}
			if problem := p.descriptionProblem(got.GetDescription(), want.GetDescription()); problem != "" {
				return problem, nil
			}
			if !proto.Equal(got.GetTerms(), want.GetTerms()) || !proto.Equal(got.GetPhrases(), want.GetPhrases()) {
				return "its terms are not those of its text", nil
			}
			return "", nil
		})
	})
	if err != nil {
		return err
	}
	return p.truth.count()
}

func (p *pass) borrow(ctx context.Context, rec kafka.Record) error {
	id := string(rec.Key)
	if rec.Value == nil {
		p.truth.remove(id)
		return nil
	}
	err := p.Corpus.Pipeline.Payloads.With(ctx, rec, func(payload []byte) error {
		counts, err := vector.DecodeTermCounts(payload)
		if err != nil {
			return record.BadData(err)
		}
		return p.truth.put(id, counts, "")
	})
	if payload.Unreadable(err) {
		p.truth.remove(id) // tfidf would not count it either
		return nil
	}
	return err
}

func (p *pass) descriptionProblem(got, want *pb.Description) string {
	return headerProblem(indexer.Header(p.epoch, "", got), indexer.Header(p.epoch, "", want))
}

func (p *pass) compareFrequencies(ctx context.Context) error {
	p.Corpus.Options.Observer.Step("comparing frequencies")
	published := shares.NewFollower(p.Corpus.Pipeline, p.epoch.Number)
	if err := published.Load(ctx); err != nil {
		return err
	}
	published.View(func(got frequency.View) {
		if got.Size() != p.truth.Size() {
			p.differ(InFrequencies, "N", "is %d; the recount gives %d", got.Size(), p.truth.Size())
		}
		for _, kind := range []frequency.Unit{frequency.Terms, frequency.Phrases} {
			got.Each(kind, func(term string, df int64) {
				if p.truth.DF(kind, term) == 0 {
					p.differ(InFrequencies, term, "df is %d; the recount gives 0", df)
				}
			})
			for term, want := range p.truth.df[kind] {
				if df := got.DF(kind, term); df != *want {
					p.differ(InFrequencies, term, "df is %d; the recount gives %d", df, *want)
				}
			}
		}
	})
	p.report.Documents, p.report.Terms = p.truth.Size(), int64(len(p.truth.df[frequency.Terms]))
	p.report.Recounted, p.report.partitionSizes = int64(len(p.truth.recounted())), p.truth.partitionSizes
	return nil
}

func (p *pass) compareScores(ctx context.Context) error {
	return p.compareTopic(ctx, topology.Scores, InScores, func(ctx context.Context, ranker *scoring.Ranker, record kafka.Record) (string, error) {
		id := string(record.Key)
		if !p.proven(id) {
			return "", nil
		}
		var digest uint64
		problem, err := p.against(ctx, record, func(want *pb.TermCounts, payload []byte) (string, error) {
			got := &pb.Scores{}
			if err := proto.Unmarshal(payload, got); err != nil {
				return "", errors.New("not a termflow.v1.Scores")
			}
			digest = digestScores(got)
			if problem := p.descriptionProblem(got.GetDescription(), want.GetDescription()); problem != "" {
				return problem, nil
			}
			return p.scoresProblem(ranker, got, want), nil
		})
		p.mu.Lock()
		defer p.mu.Unlock()
		if delete(p.scores, id); record.Value != nil && problem == "" {
			p.scores[id] = scoresRecord{record.Offset, digest}
		}
		return problem, err
	})
}

// scoresProblem holds published scores to the guarantee, and names the keyword
// that is furthest from it.
func (p *pass) scoresProblem(ranker *scoring.Ranker, got *pb.Scores, vector *pb.TermCounts) string {
	if !ranker.Drifted(got, vector, p.truth) {
		return ""
	}
	exact := ranker.Score(vector, p.truth)
	published := slices.Concat(got.GetKeywords(), got.GetPhrases())
	problem, largest := "its keywords or their frequencies are not those of the recount", 0.0
	for _, want := range slices.Concat(exact.GetKeywords(), exact.GetPhrases()) {
		i := slices.IndexFunc(published, func(k *pb.Keyword) bool { return k.GetTerm() == want.GetTerm() })
		if i < 0 {
			return fmt.Sprintf("%q is left out, though it scores %.4g", want.GetTerm(), want.GetScore())
		}
		if score := published[i].GetScore(); max(score-want.GetScore(), want.GetScore()-score) > largest {
			largest = max(score-want.GetScore(), want.GetScore()-score)
			problem = fmt.Sprintf("%q scores %.6g; the recount gives %.6g", want.GetTerm(), score, want.GetScore())
		}
	}
	return problem
}
