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
	"github.com/termflow/termflow/internal/search"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func (r *run) kindOf(record kafka.Record) search.Kind {
	if record.Topic == r.pipeline.Topic(topology.Documents) {
		return search.KindDocuments
	}
	return search.KindKeywords
}

func (r *run) deletion(record kafka.Record) write {
	deletion := &search.Deletion{Kind: r.kindOf(record), ID: string(record.Key)}
	return write{search.Op{Version: record.Offset, Delete: deletion}, record}
}

func (r *run) toOp(rec kafka.Record, payload []byte) (search.Op, error) {
	op := search.Op{Version: rec.Offset}
	if r.kindOf(rec) == search.KindDocuments {
		document, text, err := record.DecodeDocument(payload)
		if err != nil {
			return op, err
		}
		if len(text) > search.MaxRequestBytes {
			return op, search.TooLarge(len(text))
		}
		header := Header(string(rec.Key), document.GetDescription())
		header.Language = settings.LanguageOf(r.epoch.Analysis, document, text)
		op.Document = &search.Document{
			Header: header, Pages: document.GetPages(),
			Text: unsafe.String(unsafe.SliceData(text), len(text)), //nolint:gosec // it can have 100 MB, and no payload is reused
		}
		return op, nil
	}
	scores := &pb.Scores{}
	if err := proto.Unmarshal(payload, scores); err != nil {
		return op, fmt.Errorf("not a termflow.v1.Scores: %w", err)
	}
	op.Keywords = &search.Keywords{
		Header: Header(string(rec.Key), scores.GetDescription()), N: scores.GetCorpusSize(),
		Keywords: Keywords(scores.GetKeywords()), Phrases: Keywords(scores.GetPhrases()),
	}
	return op, nil
}

// Header returns what both indices hold of a document.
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
