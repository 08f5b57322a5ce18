package indexer

import (
	"encoding/json"
	"fmt"
	"unsafe"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/internal/search"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func (r *run) kindOf(record kafka.Record) search.Kind {
	switch record.Topic {
	case r.pipeline.Topic(topology.Documents):
		return search.KindDocuments
	case r.pipeline.EpochTopic(r.epoch.Number, topology.TermCounts):
		return search.KindVectors
	default:
		return search.KindKeywords
	}
}

func (r *run) deletion(record kafka.Record) write {
	deletion := &search.Deletion{Kind: r.kindOf(record), ID: string(record.Key)}
	return write{search.Op{Version: record.Offset, Delete: deletion}, record}
}

func (r *run) toOp(rec kafka.Record, payload []byte) (op search.Op, err error) {
	op.Version = rec.Offset
	switch id := string(rec.Key); r.kindOf(rec) {
	case search.KindDocuments:
		op.Document, err = r.decodeDocument(id, payload)
	case search.KindVectors:
		op.Vector, err = decodeVector(id, payload)
	case search.KindKeywords:
		op.Keywords, err = decodeScores(id, payload)
	}
	return op, err
}

func (r *run) decodeDocument(id string, payload []byte) (*search.Document, error) {
	document, text, err := record.DecodeDocument(payload)
	if err != nil {
		return nil, err
	}
	if len(text) > search.MaxRequestBytes {
		return nil, search.TooLarge(len(text))
	}
	header := Header(id, document.GetDescription())
	header.Language = settings.LanguageOf(r.epoch.Analysis, document, text)
	return &search.Document{
		Header: header, Path: record.PathOf(id, document), Pages: document.GetPages(),
		Text: unsafe.String(unsafe.SliceData(text), len(text)), //nolint:gosec // it can have 100 MB, and no payload is reused
	}, nil
}

func decodeVector(id string, payload []byte) (*search.Vector, error) {
	counts, err := vector.DecodeTermCounts(payload)
	if err != nil {
		return nil, err
	}
	return Vector(id, counts), nil
}

func decodeScores(id string, payload []byte) (*search.Keywords, error) {
	scores := &pb.Scores{}
	if err := proto.Unmarshal(payload, scores); err != nil {
		return nil, fmt.Errorf("not a termflow.v1.Scores: %w", err)
	}
	return &search.Keywords{
		Header: Header(id, scores.GetDescription()), N: scores.GetCorpusSize(),
		Keywords: Keywords(scores.GetKeywords()), Phrases: Keywords(scores.GetPhrases()),
	}, nil
}

// Vector returns checked term counts as the index holds them.
func Vector(id string, counts *pb.TermCounts) *search.Vector {
	return search.NewVector(Header(id, counts.GetDescription()), vector.Unpack(counts.GetTerms()), vector.Unpack(counts.GetPhrases()))
}

// Header returns what every index holds of a document.
func Header(id string, description *pb.Description) search.Header {
	header := search.Header{
		ID: id, Title: description.GetTitle(), Revision: description.GetFingerprint(),
		Type: description.GetType(), Language: description.GetLanguage(),
	}
	if description.GetTime() != nil {
		header.Time = description.GetTime().AsTime()
	}
	if metadata := description.GetMetadataJson(); metadata != "" {
		header.Metadata = json.RawMessage(metadata)
	}
	return header
}

// Keywords returns scored terms as the index holds them.
func Keywords(scored []*pb.Keyword) []search.Keyword {
	keywords := make([]search.Keyword, len(scored))
	for i, k := range scored {
		keywords[i] = search.Keyword{Term: k.GetTerm(), Word: k.GetWord(), Count: int64(k.GetCount()), DF: k.GetDf(), Score: k.GetScore()}
	}
	return keywords
}
