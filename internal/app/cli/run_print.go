package cli

import (
	"encoding/json"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/search"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/indexer"
)

// keywordsLine is one line of `run --format jsonl`.
type keywordsLine struct {
	ID       string           `json:"id"`
	Title    string           `json:"title"`
	Language string           `json:"language"`
	Type     string           `json:"type"`
	Metadata json.RawMessage  `json:"metadata,omitempty"`
	Keywords []search.Keyword `json:"keywords"`
	Phrases  []search.Keyword `json:"phrases,omitzero"`
}

func (r *runner) lineOf(id string, scores *pb.Scores) *keywordsLine {
	description := scores.GetDescription()
	line := &keywordsLine{
		ID: id, Title: description.GetTitle(), Language: description.GetLanguage(), Type: description.GetType(),
		Metadata: json.RawMessage(description.GetMetadataJson()), Keywords: indexer.Keywords(scores.GetKeywords()),
	}
	if r.analysis.Phrases || len(scores.GetPhrases()) > 0 {
		line.Phrases = indexer.Keywords(scores.GetPhrases())
	}
	return line
}

func (r *runner) printer() corpus.Printer {
	names, writeRows := "document language keywords", writeKeywordsRow
	if r.flags.Output.Format == output.CSV {
		names, writeRows = "id title language kind term word count df score", writeKeywordsCSV
	}
	w := output.New(r.out, r.flags.Output, columns(names)...)
	if r.flags.Output.Format == output.JSONL {
		// Whole lines are made on every core, since no line depends on another.
		return corpus.Printer{
			Encode: func(id string, scores *pb.Scores) ([]byte, error) { return output.JSONLine(r.lineOf(id, scores)) },
			Print:  func(_ string, line []byte) error { return w.WriteLine(line) },
			Flush:  w.Close,
		}
	}
	return corpus.Printer{
		Encode: func(_ string, scores *pb.Scores) ([]byte, error) { return proto.Marshal(scores) },
		Print: func(id string, encoded []byte) error {
			scores := &pb.Scores{}
			err := proto.Unmarshal(encoded, scores)
			writeRows(w, r.lineOf(id, scores))
			return err
		},
		Flush: w.Close,
	}
}

func writeKeywordsRow(w *output.Writer, line *keywordsLine) {
	w.Row(shortID(line.ID), line.Language, scoredWords(line.Keywords))
	if len(line.Phrases) > 0 {
		w.Row(nil, nil, scoredWords(line.Phrases))
	}
}

func scoredWords(keywords []search.Keyword) []string {
	words := make([]string, len(keywords))
	for i, keyword := range keywords {
		words[i] = fmt.Sprintf("%s %.3f", keyword.Word, keyword.Score)
	}
	return words
}

// writeKeywordsCSV writes a row per keyword, and one for a document that has none.
func writeKeywordsCSV(w *output.Writer, line *keywordsLine) {
	if len(line.Keywords) == 0 {
		w.Row(line.ID, line.Title, line.Language, nil, nil, nil, nil, nil, nil)
	}
	for _, k := range line.Keywords {
		w.Row(line.ID, line.Title, line.Language, "keyword", k.Term, k.Word, k.Count, k.DF, k.Score)
	}
	for _, k := range line.Phrases {
		w.Row(line.ID, line.Title, line.Language, "phrase", k.Term, k.Word, k.Count, k.DF, k.Score)
	}
}
