package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/internal/search"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/indexer"
)

// digestScores covers what the keywords index repeats of a scores record.
func digestScores(scores *pb.Scores) uint64 {
	digest := xxhash.New()
	fmt.Fprint(digest, scores.GetCorpusSize(), indexer.Keywords(scores.GetKeywords()), indexer.Keywords(scores.GetPhrases()))
	return digest.Sum64()
}

func (p *pass) compareIndices(ctx context.Context) error {
	if p.Indexer == topology.NoIndexer {
		return nil
	}
	p.Corpus.Options.Observer.Step("comparing the indices")
	index, err := p.Corpus.Index(ctx)
	if err != nil {
		return err
	}
	epochs, err := index.Epochs(ctx)
	if err != nil {
		return err
	}
	subject := "epoch " + strconv.Itoa(p.epoch.Number)
	i := slices.IndexFunc(epochs, func(e search.Epoch) bool { return e.Number == p.epoch.Number })
	if i >= 0 && epochs[i].Stamp.PipelineID != p.pipeline.Settings.Definition().GetId() {
		return errors.New("the search index belongs to another pipeline; check --prefix and --elasticsearch, or run `termflow reset`")
	}
	err = search.ErrIndexLost
	if i >= 0 && epochs[i].Complete {
		if !epochs[i].Active {
			p.differ(InIndices, subject, "searches do not reach its indices")
		}
		scans, scanCtx := errgroup.WithContext(ctx)
		for _, kind := range search.KindsOf(epochs[i].Format) {
			scans.Go(func() error { return p.compareIndex(scanCtx, index, kind) })
		}
		err = scans.Wait()
	}
	if errors.Is(err, search.ErrIndexLost) {
		p.report.indexLost = true
		p.differ(InIndices, subject, "an index is lost, or has not been made yet")
		return nil
	}
	return err
}

// feeder returns the topic whose offsets are an index's versions.
func feeder(names *topology.Topology, epoch int, place Place) string {
	switch place {
	case InDocumentsIndex:
		return names.Topic(topology.Documents)
	case InVectorsIndex:
		return names.EpochTopic(epoch, topology.TermCounts)
	default:
		return names.EpochTopic(epoch, topology.Scores)
	}
}

var placeOf = map[search.Kind]Place{
	search.KindDocuments: InDocumentsIndex, search.KindVectors: InVectorsIndex, search.KindKeywords: InKeywordsIndex,
}

func (p *pass) compareIndex(ctx context.Context, index search.Index, kind search.Kind) error {
	place := placeOf[kind]
	ranker, err := scoring.NewRanker(p.epoch.Analysis, p.scoring)
	if err != nil {
		return err
	}
	versions, problems := map[string]int64{}, map[string]string{}
	err = index.Scan(ctx, p.epoch.Number, kind, func(entry search.Entry) error {
		if !p.proven(entry.ID) {
			return nil
		}
		problem, err := p.entryProblem(ranker, kind, &entry)
		if _, twice := versions[entry.ID]; twice {
			problem = "present more than once"
		}
		versions[entry.ID] = entry.Version
		if problem != "" {
			problems[entry.ID] = problem
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, id := range p.truth.recounted() {
		if _, found := versions[id]; !found {
			p.differ(place, id, problemMissing)
		}
	}
	// Taken after the scan, so that no honest version lies beyond them.
	topic := feeder(p.pipeline.Topology, p.epoch.Number, place)
	ends, err := p.pipeline.Kafka.Ends(ctx, kafka.Layout{topic: p.partitions})
	if err != nil {
		return err
	}
	for id, version := range versions {
		problem, ahead := problems[id], max(version-ends[topic][record.PartitionOf(id, p.partitions)], 0)
		if problem == "" && ahead > 0 {
			problem = fmt.Sprintf("its version %d is ahead of its topic, so its next update would be ignored", version)
		}
		if problem != "" {
			p.add(Difference{Place: place, Subject: id, Problem: problem, ahead: ahead})
		}
	}
	return nil
}

func (p *pass) entryProblem(ranker *scoring.Ranker, kind search.Kind, entry *search.Entry) (string, error) {
	want, err := p.truth.vector(entry.ID)
	if want == nil || err != nil {
		return problemStray, err
	}
	if problem := headerProblem(entry.Header, indexer.Header(entry.ID, want.GetDescription())); problem != "" {
		return problem, nil
	}
	if kind == search.KindDocuments {
		if hash := p.truth.textHash(entry.ID); hash != entry.TextHash && hash != unknownText {
			return "its text is not the source's", nil
		}
		return "", nil
	}
	if kind == search.KindVectors {
		whole := indexer.Vector(entry.ID, want)
		if !slices.Equal(entry.Vector.Terms, whole.Terms) || !slices.Equal(entry.Vector.Phrases, whole.Phrases) {
			return "its terms are not the source's", nil
		}
		return "", nil
	}
	got := &pb.Scores{CorpusSize: entry.N, Keywords: scored(entry.Keywords), Phrases: scored(entry.Phrases)}
	published, found := p.scores[record.PartitionOf(entry.ID, p.partitions)][entry.ID]
	right := found && published.problem == ""
	if right && published.digest == digestScores(got) {
		return "", nil
	}
	problem := p.scoresProblem(ranker, got, want)
	if problem == "" && right {
		problem = fmt.Sprintf("its keywords are not those at offset %d of the scores topic", published.offset)
	}
	return problem, nil
}

func scored(keywords []search.Keyword) []*pb.Keyword {
	messages := make([]*pb.Keyword, len(keywords))
	for i, k := range keywords {
		messages[i] = &pb.Keyword{Term: k.Term, Word: k.Word, Count: uint32(k.Count), Df: k.DF, Score: k.Score}
	}
	return messages
}

// headerProblem names the first field that is not as the source has it.
func headerProblem(got, want search.Header) string {
	switch {
	case got.Title != want.Title:
		return fmt.Sprintf("its title is %.80q; the source gives %.80q", got.Title, want.Title)
	case got.Revision != want.Revision:
		return "it is of another version than the source's"
	case got.Type != want.Type:
		return fmt.Sprintf("its type is %.20q; the source gives %q", got.Type, want.Type)
	case got.Language != want.Language:
		return fmt.Sprintf("its language is %.20q; the source gives %q", got.Language, want.Language)
	case got.Dated() != want.Dated() || got.Dated() && !got.Time.Equal(want.Time):
		return fmt.Sprintf("its time is %s; the source gives %s", got.Time.UTC().Format(time.RFC3339Nano), want.Time.UTC().Format(time.RFC3339Nano))
	case !bytes.Equal(got.Metadata, want.Metadata):
		return "its metadata is not the newest"
	}
	return ""
}
