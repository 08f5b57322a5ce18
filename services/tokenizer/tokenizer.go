// Package tokenizer turns each document into its term vector.
package tokenizer

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/parallel"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// fetchBytes is small because every partition holds two fetches of expanded
// text while it waits for an analyzer.
const fetchBytes = 256 << 10

type run struct {
	pipeline *pipeline.Pipeline
	stage    kafka.Stage
	counter  *Counter
}

// Service tokenizes the epochs that have this analysis, or all if it is nil.
func Service(p *pipeline.Pipeline, analysis *pb.Analysis) pipeline.Service {
	return pipeline.Service{
		Stage: topology.Tokenizer, Analysis: analysis,
		Work: func(ctx context.Context, stage kafka.Stage, epoch settings.Epoch) error {
			return work(ctx, p, stage, epoch)
		},
	}
}

func work(ctx context.Context, p *pipeline.Pipeline, stage kafka.Stage, epoch settings.Epoch) error {
	counter, err := NewCounter(epoch.Analysis)
	if err != nil {
		return err
	}
	s := &run{pipeline: p, stage: stage, counter: counter}
	s.stage.FetchBytes = fetchBytes
	s.stage.Open = func(_ context.Context, partition *kafka.Partition) (kafka.Task, error) {
		return kafka.Task{
			Process: func(ctx context.Context, records []kafka.Record) error { return s.process(ctx, partition, records) },
			Redo:    func(ctx context.Context, suspects []kafka.Record) error { return s.redo(ctx, partition, suspects) },
		}, nil
	}
	return p.Kafka.Run(ctx, s.stage)
}

func (s *run) process(ctx context.Context, partition *kafka.Partition, documents []kafka.Record) error {
	documents = kafka.Latest(documents)
	vectors := make([]kafka.Record, len(documents))
	err := parallel.Each(ctx, len(documents), runtime.GOMAXPROCS(0), func(ctx context.Context, i int) (err error) {
		vectors[i], err = s.tokenize(ctx, documents[i])
		return err
	})
	if err != nil {
		return err
	}
	// A compacted topic refuses a record without a key; its input was dead-lettered.
	return partition.Write(ctx, slices.DeleteFunc(vectors, func(r kafka.Record) bool { return r.Key == nil }))
}

// tokenize returns the record for term-counts, a tombstone if the document is
// deleted or unreadable.
func (s *run) tokenize(ctx context.Context, document kafka.Record) (kafka.Record, error) {
	counted := kafka.Record{Topic: s.stage.Outputs[0], Key: document.Key, Headers: []kafka.Header{
		{Key: record.HeaderDocumentOffset, Value: strconv.AppendInt(nil, document.Offset, 10)},
		record.LoadedAtHeader(document.Time.UnixMilli()),
	}}
	if awaited := document.Header(record.HeaderAwaited); awaited != "" {
		counted.SetHeader(record.HeaderAwaited, []byte(awaited))
	}
	live, err := s.pipeline.DeadLetters.Consume(ctx, s.stage, document, func(payload []byte) error {
		if err := record.CheckID(string(document.Key)); err != nil {
			return record.BadData(err)
		}
		decoded, text, err := record.DecodeDocument(payload)
		if err != nil {
			return record.BadData(err)
		}
		counts, err := s.counter.Count(decoded, text)
		if err != nil {
			return err
		}
		record.CopyUserFields(counts, decoded)
		return s.pipeline.Payloads.SetMessage(ctx, &counted, counts)
	})
	if !live {
		counted.Value = nil
	}
	return counted, err
}

// redo leaves out the suspects whose documents are still ahead of us, as after
// a crash: those are about to be written again anyway.
func (s *run) redo(ctx context.Context, partition *kafka.Partition, suspects []kafka.Record) error {
	position := partition.Position(s.stage.Inputs[0])
	suspects = slices.DeleteFunc(suspects, func(suspect kafka.Record) bool {
		offset, err := strconv.ParseInt(suspect.Header(record.HeaderDocumentOffset), 10, 64)
		return err == nil && offset >= position
	})
	return s.pipeline.Requests.RedoByReload(ctx, partition, suspects)
}

// Counter turns texts into term vectors. It is safe for concurrent use.
type Counter struct {
	analysis *pb.Analysis
	// analyzers holds one per core. Each keeps its stem cache between documents.
	analyzers chan *nlp.Analyzer
}

// NewCounter returns a counter for an epoch's analysis.
func NewCounter(analysis *pb.Analysis) (*Counter, error) {
	c := &Counter{analysis, make(chan *nlp.Analyzer, runtime.GOMAXPROCS(0))}
	for range cap(c.analyzers) {
		analyzer, err := nlp.New(settings.AnalyzerOptions(analysis))
		if err != nil {
			return nil, err
		}
		c.analyzers <- analyzer
	}
	return c, nil
}

// Count returns the vector of a document's body, and sets its description's
// language to the one that it counts as.
func (c *Counter) Count(document *pb.Document, text []byte) (counts *pb.TermCounts, err error) {
	analyzer := <-c.analyzers
	defer func() {
		// A text that crashed the analyzer would block its partition for good.
		if cause := recover(); cause != nil {
			counts, err = nil, record.BadData(fmt.Errorf("the analyzer failed on this text; please report it: %v", cause))
			analyzer, _ = nlp.New(settings.AnalyzerOptions(c.analysis)) // NewCounter has checked the options
		}
		c.analyzers <- analyzer
	}()
	description, language := document.GetDescription(), settings.LanguageOf(c.analysis, document, text)
	analysed := analyzer.Analyze(record.Body(document, text), language)
	if description != nil {
		description.Language = language
	}
	return &pb.TermCounts{
		Description: description, Path: document.GetPath(), Terms: vector.Pack(analysed.Terms), Phrases: vector.Pack(analysed.Phrases),
	}, nil
}
